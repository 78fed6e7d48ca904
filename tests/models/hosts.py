"""Fake providers that each keep a real one's own rules for message order, signatures and limits."""

import json
import re
from itertools import pairwise

from tests.models.caching_server import CachingServer
from tests.models.wire import BYTES_PER_TOKEN, ChatServer, ResponsesServer, filler, require


def turns_of(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


class Claude(CachingServer):
    most_output = 128_000

    def check(self, body):
        super().check(body)
        too_many = (
            f"max_tokens: {self.limit(body)} > {self.most_output}, which is the maximum allowed number of output tokens"
        )
        require(self.limit(body) <= self.most_output, too_many)
        require(body.get("thinking", {}).get("type") not in ("enabled", "disabled"), "thinking.type is not supported")
        for message in body["messages"]:
            kinds = {block["type"] for block in message["content"]}
            require("tool_result" not in kinds or len(kinds) == 1, "text after tool results invites an empty turn")


class Gpt(ResponsesServer):
    def check(self, body):
        super().check(body)
        for item, following in zip(body["input"], body["input"][1:], strict=False):
            is_new_turn = item["type"] == "function_call_output" and following.get("role") == "user"
            require(not is_new_turn, "a user message after tool results drops the reasoning before it")


class Gemini(ChatServer):
    """It signs the first call of a turn, gives every call the index 0, and counts thinking only in the total."""

    model = "gemini:gemini-4-carbon"

    def check(self, body):
        super().check(body)
        for message in turns_of(body):
            for call in message.get("tool_calls", ())[:1]:
                signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                require(signature in self._thoughts, "Function call is missing a thought_signature")

    def error(self, step):
        return [{"error": {"code": step.status, "message": step.message, "status": "INVALID_ARGUMENT"}}]

    def thinking(self, say, seal):
        return [None for _ in self.pieces(filler(say.thinking_tokens))]

    def call_pieces(self, index, call, call_id, seal):
        signed = {} if index else {"extra_content": {"google": {"thought_signature": seal}}}
        yield {
            "index": 0,
            "id": call_id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.json},
        } | signed

    def usage(self, charge, say):
        counts = super().usage(charge, say)
        return counts | {"completion_tokens": charge["output"] - say.thinking_tokens, "completion_tokens_details": None}


class Mistral(ChatServer):
    """It streams thinking as parts of the content, and is strict about roles, ids and unknown fields."""

    model = "mistral:mistral-large-4"

    def check(self, body):
        super().check(body)
        require("stream_options" not in body, "Extra inputs are not permitted: stream_options")
        roles = [message["role"] for message in body["messages"]]
        require(("tool", "user") not in pairwise(roles), "Unexpected role 'user' after role 'tool'")
        for message in turns_of(body):
            require(message.keys() <= {"role", "content", "tool_calls"}, "Extra inputs are not permitted")
            require(
                message["content"] or message.get("tool_calls"), "Assistant message must have content or tool_calls"
            )
            for call in message.get("tool_calls", ()):
                require(re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]), "Tool call id must have a length of 9")

    def call_id(self, turn, number):
        return f"t{turn:04d}c{number:03d}"

    def thinking(self, say, seal):
        pieces = self.pieces(say.thought + filler(say.thinking_tokens))
        parts = [{"type": "thinking", "thinking": [{"type": "text", "text": piece}]} for piece in pieces]
        return [{"content": [part], "index": 0} for part in parts]


class DeepSeek(ChatServer):
    """It wants `reasoning_content` back even when that was empty, and has its own name for a cache read."""

    model = "deepseek:deepseek-v4-pro"
    price = "2,10,0.1,2"

    def check(self, body):
        super().check(body)
        for message in turns_of(body):
            require("reasoning_content" in message, "The reasoning_content in the thinking mode must be passed back")

    def thinking(self, say, seal):
        return [{"reasoning_content": ""}, *super().thinking(say, seal), {"reasoning_content": None}]

    def _prompt_charge(self, body):
        charge = super()._prompt_charge(body)
        return charge | {"input": charge["input"] + charge["write"], "write": 0}

    def usage(self, charge, say):
        counts = super().usage(charge, say)
        del counts["prompt_tokens_details"]
        return counts | {"prompt_cache_hit_tokens": charge["read"], "prompt_cache_miss_tokens": charge["input"]}


class OpenRouter(ChatServer):
    """It serves Claude, which caches only what is marked, and needs its signed reasoning back in one piece."""

    model = "openrouter:anthropic/claude-sonnet-5.6"
    price = None

    def check(self, body):
        super().check(body)
        require(json.dumps(body).count('"cache_control"') <= 4, "too many cache markers")
        for message in turns_of(body):
            if "reasoning" in message:
                [thought] = message.get("reasoning_details") or [{}]
                is_signed = self._thoughts.get(thought.get("signature")) is not None
                require(
                    is_signed and thought["text"] == message["reasoning"], "Invalid `signature` in `thinking` block"
                )

    def caches(self, body):
        return "cache_control" in json.dumps(body["messages"][-1])

    def cache_minutes(self, body):
        return {"5m": 5, "1h": 60}[body["messages"][-1]["content"][-1]["cache_control"]["ttl"]]

    def thinking(self, say, seal):
        if not (say.thought or say.thinking_tokens):
            return []
        summary = self.pieces(say.thought or "In short: hmm.")
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        deltas = [{"reasoning": piece, "reasoning_details": [detail | {"text": piece}]} for piece in summary]
        return [*deltas, {"reasoning": None, "reasoning_details": [detail | {"signature": seal}]}]


class Vllm(ChatServer):
    """It rejects a prompt whose length and output limit together pass its window."""

    window = 32_768

    def check(self, body):
        super().check(body)
        prompt, limit = len(json.dumps([body.get("tools"), body["messages"]])) // BYTES_PER_TOKEN, self.limit(body)
        require(
            prompt + limit <= self.window,
            f"This model's maximum context length is {self.window} tokens. However, you requested {prompt + limit} "
            f"tokens ({prompt} in the messages, {limit} in the completion). Please reduce the length.",
        )


class Ollama(ChatServer):
    """It reads as much of a prompt as its context holds, and says nothing of the rest."""

    model = "ollama:qwen3-coder"
    price = None
    context = 4096

    def _prompt_charge(self, body):
        return {"input": min(sum(super()._prompt_charge(body).values()), self.context), "read": 0, "write": 0}


HOSTS = {
    "anthropic": Claude,
    "openai": Gpt,
    "compatible": ChatServer,
    "gemini": Gemini,
    "mistral": Mistral,
    "deepseek": DeepSeek,
    "openrouter": OpenRouter,
}
