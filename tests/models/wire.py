"""Fake providers: scripted turns in, each API's wire format out, with a bill of their own.

    server = SERVERS["anthropic"]([Say("Hello", (Use("submit", {"note": "x"}),)), Fail(529), Say("Bye")])
    model = open_model(server.model, Settings(), server.url, server.price, server.client())

A script may also be a function from the request's body to a step. Like the real APIs, the servers answer
400 to a history that breaks their rules, and they list each such complaint in `complaints`.
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import httpx2

# Dollars per million tokens for both fake models, kept apart from the ledger's own price list.
RATES = {"input": Decimal(2), "read": Decimal("0.1"), "write": Decimal("2.5"), "output": Decimal(10)}
RATES["long_write"] = Decimal(4)
BYTES_PER_TOKEN = 3
NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class Use:
    name: str
    arguments: dict | str = field(default_factory=dict)  # a string goes on the wire as it is
    id: str | None = None  # None for a fresh one

    @property
    def json(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: tuple[Use, ...] = ()
    thought: str = ""
    ending: str = "complete"  # or cut, refused
    output_tokens: int | None = None
    ignores_limit: bool = False
    reports_usage: bool = True
    breaks: str | None = None  # before its last event the stream: closes, resets, times_out, errors
    thinking_tokens: int = 0  # more thought, which a provider may hide but counts, then and in later prompts
    refusal: dict | None = None  # Anthropic's `stop_details`

    @property
    def tokens(self):
        size = len(self.text + self.thought + "".join(call.name + call.json for call in self.calls))
        return self.output_tokens or 1 + size // BYTES_PER_TOKEN + self.thinking_tokens

    def cut_at(self, tokens):
        """What a model that thinks at length has written when its limit stops it."""
        if tokens <= self.thinking_tokens:
            return Say(thinking_tokens=tokens, ending="cut")
        size = (tokens - self.thinking_tokens) * BYTES_PER_TOKEN
        return replace(self, calls=tuple(replace(call, arguments=call.json[:size]) for call in self.calls[:1]))


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "Something went wrong"
    code: str = "api_error"
    retry_after: str | None = None
    headers: dict = field(default_factory=dict)


class Rejected(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Rejected(complaint)


def price_of(charge):
    return sum(RATES[name] * count for name, count in charge.items()) / 10**6


def tokens_in(text):
    """As with real tokenizers, a digit and the comma after it are a token each."""
    pairs = len(re.findall(r"\d,(?=\d)", text))
    return 2 * pairs + (len(text) - 2 * pairs) // BYTES_PER_TOKEN


def filler(tokens):
    return "Hm." * tokens


class Server:
    model: str
    url = "http://127.0.0.1:9/v1"
    price: str | None = None  # for a model that is not listed
    path: str
    limit_names: tuple[str, ...]
    history_name = "messages"
    tokens_an_event: int | None = None  # by default each text comes in two halves
    tokens_a_second = 60  # on its own clock

    def __init__(self, script: Iterable[Say | Fail] | Callable[[dict], Say | Fail]):
        steps = None if callable(script) else iter(script)
        self._next_step = script if steps is None else lambda body: next(steps)
        self.requests: list[httpx2.Request] = []
        self.bodies: list[dict] = []
        self.complaints: list[str] = []
        self.charges: list[dict[str, int]] = []
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self._cache: list[tuple[str, datetime]] = []  # prompts, and when each expires
        self._thoughts: dict[str, str] = {}

    @property
    def bill_usd(self):
        return sum(map(price_of, self.charges))

    def client(self):
        return httpx2.Client(transport=httpx2.MockTransport(self.handle))

    def handle(self, request):
        body = json.loads(request.content)
        self.requests.append(request)
        self.bodies.append(body)
        try:
            require(request.url.path == self.path and body["stream"], "unknown path, or not streamed")
            self.check(body)
        except Rejected as complaint:
            self.complaints.append(str(complaint))
            return self._failure(Fail(400, str(complaint), "invalid_request_error"))
        step = self._next_step(body)
        return self._failure(step) if isinstance(step, Fail) else self._answer(step, body)

    def limit(self, body):
        return next(body[name] for name in self.limit_names if name in body)

    def _failure(self, step):
        headers = {"retry-after": step.retry_after} if step.retry_after else {}
        return httpx2.Response(step.status, json=self.error(step), headers=headers | step.headers)

    def pieces(self, text):
        size = self.tokens_an_event * BYTES_PER_TOKEN if self.tokens_an_event else len(text) // 2 + 1
        return [text[at : at + size] for at in range(0, len(text), size)]

    def call_id(self, turn, number):
        return f"id_{turn}_{number}"

    def _answer(self, say, body):
        wanted = say.tokens
        output = wanted if say.ignores_limit else min(wanted, self.limit(body))
        if say.thinking_tokens and output < wanted:
            say = say.cut_at(output)
        charge = self._prompt_charge(body) | {"output": output}
        if say.thinking_tokens:
            self.now += timedelta(seconds=output / self.tokens_a_second)
        self.charges.append(charge)
        turn = len(self.charges)
        ids = [self.call_id(turn, n) if call.id is None else call.id for n, call in enumerate(say.calls)]
        seal = f"seal{turn}" + filler(say.thinking_tokens)  # as long as what it hides
        self._thoughts[seal] = say.thought
        *events, last = self.events(say, ids, seal, "cut" if output < wanted else say.ending, charge)
        ends = {None: [last], "errors": [self.error(Fail(529, "Overloaded", "overloaded_error"))]}
        stream = self._stream(events + ends.get(say.breaks, []), say.breaks)
        return httpx2.Response(200, content=stream, headers={"content-type": "text/event-stream"})

    def _stream(self, events, breaks):
        for event in events:
            name = f"event: {event['type']}\n" if "type" in (event or {}) else ""
            yield f"{name}data: {json.dumps(event)}\n\n".encode() if event else b":\n\n"
        if error := {"resets": httpx2.ReadError, "times_out": httpx2.ReadTimeout}.get(breaks):
            raise error("broken")

    def _prompt_charge(self, body):
        """The longest earlier prompt that this one extends unchanged is read from the cache."""
        parts = [body.get("tools"), body.get("system"), body.get("instructions"), *body[self.history_name]]
        prompt = re.sub(r', "cache_control": {[^}]*}', "", "".join(map(json.dumps, parts)))
        tokens = tokens_in(prompt)
        if not self.caches(body):
            return {"input": tokens, "read": 0, "write": 0}
        held = [old for old, expiry in self._cache if self.now < expiry and prompt.startswith(old)]
        read, minutes = max(map(tokens_in, held), default=0), self.cache_minutes(body)
        self._cache = [*self._cache[-3:], (prompt, self.now + timedelta(minutes=minutes))]
        plain = min(3, tokens - read)
        return {"input": plain, "read": read, "write": 0} | {
            "long_write" if minutes >= 60 else "write": tokens - read - plain
        }

    def cache_minutes(self, body):
        return 720 if body.get("prompt_cache_options") == {"ttl": "12h"} else 30

    def caches(self, body):
        return True

    def error(self, step):
        return {"error": {"message": step.message, "type": step.code, "code": step.code}}

    def check_calls(self, calls, results):
        """`calls` holds an id, a name and the arguments of each, and `results` the ids answered."""
        ids = [call_id for call_id, _, _ in calls]
        require(len(set(ids)) == len(ids) and sorted(ids) == sorted(results), "calls and results do not pair up")
        for call_id, name, arguments in calls:
            require(NAME.fullmatch(call_id) and NAME.fullmatch(name), "bad call id or name")
            try:
                require(isinstance(json.loads(arguments), dict), "arguments are not an object")
            except ValueError:
                raise Rejected("arguments are not JSON") from None


class AnthropicServer(Server):
    model = "anthropic:claude-sonnet-5-6"
    path = "/v1/messages"
    limit_names = ("max_tokens",)

    def caches(self, body):
        return "cache_control" in body["messages"][-1]["content"][-1]

    def error(self, step):
        error = {"type": step.code, "message": step.message, "details": {"error_code": step.code}}
        return {"type": "error", "error": error}

    def check(self, body):
        require(json.dumps(body).count('"cache_control"') <= 4, "too many cache markers")
        require(body.get("thinking", {}).get("budget_tokens", 0) < body["max_tokens"], "too much thinking")
        for message in body["messages"]:
            require(message["content"], "empty message")
            require(message["content"][-1]["type"] != "thinking", "a message ends in thinking")
        blocks = [block for message in body["messages"] for block in message["content"]]
        for block in blocks:
            require(block["type"] != "text" or block["text"].strip(), "empty text")
            require(not block.get("is_error") or block.get("content"), "empty error")
            if block["type"] == "thinking":
                require(self._thoughts.get(block["signature"]) == block["thinking"], "bad signature")
        calls = [(b["id"], b["name"], json.dumps(b["input"])) for b in blocks if b["type"] == "tool_use"]
        self.check_calls(calls, [b["tool_use_id"] for b in blocks if b["type"] == "tool_result"])

    def usage(self, charge):
        return {
            "input_tokens": charge["input"],
            "cache_read_input_tokens": charge["read"],
            "cache_creation_input_tokens": charge["write"],
            "output_tokens": charge["output"],
        }

    def events(self, say, ids, seal, ending, charge):
        usage = self.usage(charge)
        details = {"output_tokens_details": {"thinking_tokens": say.thinking_tokens}} if say.thinking_tokens else {}
        first, last = (usage | {"output_tokens": 1}, usage | details) if say.reports_usage else (None, None)
        yield {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": first}}
        for index, (block, deltas) in enumerate(self._blocks(say, ids, seal)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        finished = "tool_use" if say.calls else "end_turn"
        reason = {"cut": "max_tokens", "refused": "refusal"}.get(ending, finished)
        yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_details": say.refusal}, "usage": last}
        yield {"type": "message_stop"}

    def _blocks(self, say, ids, seal):
        if say.refusal and not (say.text or say.calls):
            return
        if say.thought or say.thinking_tokens:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in self.pieces(say.thought)]
            counts = [len(piece) // BYTES_PER_TOKEN for piece in self.pieces(filler(say.thinking_tokens))]
            deltas += [{"type": "thinking_delta", "thinking": "", "estimated_tokens": count} for count in counts]
            if say.ending != "cut" or say.thought:
                deltas.append({"type": "signature_delta", "signature": seal})
            yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
        yield ({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in self.pieces(say.text)])
        for call, call_id in zip(say.calls, ids, strict=True):
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in self.pieces(call.json)]
            yield {"type": "tool_use", "id": call_id, "name": call.name, "input": {}}, deltas


def openai_counts(charge, prompt, output, thinking=0):
    written = charge["write"] + charge.get("long_write", 0)
    details = {"cached_tokens": charge["read"], "cache_write_tokens": written}
    return {
        f"{prompt}_tokens": charge["input"] + charge["read"] + written,
        f"{prompt}_tokens_details": details,
        f"{output}_tokens": charge["output"],
        f"{output}_tokens_details": {"reasoning_tokens": thinking} if thinking else None,
        "total_tokens": sum(charge.values()),
    }


class ResponsesServer(Server):
    model = "openai:gpt-6.2-sol"
    path = "/v1/responses"
    limit_names = ("max_output_tokens",)
    history_name = "input"
    service_tier = "default"

    def check(self, body):
        items = body["input"]
        require(body["store"] is False, "the conversation would be stored")
        for item, following in zip(items, [*items[1:], {}], strict=True):
            require(None not in item.values(), "null in an item")
            if item["type"] == "reasoning":
                require(item.get("encrypted_content") in self._thoughts, "reasoning item not found")
                require("id" in following, "reasoning without its following item")
        calls = [(i["call_id"], i["name"], i["arguments"]) for i in items if i["type"] == "function_call"]
        self.check_calls(calls, [i["call_id"] for i in items if i["type"] == "function_call_output"])

    def events(self, say, ids, seal, ending, charge):
        yield {"type": "response.created", "response": {"status": "in_progress", "output": []}}
        items = list(self._items(say, ids, seal, ending))
        for index, item in enumerate(items):
            yield {"type": "response.output_item.added", "output_index": index, "item": item}
            if item["type"] == "reasoning":
                yield from (None for _ in self.pieces(filler(say.thinking_tokens)))  # it thinks in silence
            for piece in self.pieces(item.get("arguments", "")):
                yield {"type": "response.function_call_arguments.delta", "output_index": index, "delta": piece}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        status = "incomplete" if ending == "cut" else "completed"
        response = {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if ending == "cut" else None,
            "output": [{key: item[key] for key in item.keys() - {"encrypted_content"}} for item in items],
            "service_tier": self.service_tier,
            "usage": openai_counts(charge, "input", "output", say.thinking_tokens) if say.reports_usage else None,
        }
        yield {"type": f"response.{status}", "response": response}

    def _items(self, say, ids, seal, ending):
        name = seal.partition("H")[0]
        if say.thought or say.thinking_tokens:
            yield {"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": seal}
        if say.text:
            said = {"type": "output_text", "text": say.text, "annotations": []}
            content = [{"type": "refusal", "refusal": say.text} if ending == "refused" else said]
            message = {"type": "message", "role": "assistant", "status": "completed", "phase": "commentary"}
            yield message | {"id": f"msg_{name}", "content": content}
        for number, (call, call_id) in enumerate(zip(say.calls, ids, strict=True)):
            item = {"type": "function_call", "id": f"fc_{name}_{number}", "call_id": call_id}
            yield item | {"name": call.name, "arguments": call.json}


class ChatServer(Server):
    model = "compatible:fake"
    price = "2,10,0.1,2.5"
    path = "/v1/chat/completions"
    limit_names = ("max_tokens", "max_completion_tokens")

    def check(self, body):
        messages = body["messages"]
        require(all(message.get("tool_calls") != [] for message in messages), "empty list of calls")
        calls = [call for message in messages for call in message.get("tool_calls", ())]
        named = [(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in calls]
        self.check_calls(named, [message["tool_call_id"] for message in messages if message["role"] == "tool"])

    def events(self, say, ids, seal, ending, charge):
        deltas = [{"role": "assistant", "content": None}, *self.thinking(say, seal)]
        deltas += [{"refusal" if ending == "refused" else "content": piece} for piece in self.pieces(say.text)]
        for index, (call, call_id) in enumerate(zip(say.calls, ids, strict=True)):
            deltas += [{"tool_calls": [piece]} for piece in self.call_pieces(index, call, call_id, seal)]
        for delta in deltas:
            yield delta and {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        reason = "length" if ending == "cut" else "tool_calls" if say.calls else "stop"
        yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        if say.reports_usage and not say.breaks:
            yield {"choices": [], "usage": self.usage(charge, say)}

    def thinking(self, say, seal):
        return [{"reasoning_content": piece} for piece in self.pieces(say.thought + filler(say.thinking_tokens))]

    def call_pieces(self, index, call, call_id, seal):
        yield {"index": index, "id": call_id, "type": "function", "function": {"name": call.name}}
        yield from ({"index": index, "function": {"arguments": piece}} for piece in self.pieces(call.json))

    def usage(self, charge, say):
        return openai_counts(charge, "prompt", "completion", say.thinking_tokens)


SERVERS = {"anthropic": AnthropicServer, "openai": ResponsesServer, "compatible": ChatServer}
