"""`anthropic:ID`, through the Messages API."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import anthropic

from harness.models.api import ApiModel, StreamEndedEarly, billed, given
from harness.models.conversation import Conversation, Message, ToolCall, ToolResult, Turn
from harness.models.model import Reply, Streamed
from harness.models.reported_usage import anthropic_service, anthropic_usage
from harness.models.well_formed import CallReader, Json, in_order, own_items, well_formed

ENDINGS: dict[str, Any] = {
    "end_turn": "complete",
    "tool_use": "complete",
    "stop_sequence": "complete",
    "refusal": "refused",
}
GROWING_FIELDS = ("text", "thinking", "signature", "partial_json")
MIN_THINKING = 1024
# A refusal in one of these categories is not billed if it comes before any output.
FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")
COUNT_HIDDEN_THINKING = {"anthropic-beta": "thinking-token-count-2026-05-13"}


class AnthropicMessages(ApiModel):
    sdk = anthropic.Anthropic
    sdk_error = anthropic.APIError

    def _send(self, conversation: Conversation, max_output_tokens: int) -> Any:
        marker = {"cache_control": {"type": "ephemeral", "ttl": self.limits.cache_lifetime(conversation)}}
        messages = [message for message in map(self._message, in_order(conversation)) if message["content"]]
        # The newest marker writes the cache, and the one before finds the last write after a long turn.
        for message in [message for message in messages if message["role"] == "user"][-2:]:
            message["content"][-1] |= marker
        return self._client.messages.create(
            model=self._id,
            max_tokens=max_output_tokens,
            messages=messages,
            stream=True,
            **given(
                system=[block | marker for block in _text_blocks(conversation.system)],
                tools=[
                    {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                    for tool in conversation.tools
                ],
                thinking=_thinking(self._settings.thinking, max_output_tokens),
                output_config=given(effort=self._settings.effort),
                # A gateway may reject a beta that it does not know.
                extra_headers=COUNT_HIDDEN_THINKING if self._endpoint.is_official else None,
            ),
        )

    def _message(self, part: Message | Turn) -> Json:
        if isinstance(part, Turn):
            rebuilt = [*_text_blocks(part.text), *map(_tool_use, part.calls)]
            return {"role": "assistant", "content": own_items(part, self.name) or rebuilt}
        return {"role": "user", "content": [*map(self._result, part.results), *_text_blocks(part.text)]}

    def _result(self, result: ToolResult) -> Json:
        block = {"type": "tool_result", "tool_use_id": result.call_id}
        if not result.text.strip():
            return block
        content = _with_image(result) if self._shows(result) else result.text
        return block | given(content=content, is_error=result.failed)

    def _observe(self, event: Json, streamed: Streamed) -> None:
        match event["type"]:
            case "message_start":
                # A write with no stated lifetime is taken at the dearer.
                usage = anthropic_usage(event["message"].get("usage") or {}, "1h")
                streamed.prompt = replace(usage, output=0, reasoning=0) if usage.prompt else None
            case "content_block_start":
                block = event["content_block"]
                streamed.part = block.get("name") or ("text" if block["type"] == "text" else "thinking")
            case "content_block_delta":
                delta = event["delta"]
                streamed.characters += len(
                    delta.get("text") or delta.get("thinking") or delta.get("partial_json") or ""
                )
                streamed.hidden_tokens += delta.get("estimated_tokens") or 0

    def _read(self, events: Iterator[Json], conversation: Conversation) -> Reply:
        blocks, stop, raw = _assembled(events)
        reader = CallReader(conversation)
        items = [item for block in blocks for item in _sendable(block, reader)]
        while items and items[-1]["type"] in ("thinking", "redacted_thinking"):
            items.pop()  # the API rejects a turn that ends in thought
        native: Json = {"model": self.name, "items": items}
        text = "\n".join(item["text"] for item in items if item["type"] == "text")
        ending = ENDINGS.get(stop["stop_reason"], "cut")
        reason = "" if ending == "complete" else _reason(stop)
        turn = Turn(text=text, calls=tuple(reader.calls), ending=ending, reason=reason, native=native)
        usage = anthropic_usage(raw, self.limits.cache_lifetime(conversation))
        details = stop.get("stop_details")
        is_free = bool(ending == "refused" and not blocks and details and details.get("category") in FREE_REFUSALS)
        return replace(billed(conversation, turn, usage, raw, anthropic_service(raw)), is_free=is_free)


def _reason(stop: Json) -> str:
    details = stop.get("stop_details") or {}
    words = [details[name] for name in ("category", "explanation") if details.get(name)]
    return well_formed(": ".join(words) or stop["stop_reason"])


def _assembled(events: Iterator[Json]) -> tuple[list[Json], Json, Json]:
    """The blocks, the way it stopped, and the usage. The SDK's own assembly guesses at broken tool JSON."""
    blocks: dict[int, Json] = {}
    usage: Json = {}
    stop: Json = {}
    for event in events:
        # Counts are running totals: each replaces the one before.
        counts = event.get("message", event).get("usage") or {}
        usage |= {name: count for name, count in counts.items() if count is not None}
        match event["type"]:
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block, delta = blocks[event["index"]], event["delta"]
                block |= {name: (block.get(name) or "") + delta[name] for name in GROWING_FIELDS if name in delta}
            case "message_delta":
                stop |= given(**event["delta"])
            case "message_stop" if "stop_reason" in stop:  # without one, the final usage is missing too
                return [*blocks.values()], stop, usage
    raise StreamEndedEarly


def _sendable(block: Json, reader: CallReader) -> list[Json]:
    match block["type"]:
        case "text":
            return _text_blocks(well_formed(block.get("text") or ""))
        case "tool_use":
            arguments = block.get("partial_json") or block.get("input") or ""
            return [_tool_use(reader.read(block.get("id"), block.get("name"), arguments))]
        case "thinking" if not block.get("signature"):
            return []  # cut off before it was signed
    return [block]


def _text_blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _with_image(result: ToolResult) -> list[Json]:
    source = {"type": "base64", "media_type": "image/png", "data": result.image_base64}
    return [*_text_blocks(result.text), {"type": "image", "source": source}]


def _tool_use(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments or {}}


def _thinking(setting: str | int | None, max_output_tokens: int) -> Json:
    if not isinstance(setting, int):
        return given(type=setting)
    # Thinking comes out of the output limit, which shrinks near the end of a budget.
    tokens = min(setting, max_output_tokens - MIN_THINKING)
    return {"type": "enabled", "budget_tokens": tokens} if tokens >= MIN_THINKING else {}
