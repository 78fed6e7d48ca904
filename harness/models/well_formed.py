"""Keeps a history acceptable to the APIs, whatever the model wrote."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from harness.models.conversation import Conversation, Message, ToolCall, Turn
from harness.models.model import ModelError

Json = dict[str, Any]


class CallReader:
    """Reads one turn's tool calls, and gives each an id that is valid and new to the conversation."""

    def __init__(self, conversation: Conversation) -> None:
        self.calls: list[ToolCall] = []
        self._tools = {tool.name for tool in conversation.tools}
        self._taken = {call.id for exchange in conversation.history for call in exchange.turn.calls}

    def read(self, call_id: str | None, name: str | None, arguments: object) -> ToolCall:
        number = len(self._taken)
        while not call_id or call_id in self._taken or not re.fullmatch(r"[\w-]{1,64}", call_id, re.ASCII):
            call_id, number = f"call{number:05d}", number + 1  # Mistral takes nine letters and digits, and no other
        self._taken.add(call_id)
        self.calls.append(ToolCall(id=call_id, name=self._valid_name(name or "_"), arguments=_parsed(arguments)))
        return self.calls[-1]

    def _valid_name(self, name: str) -> str:
        """Some models put a namespace or a number beside a tool's name, as in `functions.play:0`."""
        tools = self._tools.intersection(re.findall(r"[\w-]+", name))
        return tools.pop() if len(tools) == 1 else re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]


def _parsed(arguments: object) -> Json | None:
    """A call's arguments, or None if they are no JSON object.

    It is strict, since a lenient parser makes a plausible call out of a truncated one.
    """
    while isinstance(arguments, str):  # some servers encode them twice
        try:
            arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
        except ValueError:
            return None
    return arguments if isinstance(arguments, dict) else None


def arguments_text(call: ToolCall) -> str:
    """A call's arguments as JSON. Servers parse the calls in a history, so garbage goes back as an empty object."""
    return json.dumps(call.arguments or {}, ensure_ascii=False)


def well_formed(text: str) -> str:
    """Joins the halves of characters that a stream split, and replaces halves left alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def own_items(turn: Turn, model: str) -> list[Json] | None:
    """The turn as `model` wrote it. One model's signed or encrypted reasoning is of no use to another."""
    native: Any = turn.native
    return list(native["items"]) if isinstance(native, dict) and native.get("model") == model else None


def in_order(conversation: Conversation) -> Iterator[Message | Turn]:
    """Every message and turn of a conversation, from the first."""
    for exchange in conversation.history:
        yield exchange.message
        yield exchange.turn
    yield conversation.message


def require_one_result_per_call(conversation: Conversation) -> None:
    awaited: list[str] = []
    for part in in_order(conversation):
        if isinstance(part, Turn):
            awaited = sorted(call.id for call in part.calls)
        elif (given := sorted(result.call_id for result in part.results)) != awaited:
            raise ModelError(f"Each tool call needs exactly one result, but {awaited} got {given}.")
