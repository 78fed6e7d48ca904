"""Jobs: long calls that run in the background, while the author goes on editing."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.author.tools import limits
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.matches.worker_pool import Priority
from harness.models.conversation import ToolCall
from harness.prompts import say
from harness.run.background import Background
from harness.run.context import Run
from harness.run.forecast import Forecast
from harness.run.limits import Cancelled, OutOfMoney
from harness.workspace.records import CallPlace, Job

SECONDS_TO_ESTIMATE = 3  # for which a job's start waits, to say how long it will take

CarryOut = Callable[[ToolContext, ToolCall], ToolEffect]


@dataclass(frozen=True)
class JobStatus:
    """What the author is told of a job that it has not collected."""

    label: str
    tool: str
    has_ended: bool
    is_held_up: bool  # for money, so that collecting it plays the rest
    seconds_left: float | None


@dataclass(frozen=True)
class _Running:
    call: ToolCall
    work: Background[ToolEffect]
    forecast: Forecast


class Jobs:
    """One cycle's jobs. A job works on the draft as it was at its start, and changes nothing until it is collected.

    Their records change only through the effects that are returned, so they are stored with the call that changed them.
    """

    def __init__(self, context: ToolContext, carry_out: CarryOut) -> None:
        self._context, self._carry_out = context, carry_out
        self._records = {job.label: job for job in context.version.jobs}
        self._running: dict[str, _Running] = {}

    def resume(self) -> None:
        """Start again the jobs that an earlier run left. Their journals hold the matches that were finished."""
        for job in self._records.values():
            if job.is_open:
                steps = self._context.run.workspace.store.steps(self._context.version)
                self._launch(job, steps[job.place.turn].turn.calls[job.place.index])

    def stop(self) -> None:
        for each in self._running.values():
            each.work.stop()

    def open_places(self) -> list[CallPlace]:
        return [job.place for job in self._records.values() if job.is_open]

    def statuses(self, last_call: CallPlace | None) -> list[JobStatus]:
        """The jobs that wait to be collected, less any that the last call started, whose result says as much."""
        return [self._status(label) for label in self._running if self._records[label].place != last_call]

    def start(self, context: ToolContext, call: ToolCall) -> ToolEffect:
        """Start a call as a job. If it is refused at once, the author is told that instead."""
        if len(self._running) >= limits.MAX_JOBS:
            raise ToolError(say("too_many_jobs", labels=list(self._running)))
        job = Job(label=f"j{len(self._records) + 1}", place=context.place, draft=context.draft.id)
        running, deadline = self._launch(job, call), time.monotonic() + SECONDS_TO_ESTIMATE

        def can_be_described() -> bool:
            has_estimate = running.forecast.is_announced and running.forecast.seconds_left() is not None
            return has_estimate or time.monotonic() > deadline

        try:
            running.work.wait(context.run, until=can_be_described, hurries=False)
        except Cancelled:
            self._running.pop(job.label).work.stop()
            raise
        has_result = running.work.has_ended and not running.work.error
        if has_result and running.work.result().failed and not running.forecast.is_announced:
            return self._running.pop(job.label).work.result()
        self._records[job.label] = job
        return self._with_records(ToolEffect(say("job_started", job=self._status(job.label))))

    def collect(self, context: ToolContext, label: str) -> ToolEffect:
        """Wait for a job, and return its effect. If the wait is cancelled, the job goes on."""
        job, running = self._find(label)
        running.work.wait(context.run)
        if isinstance(running.work.error, OutOfMoney):  # the money may only have been held for the author's turn
            running = self._launch(job, running.call)
            running.work.wait(context.run)
        try:
            effect = running.work.result()
        except Cancelled as why:
            effect = ToolEffect(str(why), failed=True)
        if effect.draft and context.draft.id not in (job.draft, effect.draft.id):
            kept = say("job_kept_aside", job=label, label=context.new_label(effect.draft))
            effect = replace(effect, text=f"{effect.text}\n{kept}", draft=None, aside=effect.draft)
        elif effect.draft:
            effect = replace(
                effect, text=f"{effect.text}\n{say('now_the_draft', label=context.new_label(effect.draft))}"
            )
        return self._close(job, effect)

    def cancel(self, label: str) -> ToolEffect:
        job, running = self._find(label)
        running.work.stop()
        return self._close(job, ToolEffect(say("job_cancelled", label=label)))

    def _launch(self, job: Job, call: ToolCall) -> _Running:
        context, forecast = self._context, Forecast()
        draft = context.run.workspace.store.brain(job.draft)

        def work(run: Run) -> ToolEffect:
            return self._carry_out(replace(context, draft=draft).for_a_long_call(run, job.place, forecast), call)

        name = f"{job.label} ({call.name.strip()})"
        self._running[job.label] = _Running(call, Background(context.run, name, Priority.JOB, work), forecast)
        return self._running[job.label]

    def _find(self, label: str) -> tuple[Job, _Running]:
        if label not in self._running:
            raise ToolError(say("unknown_job", labels=list(self._running)))
        return self._records[label], self._running[label]

    def _status(self, label: str) -> JobStatus:
        running = self._running[label]
        is_held_up = isinstance(running.work.error, OutOfMoney)
        seconds = running.forecast.seconds_left() if running.forecast.is_announced else None
        return JobStatus(label, running.call.name.strip(), running.work.has_ended, is_held_up, seconds)

    def _close(self, job: Job, effect: ToolEffect) -> ToolEffect:
        del self._running[job.label]
        self._records[job.label] = job.model_copy(update={"is_open": False})
        return self._with_records(effect)

    def _with_records(self, effect: ToolEffect) -> ToolEffect:
        return replace(effect, changes={**effect.changes, "jobs": tuple(self._records.values())})
