"""`openai:ID`, through the Responses API, with nothing stored at the provider."""

from collections.abc import Iterator
from typing import Any

import openai

from harness.models.api import ApiModel, StreamEndedEarly, billed, cache_key, given
from harness.models.conversation import Conversation, Message, ToolCall, ToolResult, Turn
from harness.models.failures import ApiFailure
from harness.models.model import Reply, Streamed
from harness.models.reported_usage import openai_usage
from harness.models.well_formed import CallReader, Json, arguments_text, in_order, own_items, well_formed
from ledger.usage import Service


class OpenAIResponses(ApiModel):
    sdk = openai.OpenAI
    sdk_error = openai.APIError

    def _send(self, conversation: Conversation, max_output_tokens: int) -> Any:
        lifetime = self.limits.cache_lifetime(conversation)
        return self._client.responses.create(
            model=self._id,
            max_output_tokens=max_output_tokens,
            input=[item for part in in_order(conversation) for item in self._items(part)],
            stream=True,
            store=False,
            include=["reasoning.encrypted_content"],
            prompt_cache_key=cache_key(conversation),
            # Left out, it would be the project's setting, which may cost more than was reserved.
            service_tier=self._settings.service_tier or "default",
            **given(
                instructions=conversation.system,
                tools=[{"type": "function", "strict": False, **tool.model_dump()} for tool in conversation.tools],
                reasoning=given(effort=self._settings.effort),
                prompt_cache_options=given(ttl=self._settings.cache_lifetime or (lifetime == "12h" and lifetime)),
            ),
        )

    def _items(self, part: Message | Turn) -> list[Json]:
        if isinstance(part, Turn):
            rebuilt = [*_said("assistant", part.text), *map(_function_call, part.calls)]
            return own_items(part, self.name) or rebuilt
        outputs = [
            {"type": "function_call_output", "call_id": result.call_id, "output": self._output(result)}
            for result in part.results
        ]
        return [*outputs, *_said("user", part.text)]

    def _output(self, result: ToolResult) -> str | list[Json]:
        if not self._shows(result):
            return result.text
        return [{"type": "input_text", "text": result.text}, {"type": "input_image", "image_url": result.image_url}]

    def _observe(self, event: Json, streamed: Streamed) -> None:
        if event["type"].startswith("response.output_item."):
            item = event["item"]
            streamed.part = item.get("name") or ("thinking" if item["type"] == "reasoning" else "text")
        elif event["type"].endswith(".delta"):
            streamed.part = streamed.part or "text"
            streamed.characters += len(event.get("delta") or "")

    def _read(self, events: Iterator[Json], conversation: Conversation) -> Reply:
        output, response = _assembled(events)
        reader = CallReader(conversation)
        items = [kept for item in output for kept in _sendable(item, reader)]
        while items and items[-1]["type"] == "reasoning":
            items.pop()  # the API rejects reasoning without the item that follows it
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        text = "\n".join(part.get("text") or part.get("refusal") or "" for part in parts)
        native: Json = {"model": self.name, "items": items}
        ending, reason = _ending(response, parts)
        turn = Turn(text=text, calls=tuple(reader.calls), ending=ending, reason=reason, native=native)
        raw = response.get("usage") or {}
        service = Service(response.get("service_tier") or Service.tier)
        usage = openai_usage(raw, self.limits.cache_lifetime(conversation))
        return billed(conversation, turn, usage, raw, service)


def _assembled(events: Iterator[Json]) -> tuple[list[Json], Json]:
    """The output items, and the final response, whose copy of them may lack the encrypted reasoning."""
    done: list[Json] = []
    for event in events:
        match event["type"]:
            case "response.output_item.done":
                done.append(event["item"])
            case "response.completed" | "response.incomplete":
                response = {"status": event["type"].removeprefix("response."), **given(**event["response"])}
                return done or response.get("output", []), response
            case "response.failed":
                raise ApiFailure(event["response"].get("error"))
            case "error":
                raise ApiFailure(event)
    raise StreamEndedEarly


def _sendable(item: Json, reader: CallReader) -> list[Json]:
    match item["type"]:
        case "function_call":
            call = reader.read(item.get("call_id"), item.get("name"), item.get("arguments") or "")
            return [item | _function_call(call)]
        case "reasoning" if not item.get("encrypted_content"):
            return []  # with nothing stored, its id points at nothing
        case "message":
            parts = [_well_formed(part) for part in item.get("content") or ()]
            return [item | {"content": parts}] if parts else []
    return [item]


def _well_formed(part: Json) -> Json:
    return {name: well_formed(value) if isinstance(value, str) else value for name, value in part.items()}


def _ending(response: Json, parts: list[Json]) -> tuple[Any, str]:
    """How the turn ended, and the provider's reason if it is not complete."""
    reason = response.get("incomplete_details", {}).get("reason") or ""
    refusals = [part.get("refusal") or "" for part in parts if part["type"] == "refusal"]
    if reason == "content_filter" or refusals:
        return "refused", " ".join(refusals) or reason
    return ("complete", "") if response["status"] == "completed" else ("cut", reason)


def _said(role: str, text: str) -> list[Json]:
    return [{"type": "message", "role": role, "content": text}] if text else []


def _function_call(call: ToolCall) -> Json:
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments_text(call)}
