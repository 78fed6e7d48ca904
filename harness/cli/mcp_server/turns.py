"""Turns an agent's single tool calls into an author's turns. No call blocks for long: a slow one is polled."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio

from harness.author.opening_prompt import without_source
from harness.author.relay.mailbox import POLL_SECONDS
from harness.author.tools.schemas import ReadBrainArguments
from harness.cli.mcp_server.line import ServedLine
from harness.cli.mcp_server.parts import first_part, in_parts, source_that_fits
from harness.errors import BadInput
from harness.models.conversation import ToolCall, Turn
from harness.prompts import say
from harness.workspace.records import Step, Version

Place = tuple[int, int]  # a version, and a turn


@dataclass(frozen=True)
class ToolAnswer:
    text: str
    failed: bool = False
    image: str = ""  # a PNG, in base 64


class Turns:
    """The server's tools. Each waiter reads its own result from the stored transcript, even after a restart."""

    def __init__(self, line: ServedLine) -> None:
        self._line, self._store, self._one_at_a_time = line, line.workspace.store, anyio.Lock()
        self._running: Place | None = None  # a call whose result has not been collected
        self._briefed: int | None = None  # the version whose report the agent has had

    async def briefing(self, seconds: float, part: int = 1) -> ToolAnswer:
        report = partial(self._report, again=True, part=part)
        return await self._wait(report, time.monotonic() + seconds) or self._still_running()

    async def poll(self, seconds: float) -> ToolAnswer:
        news = partial(self._result, self._running) if self._running else self._report
        return await self._wait(news, time.monotonic() + seconds) or self._still_running()

    async def cancel(self, seconds: float) -> ToolAnswer:
        if not self._running:
            return ToolAnswer(say("nothing_running"), failed=True)
        self._line.mailbox.cancel()
        return await self.poll(seconds)

    async def call(self, name: str, arguments: dict[str, Any], seconds: float) -> ToolAnswer:
        """The call's result, or else whether it has started. Its wait includes any time behind other calls."""
        deadline, briefed = time.monotonic() + seconds, self._briefed
        if not await self._acquire(seconds):
            return ToolAnswer(say("not_its_turn"), failed=True)
        try:
            if briefed and briefed != self._briefed:  # it was sent before the agent had seen the new report
                return ToolAnswer(say("its_cycle_ended"), failed=True)
            return await self._run_call(name, arguments, deadline)
        finally:
            self._one_at_a_time.release()

    async def _acquire(self, seconds: float) -> bool:
        """Take the lock, unless that takes longer than this."""
        if not self._one_at_a_time.locked():
            self._one_at_a_time.acquire_nowait()  # `acquire` would give up on a wait of 0
            return True
        with anyio.move_on_after(seconds):
            await self._one_at_a_time.acquire()
            return True
        return False

    async def _run_call(self, name: str, arguments: dict[str, Any], deadline: float) -> ToolAnswer:
        if self._line.is_over():
            return ToolAnswer(say("too_late", farewell=self._farewell().text), failed=True)
        if self._running:
            return ToolAnswer(say("call_is_running"), failed=True)
        while not (request := self._line.mailbox.pending()) and self._is_briefed():
            if not await _pause(deadline):
                return ToolAnswer(say("not_asked"), failed=True)
        if not request or request.version != self._briefed:
            return ToolAnswer(say("not_briefed"), failed=True)
        call = ToolCall(id=f"mcp_{request.turn}", name=name, arguments=arguments)
        try:
            self._line.mailbox.send(lambda _: Turn(calls=(call,)))
        except BadInput as error:
            return ToolAnswer(str(error), failed=True)
        self._running = request.version, request.turn
        try:
            answer = await self._wait(partial(self._result, self._running), deadline)
        except anyio.get_cancelled_exc_class():  # the client has given up, or called it off
            self._line.mailbox.cancel()
            raise
        if answer and self._running == (request.version, request.turn):  # the run ended before its result
            return ToolAnswer(say("call_interrupted", farewell=answer.text), failed=True)
        phrase = "call_started" if self._running else "call_ended_cycle"
        return answer or ToolAnswer(say(phrase, waiting=self._still_running().text))

    async def _wait(self, news: Callable[[], ToolAnswer | None], deadline: float) -> ToolAnswer | None:
        """The first news, or the farewell if the run ends. None at the deadline."""
        while True:
            is_over = self._line.is_over()
            if answer := news() or (self._farewell() if is_over else None):
                return answer
            if not await _pause(deadline):
                return None

    def _still_running(self) -> ToolAnswer:
        return ToolAnswer(say("still_running", activity=self._line.activity, is_call=bool(self._running)))

    def _open_version(self) -> Version | None:
        """The version that the author may work on now."""
        latest = None if self._line.is_over() else self._store.latest(self._line.name)
        return latest if latest and latest.model and not latest.proposed else None

    def _is_briefed(self) -> bool:
        version = self._open_version()
        return bool(version and version.number == self._briefed)

    def _report(self, again: bool = False, part: int = 1) -> ToolAnswer | None:
        if not (version := self._open_version()):
            return None
        if version.number == self._briefed and not again:
            return ToolAnswer(say("nothing_running"))
        asked, reply = self._line.mailbox.read()
        if not asked or asked.version != version.number:
            return None  # until the run asks, a call with no wait could not start
        if reply:
            self._running = self._running or (asked.version, asked.turn)
        parts = self._briefing_parts(version, with_orders=again or not self._briefed)
        if part > len(parts):
            return ToolAnswer(say("no_such_part", total=len(parts)), failed=True)
        self._briefed = version.number
        text = parts[part - 1].removesuffix("\n")
        if len(parts) > 1:
            text += "\n" + say("briefing_part", part=part, total=len(parts))
        since = say("since_the_report", turns=len(self._store.steps(version)), is_running=bool(self._running))
        return ToolAnswer("\n\n".join(filter(None, (text, asked.reminder, since))))

    def _briefing_parts(self, version: Version, with_orders: bool) -> list[str]:
        """The briefing as one answer, if need be without its source, or failing that as several."""
        opening = self._store.opening(version)
        report = f"{opening.report}\n\n{self._line.earlier_turns()}".rstrip()
        briefing = partial(say, "briefing", system=opening.system, report=report, with_orders=with_orders)
        text = briefing()
        if first_part(text) != text and "read_brain" not in version.brief.guardrails.withheld:
            source = self._store.first_draft(version).source
            report = without_source(report, source, max(first_part(source).count("\n"), 1))
            briefing = partial(briefing, report=report)
            text = briefing()
        if first_part(text) == text:
            return [text]
        return in_parts(briefing(with_orders=True))  # as `briefing` will give it, so that the later parts follow on

    def _result(self, place: Place) -> ToolAnswer | None:
        """A call's result, once the run has moved on, so that any reminder comes with it."""
        version, stored = self._store.version(self._line.name, place[0]), self._store.step_text(self._line.name, *place)
        asked, _ = self._line.mailbox.read()
        has_moved_on = asked is not None and (asked.version, asked.turn) > place
        if not (stored and (has_moved_on or version.proposed)):
            return None
        self._running = None if self._running == place else self._running
        step = Step.model_validate_json(stored)
        results = step.results
        if version.proposed == "submitted" or not results:
            return self._report()
        reminder = say("cycle_over", version=version) if version.proposed else asked.reminder if asked else ""
        text, call = results[0].text, step.turn.calls[0]
        if call.name.strip() == "read_brain" and not results[0].failed:
            text = source_that_fits(text, ReadBrainArguments.model_validate(call.arguments).first_line)
        return ToolAnswer(f"{text}\n{reminder}".rstrip(), results[0].failed, results[0].image_base64)

    def _farewell(self) -> ToolAnswer:
        return ToolAnswer(self._line.farewell(), failed=bool(self._line.stopped))


async def _pause(deadline: float) -> bool:
    """Sleep until it is time to look again. False if the deadline has passed."""
    if (left := deadline - time.monotonic()) <= 0:
        return False
    await anyio.sleep(min(POLL_SECONDS, left))
    return True
