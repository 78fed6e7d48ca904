"""Turns an agent's single tool calls into an author's turns. No call blocks for long: a slow one is polled."""

import time
from dataclasses import dataclass
from typing import Any

import anyio

from harness.errors import BadInput
from harness.mcp.line import ServedLine
from harness.models.conversation import ToolCall, Turn
from harness.models.relay import POLL_SECONDS, RelayRequest, farewell
from harness.prompts import say


@dataclass(frozen=True)
class Answer:
    text: str
    failed: bool = False
    image: str = ""  # a PNG, in base 64


class Turns:
    def __init__(self, line: ServedLine) -> None:
        self._line, self._one_at_a_time = line, anyio.Lock()
        self._running: tuple[int, int] | None = None  # the version and turn of a call whose result is not yet given
        self._briefed: int | None = None  # the version whose report the agent has had
        self._has_orders = False

    async def briefing(self, seconds: float) -> Answer:
        """The orders and the report again, for an agent that has lost them."""
        self._briefed, self._has_orders = None, False
        return await self.poll(seconds)

    async def call(self, name: str, arguments: dict[str, Any], seconds: float) -> Answer:
        async with self._one_at_a_time:
            request = self._pending()
            if self._line.is_over:
                return self._farewell(failed=True)
            if self._running or not request or request.version != self._briefed:
                return Answer(say("call_is_running" if self._running else "not_briefed"), failed=True)
            call = ToolCall(id=f"mcp_{request.turn}", name=name, arguments=arguments)
            try:
                self._line.mailbox.send(lambda _: Turn(calls=(call,)))
            except BadInput as error:
                return Answer(str(error), failed=True)
            self._running = request.version, request.turn
            try:
                return await self.poll(seconds)
            except anyio.get_cancelled_exc_class():  # the client has given up, or called it off
                self._line.mailbox.cancel()
                raise

    async def cancel(self, seconds: float) -> Answer:
        if not self._running:
            return Answer(say("nothing_running"), failed=True)
        self._line.mailbox.cancel()
        return await self.poll(seconds)

    async def poll(self, seconds: float) -> Answer:
        deadline = time.monotonic() + seconds
        while not (answer := self._news()):
            if time.monotonic() >= deadline:
                return Answer(say("still_running", activity=self._line.activity, is_call=bool(self._running)))
            await anyio.sleep(POLL_SECONDS)
        return answer

    def _pending(self) -> RelayRequest | None:
        return self._line.mailbox.pending() if self._line.is_ready else None

    def _news(self) -> Answer | None:
        if self._line.is_over:
            return self._farewell()
        if not (request := self._pending()):
            return None
        running, self._running = self._running, None
        if running and request.version == running[0] and request.message.results:
            result = request.message.results[0]
            return Answer(f"{result.text}\n{request.message.text}".strip(), result.failed, result.image_base64)
        if request.version == self._briefed:
            return Answer(say("nothing_running"))
        text = say("briefing", request=request, with_orders=not self._has_orders)
        self._briefed, self._has_orders = request.version, True
        return Answer(text)

    def _farewell(self, failed: bool = False) -> Answer:
        return Answer(f"{self._line.stopped}\n{farewell(self._line.workspace.root, self._line.name)}".strip(), failed)
