"""Turns an agent's single tool calls into an author's turns. No call blocks for long: a slow one is polled."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import anyio

from harness.errors import BadInput
from harness.mcp.line import ServedLine
from harness.models.conversation import ToolCall, Turn
from harness.models.relay import POLL_SECONDS
from harness.prompts import say
from harness.workspace.records import Step, Version

Place = tuple[int, int]  # a version, and a turn


@dataclass(frozen=True)
class Answer:
    text: str
    failed: bool = False
    image: str = ""  # a PNG, in base 64


class Turns:
    """Results are read from the stored transcript, so each waiter gets its own, even after a restart."""

    def __init__(self, line: ServedLine) -> None:
        self._line, self._store, self._one_at_a_time = line, line.workspace.store, anyio.Lock()
        self._running: Place | None = None  # a call whose result has not been collected
        self._briefed: int | None = None  # the version whose report the agent has had

    async def briefing(self, seconds: float) -> Answer:
        return await self._wait(partial(self._report, again=True), seconds)

    async def poll(self, seconds: float) -> Answer:
        return await self._wait(partial(self._result, self._running) if self._running else self._report, seconds)

    async def cancel(self, seconds: float) -> Answer:
        if not self._running:
            return Answer(say("nothing_running"), failed=True)
        self._line.mailbox.cancel()
        return await self.poll(seconds)

    async def call(self, name: str, arguments: dict[str, Any], seconds: float) -> Answer:
        async with self._one_at_a_time:
            if self._line.is_over():
                return replace(self._farewell(), failed=True)
            if self._running:
                return Answer(say("call_is_running"), failed=True)
            while not (request := self._line.mailbox.pending()) and self._is_briefed():
                await anyio.sleep(POLL_SECONDS)  # the run is about to ask
            if not request or request.version != self._briefed:
                return Answer(say("not_briefed"), failed=True)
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

    async def _wait(self, news: Callable[[], Answer | None], seconds: float) -> Answer:
        deadline = time.monotonic() + seconds
        while True:
            is_over = self._line.is_over()
            if answer := news() or (self._farewell() if is_over else None):
                return answer
            if time.monotonic() >= deadline:
                return Answer(say("still_running", activity=self._line.activity, is_call=bool(self._running)))
            await anyio.sleep(POLL_SECONDS)

    def _open_version(self) -> Version | None:
        """The one that the author may work on now."""
        latest = None if self._line.is_over() else self._store.latest(self._line.name)
        return latest if latest and latest.model and not latest.proposed else None

    def _is_briefed(self) -> bool:
        version = self._open_version()
        return bool(version and version.number == self._briefed)

    def _report(self, again: bool = False) -> Answer | None:
        if not (version := self._open_version()):
            return None
        if version.number == self._briefed and not again:
            return Answer(say("nothing_running"))
        steps = self._store.steps(version)
        asked, reply = self._line.mailbox.read()
        if asked and reply and asked.version == version.number:
            self._running = self._running or (asked.version, asked.turn)
        facts = {"with_orders": again or not self._briefed, "turns": len(steps), "is_running": bool(self._running)}
        self._briefed = version.number
        briefing = say("briefing", opening=self._store.opening(version), **facts)
        return Answer(f"{briefing}\n\n{self._line.earlier_turns()}".strip())

    def _result(self, place: Place) -> Answer | None:
        """Once the run has moved on, so that any reminder comes with it."""
        version, stored = self._store.version(self._line.name, place[0]), self._store.step_text(self._line.name, *place)
        asked, _ = self._line.mailbox.read()
        has_moved_on = asked is not None and (asked.version, asked.turn) > place
        if not (stored and (has_moved_on or version.proposed)):
            return None
        self._running = None if self._running == place else self._running
        results = Step.model_validate_json(stored).results
        if version.proposed == "submitted" or not results:
            return self._report()
        reminder = say("cycle_over") if version.proposed else asked.reminder if asked else ""
        return Answer(f"{results[0].text}\n{reminder}".strip(), results[0].failed, results[0].image_base64)

    def _farewell(self) -> Answer:
        return Answer(self._line.farewell(), failed=bool(self._line.stopped))
