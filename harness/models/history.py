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
        self._taken = {call.id for exchange in conversation.history for call in exchange.turn.calls}

    def read(self, call_id: str | None, name: str | None, arguments: object) -> ToolCall:
        number = len(self._taken)
        while not call_id or call_id in self._taken or not re.fullmatch(r"[\w-]{1,64}", call_id, re.ASCII):
            call_id, number = f"call_{number}", number + 1
        self._taken.add(call_id)
        valid_name = re.sub(r"[^\w-]", "_", name or "_", flags=re.ASCII)[:64]
        self.calls.append(ToolCall(id=call_id, name=valid_name, arguments=_parsed(arguments)))
        return self.calls[-1]


def _parsed(arguments: object) -> Json | None:
    """Strict, since a lenient parser makes a plausible call out of a truncated one."""
    if isinstance(arguments, str):
        try:
            arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
        except ValueError:
            return None
    return arguments if isinstance(arguments, dict) else None


def arguments_text(call: ToolCall) -> str:
    """Servers parse the calls in a history, so garbage goes back as an empty object."""
    return json.dumps(call.arguments or {}, ensure_ascii=False)


def well_formed(text: str) -> str:
    """Joins the halves of characters that a stream split, and replaces halves left alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def own_items(turn: Turn, model: str) -> list[Json] | None:
    """The turn as `model` wrote it. One model's signed or encrypted reasoning is of no use to another."""
    native: Any = turn.native
    return list(native["items"]) if isinstance(native, dict) and native.get("model") == model else None


def in_order(conversation: Conversation) -> Iterator[Message | Turn]:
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
