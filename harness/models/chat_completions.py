"""`compatible:ID`, through Chat Completions, as local servers and gateways speak it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import openai

from harness.models.api import ApiModel, StreamEndedEarly, billed, given
from harness.models.conversation import Conversation, Message, Turn
from harness.models.faults import Fault
from harness.models.history import CallReader, Json, arguments_text, in_order, own_items, well_formed
from harness.models.model import Reply
from harness.models.reported import openai_usage
from ledger.usage import STANDARD

ENDINGS: dict[str, Any] = {
    "stop": "complete",
    "eos": "complete",
    "tool_calls": "complete",
    "function_call": "complete",
    "content_filter": "refused",
}
REASONING_FIELDS = ("reasoning_content", "reasoning")  # some servers want these back beside the tool calls


class ChatCompletions(ApiModel):
    sdk = openai.OpenAI
    sdk_error = openai.APIError
    options: ClassVar = {"output_limit_parameter"}
    cache_lifetimes = ("30m",)
    sees_images = False

    def _send(self, conversation: Conversation, max_output_tokens: int) -> Any:
        history = [message for part in in_order(conversation) for message in self._messages(part)]
        return self._client.chat.completions.create(
            model=self._id,
            messages=[*_said("system", conversation.system), *history],
            stream=True,
            stream_options={"include_usage": True},
            **{self._settings.output_limit_parameter or "max_tokens": max_output_tokens},
            **given(
                tools=[{"type": "function", "function": tool.model_dump()} for tool in conversation.tools],
                reasoning_effort=self._settings.effort,
            ),
        )

    def _messages(self, part: Message | Turn) -> list[Json]:
        if isinstance(part, Turn):
            return own_items(part, self.name) or [_assistant(part)]
        results = [{"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in part.results]
        # A tool's message cannot hold an image.
        images = [
            {"type": "image_url", "image_url": {"url": each.image_url}} for each in filter(self._shows, part.results)
        ]
        if images:
            return [
                *results,
                {"role": "user", "content": images + [{"type": "text", "text": part.text}] * bool(part.text)},
            ]
        return [*results, *_said("user", part.text)]

    def _read(self, events: Iterator[Json], conversation: Conversation) -> Reply:
        draft = _Draft()
        for chunk in events:
            draft.add(chunk)
        if not draft.finish_reason:
            raise StreamEndedEarly
        reader = CallReader(conversation)
        calls = tuple(reader.read(call["id"], call["name"], call["arguments"]) for call in draft.calls)
        texts = {name: well_formed(text) for name, text in draft.texts.items()}
        ending = "refused" if texts["refusal"] else ENDINGS.get(draft.finish_reason, "cut")
        turn = Turn(text=texts["content"] + texts["refusal"], calls=calls, ending=ending)
        if reasoning := given(**{name: texts[name] for name in REASONING_FIELDS}):
            native = {"model": self.name, "items": [_assistant(turn) | reasoning]}
            turn = turn.model_copy(update={"native": native})
        raw = draft.raw_usage()
        usage = openai_usage(raw, self.limits.cache_lifetime(conversation))
        return billed(conversation, turn, usage, raw, STANDARD)


@dataclass
class _Draft:
    """An answer, as its chunks arrive."""

    texts: dict[str, str] = field(default_factory=lambda: dict.fromkeys(("content", "refusal", *REASONING_FIELDS), ""))
    calls: list[Json] = field(default_factory=list)
    finish_reason: str = ""
    usage: Json = field(default_factory=dict)
    timings: Json = field(default_factory=dict)

    def add(self, chunk: Json) -> None:
        self.usage = chunk.get("usage") or self.usage
        self.timings = chunk.get("timings") or self.timings
        for choice in chunk.get("choices") or ():
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            if self.finish_reason == "error":
                raise Fault(choice.get("error") or "error")
            delta = choice.get("delta") or {}
            for name in self.texts:
                self.texts[name] += delta.get(name) or ""
            for piece in delta.get("tool_calls") or ():
                self._add_to_call(piece)

    def _add_to_call(self, piece: Json) -> None:
        index, function = piece.get("index"), piece.get("function") or {}
        call = next((call for call in reversed(self.calls) if call["index"] == index), None)
        # Some servers give every call the same index, or none: a name with another id starts a new one.
        if call is None or (function.get("name") and call["name"] and piece.get("id") not in (None, "", call["id"])):
            call = {"index": index, "id": None, "name": None, "arguments": ""}
            self.calls.append(call)
        call |= given(id=call["id"] or piece.get("id"), name=function.get("name"))
        more = function.get("arguments") or ""
        call["arguments"] = call["arguments"] + more if isinstance(more, str) else more

    def raw_usage(self) -> Json:
        if self.usage.get("prompt_tokens_details") or not self.timings.get("cache_n"):
            return self.usage
        return self.usage | {"timings": self.timings}  # where llama.cpp reports its cache hits


def _said(role: str, text: str) -> list[Json]:
    return [{"role": role, "content": text}] if text else []


def _assistant(turn: Turn) -> Json:
    """An empty turn is sent too, since many chat templates insist that the roles alternate."""
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments_text(call)}}
        for call in turn.calls
    ]
    return {"role": "assistant", "content": turn.text, **given(tool_calls=calls)}
