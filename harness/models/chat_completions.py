"""Chat Completions, as gateways, local servers and most other providers speak it."""

from collections.abc import Iterator
from typing import Any

import openai

from harness.models.api import ApiModel, StreamEndedEarly, billed, cache_key, given
from harness.models.chat_stream import MessageDraft, call_pieces, text_of
from harness.models.conversation import Conversation, Message, ToolCall, ToolResult, Turn
from harness.models.model import Reply, Streamed
from harness.models.providers import CACHE_LIFETIMES, PROVIDERS
from harness.models.reported_usage import openai_usage
from harness.models.well_formed import CallReader, Json, arguments_text, in_order, own_items
from harness.prompts import render
from ledger.usage import STANDARD

ENDINGS: dict[str, Any] = {
    "stop": "complete",
    "eos": "complete",
    "tool_calls": "complete",
    "function_call": "complete",
    "content_filter": "refused",
}
MAX_PROMPT = 10**9  # tokens, to find a model's dearest rates


class ChatCompletions(ApiModel):
    sdk = openai.OpenAI
    sdk_error = openai.APIError
    sees_images = False

    def _send(self, conversation: Conversation, max_output_tokens: int) -> Any:
        history = [message for part in in_order(conversation) for message in self._messages(part)]
        messages = [*_said("system", conversation.system), *history]
        if self._needs_cache_markers:
            _mark_for_caching(messages, self.limits.cache_lifetime(conversation))
        return self._client.chat.completions.create(
            model=self._id,
            messages=messages,
            stream=True,
            **{self._settings.output_limit_parameter or "max_tokens": max_output_tokens},
            **self._providers_own_parameters(conversation),
            **given(
                tools=[{"type": "function", "function": tool.model_dump()} for tool in conversation.tools],
                reasoning_effort=self._settings.effort,
            ),
        )

    def _providers_own_parameters(self, conversation: Conversation) -> Json:
        if self._is_served_by("mistral"):  # which has no `stream_options`, and reports usage unasked
            return {"prompt_cache_key": cache_key(conversation)}
        parameters: Json = {"stream_options": {"include_usage": True}}
        if self._is_served_by("openrouter"):  # which could otherwise choose a host that is dearer than was reserved
            rates = self.prices.rates(MAX_PROMPT)
            most = {"prompt": f"{rates.input:f}", "completion": f"{rates.output:f}"}
            parameters["extra_body"] = {"provider": {"max_price": most}}
        return parameters

    def _is_served_by(self, name: str) -> bool:
        return self._endpoint.provider == PROVIDERS[name]

    @property
    def _needs_cache_markers(self) -> bool:
        """Whether the model is Claude, which caches only what is marked.

        Gateways that pass markers on name it as OpenRouter does.
        """
        return self._id.removeprefix("~").startswith("anthropic/")

    def _cache_lifetimes(self) -> tuple[str, ...]:
        return CACHE_LIFETIMES["messages" if self._needs_cache_markers else "chat"]

    def _messages(self, part: Message | Turn) -> list[Json]:
        if isinstance(part, Turn):
            rebuilt = _assistant({"content": part.text}, [_tool_call(call) for call in part.calls])
            return own_items(part, self.name) or [rebuilt]
        results = [{"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in part.results]
        images = []
        for message, result in zip(results, part.results, strict=True):
            if self._shows(result) and self._is_served_by("mistral"):  # which takes no user message after a tool's
                message["content"] = [_text_part(result.text), _image_part(result)]  # type: ignore[assignment]
            elif self._shows(result):  # elsewhere a tool's message cannot hold an image
                images.append(_image_part(result))
        if images:
            words = [_text_part(part.text)] if part.text else []
            return [*results, {"role": "user", "content": images + words}]
        return [*results, *_said("user", part.text)]

    def _observe(self, event: Json, streamed: Streamed) -> None:
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            content = delta.get("content")
            thinking = delta.get("reasoning_content") or delta.get("reasoning") or _thinking_of(content)
            pieces = [("thinking", thinking), ("text", text_of(content))]
            for function in (piece.get("function") or {} for piece in call_pieces(delta)):
                streamed.part = function.get("name") or streamed.part
                pieces.append((streamed.part, str(function.get("arguments") or "")))
            for part, text in pieces:
                if text:
                    streamed.part, streamed.characters = part, streamed.characters + len(text)

    def _read(self, events: Iterator[Json], conversation: Conversation) -> Reply:
        draft = MessageDraft([tool.name for tool in conversation.tools])
        for chunk in events:
            draft.add(chunk)
        if not draft.finish_reason:
            raise StreamEndedEarly
        reader, fields = CallReader(conversation), draft.fields
        calls = [call.extras | _tool_call(reader.read(call.id, call.name, call.arguments)) for call in draft.calls]
        refusal = fields.pop("refusal", "")
        ending = "refused" if refusal else ENDINGS.get(draft.finish_reason.lower(), "cut")
        turn = Turn(
            text=text_of(fields.get("content")) + refusal,
            calls=tuple(reader.calls),
            ending=ending,
            reason="" if ending == "complete" else refusal or draft.finish_reason,
            native={"model": self.name, "items": [_assistant(fields, calls)]},
        )
        usage = openai_usage(draft.raw_usage, self.limits.cache_lifetime(conversation))
        return billed(conversation, turn, usage, draft.raw_usage, STANDARD)


def _said(role: str, text: str) -> list[Json]:
    return [{"role": role, "content": text}] if text else []


def _text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def _image_part(result: ToolResult) -> Json:
    return {"type": "image_url", "image_url": {"url": result.image_url}}


def _thinking_of(content: object) -> str:
    parts = content if isinstance(content, list) else []
    return "".join(text_of(part.get("thinking")) for part in parts)


def _tool_call(call: ToolCall) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments_text(call)}}


def _assistant(fields: Json, calls: list[Json]) -> Json:
    """The author's message. Chat templates insist that the roles alternate, and some servers that none is empty."""
    message = {"role": "assistant", "content": "", **fields, **given(tool_calls=calls)}
    if not calls and not text_of(message["content"]).strip():
        message["content"] = render("empty_turn")
    return message


def _mark_for_caching(messages: list[Json], lifetime: str) -> None:
    """Marks the system prompt, and the ends of this request and the one before, as the Messages adapter does."""
    roles = [message["role"] for message in messages]
    ends = [at for at, following in enumerate([*roles[1:], "assistant"]) if following == "assistant"]
    for at, message in enumerate(messages):
        if message["role"] != "assistant" and message["content"]:
            if isinstance(message["content"], str):
                message["content"] = [_text_part(message["content"])]
            if at in ends[-2:] or message["role"] == "system":
                message["content"][-1]["cache_control"] = {"type": "ephemeral", "ttl": lifetime}
