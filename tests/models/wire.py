"""Fake providers: scripted turns in, each API's wire format out, with a bill of their own.

    server = SERVERS["anthropic"]([Say("Hello", (Use("submit", {"note": "x"}),)), Fail(529), Say("Bye")])
    model = open_model(server.model, Settings(), server.url, server.price, server.client())

A script may also be a function from the request's body to a step. Like the real APIs, the servers answer
400 to a history that breaks their rules, and they list each such complaint in `complaints`.
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "Something went wrong"
    code: str = "api_error"
    retry_after: str | None = None


class Rejected(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Rejected(complaint)


def price_of(charge):
    return sum(RATES[name] * count for name, count in charge.items()) / 10**6


def halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


class Server:
    model: str
    url = "http://127.0.0.1:9/v1"
    price: str | None = None  # for a model that is not listed
    path: str
    limit_names: tuple[str, ...]
    history_name = "messages"

    def __init__(self, script: Iterable[Say | Fail] | Callable[[dict], Say | Fail]):
        steps = None if callable(script) else iter(script)
        self._next_step = script if steps is None else lambda body: next(steps)
        self.requests: list[httpx2.Request] = []
        self.bodies: list[dict] = []
        self.complaints: list[str] = []
        self.charges: list[dict[str, int]] = []
        self._cache: list[str] = []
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
        return httpx2.Response(step.status, json=self.error(step), headers=headers)

    def _answer(self, say, body):
        size = len(say.text + say.thought + "".join(call.name + call.json for call in say.calls))
        wanted = say.output_tokens or 1 + size // BYTES_PER_TOKEN
        output = wanted if say.ignores_limit else min(wanted, self.limit(body))
        charge = self._prompt_charge(body) | {"output": output}
        self.charges.append(charge)
        turn = len(self.charges)
        ids = [f"id_{turn}_{n}" if call.id is None else call.id for n, call in enumerate(say.calls)]
        self._thoughts[f"seal{turn}"] = say.thought
        *events, last = self.events(say, ids, f"seal{turn}", "cut" if output < wanted else say.ending, charge)
        ends = {None: [last], "errors": [self.error(Fail(529, "Overloaded", "overloaded_error"))]}
        stream = self._stream(events + ends.get(say.breaks, []), say.breaks)
        return httpx2.Response(200, content=stream, headers={"content-type": "text/event-stream"})

    def _stream(self, events, breaks):
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            yield f"{name}data: {json.dumps(event)}\n\n".encode()
        if error := {"resets": httpx2.ReadError, "times_out": httpx2.ReadTimeout}.get(breaks):
            raise error("broken")

    def _prompt_charge(self, body):
        """The longest earlier prompt that this one extends unchanged is read from the cache."""
        parts = [body.get("tools"), body.get("system"), body.get("instructions"), *body[self.history_name]]
        prompt = re.sub(r', "cache_control": {[^}]*}', "", "".join(map(json.dumps, parts)))
        tokens = len(prompt) // BYTES_PER_TOKEN
        if not self.caches(body):
            return {"input": tokens, "read": 0, "write": 0}
        read = max((len(old) for old in self._cache if prompt.startswith(old)), default=0) // BYTES_PER_TOKEN
        self._cache = [*self._cache[-3:], prompt]
        plain = min(3, tokens - read)
        return {"input": plain, "read": read, "write": tokens - read - plain}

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
        first, last = (usage | {"output_tokens": 1}, usage) if say.reports_usage else (None, None)
        yield {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": first}}
        for index, (block, deltas) in enumerate(self._blocks(say, ids, seal)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        finished = "tool_use" if say.calls else "end_turn"
        reason = {"cut": "max_tokens", "refused": "refusal"}.get(ending, finished)
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": last}
        yield {"type": "message_stop"}

    def _blocks(self, say, ids, seal):
        if say.thought:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in halves(say.thought)]
            signed = {"type": "signature_delta", "signature": seal}
            yield {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signed]
        yield ({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in halves(say.text)])
        for call, call_id in zip(say.calls, ids, strict=True):
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(call.json)]
            yield {"type": "tool_use", "id": call_id, "name": call.name, "input": {}}, deltas


def openai_counts(charge, prompt, output):
    details = {"cached_tokens": charge["read"], "cache_write_tokens": charge["write"]}
    return {
        f"{prompt}_tokens": charge["input"] + charge["read"] + charge["write"],
        f"{prompt}_tokens_details": details,
        f"{output}_tokens": charge["output"],
        f"{output}_tokens_details": None,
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
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        status = "incomplete" if ending == "cut" else "completed"
        response = {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if ending == "cut" else None,
            "output": [{key: item[key] for key in item.keys() - {"encrypted_content"}} for item in items],
            "service_tier": self.service_tier,
            "usage": openai_counts(charge, "input", "output") if say.reports_usage else None,
        }
        yield {"type": f"response.{status}", "response": response}

    def _items(self, say, ids, seal, ending):
        if say.thought:
            yield {"type": "reasoning", "id": f"rs_{seal}", "summary": [], "encrypted_content": seal}
        if say.text:
            said = {"type": "output_text", "text": say.text, "annotations": []}
            content = [{"type": "refusal", "refusal": say.text} if ending == "refused" else said]
            message = {"type": "message", "role": "assistant", "status": "completed", "phase": "commentary"}
            yield message | {"id": f"msg_{seal}", "content": content}
        for number, (call, call_id) in enumerate(zip(say.calls, ids, strict=True)):
            item = {"type": "function_call", "id": f"fc_{seal}_{number}", "call_id": call_id}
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
        deltas = [{"role": "assistant", "content": None}]
        deltas += [{"reasoning_content": piece} for piece in halves(say.thought)]
        deltas += [{"refusal" if ending == "refused" else "content": piece} for piece in halves(say.text)]
        for index, (call, call_id) in enumerate(zip(say.calls, ids, strict=True)):
            pieces = [{"id": call_id, "type": "function", "function": {"name": call.name}}]
            pieces += [{"function": {"arguments": piece}} for piece in halves(call.json)]
            deltas += [{"tool_calls": [piece | {"index": index}]} for piece in pieces]
        yield from ({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas)
        reason = "length" if ending == "cut" else "tool_calls" if say.calls else "stop"
        finish = {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        if say.reports_usage and not say.breaks:
            yield finish
            yield {"choices": [], "usage": openai_counts(charge, "prompt", "completion")}
        else:
            yield finish


SERVERS = {"anthropic": AnthropicServer, "openai": ResponsesServer, "compatible": ChatServer}
