"""Runs a study's lines side by side. Each has its own thread and connection, and they share the referees."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.author.command.author import CommandFailed
from harness.errors import BadInput, HarnessError, error_context
from harness.matches.executor import Executor
from harness.models.call_progress import CallProgress
from harness.models.model import Model
from harness.run.context import Run
from harness.run.limits import LimitReached
from harness.run.progress import Status, Watcher
from harness.workflow.plan import Plan
from harness.workflow.start import open_line, run_line
from harness.workflow.study.design import Design
from harness.workflow.study.store import LineEnding, StudyStore
from harness.workspace.folder import Workspace
from harness.workspace.records import Version

LINES_AT_ONCE = 8  # by default, rounded down to whole waves of arms
OUTSIDE_GRACE_SECONDS = 2


class StudyWatcher:
    """A watcher of a study that ignores everything.

    Override what you want to see. It is called from every line's thread.
    """

    def status(self, line: str, status: Status) -> None: ...

    def notice(self, line: str, text: str) -> None: ...

    def call(self, line: str, progress: CallProgress) -> None: ...

    def verdict(self, version: Version) -> None: ...

    def ending(self, line: str, ending: LineEnding) -> None: ...


@dataclass
class _LineWatcher(Watcher):
    """A watcher that passes one line's reports to the study's.

    A line reports often, which gives Ctrl-C a way into its thread.
    """

    line: str
    watcher: StudyWatcher
    halted: threading.Event
    ranked: Executor | None  # that queues by what its line has spent
    is_authored: bool

    def status(self, status: Status) -> None:
        if self.halted.is_set():
            raise KeyboardInterrupt
        if self.ranked:
            # An author in mid-conversation cannot wait: its provider's cache would lapse, and it would pay again.
            self.ranked.spent = 0 if self.is_authored and status.stage == "propose" else float(status.spent_usd)
        self.watcher.status(self.line, status)

    def notice(self, text: str) -> None:
        self.watcher.notice(self.line, text)

    def call(self, progress: CallProgress) -> None:
        self.watcher.call(self.line, progress)

    def verdict(self, version: Version) -> None:
        self.watcher.verdict(version)


def run_study(
    workspace: Workspace,
    design: Design,
    executor: Executor,
    watcher: StudyWatcher | None = None,
    parallel: int | None = None,
    author: Callable[[str], Model] | None = None,
) -> None:
    """Start or resume every line of a study. `author` gives a line's model, in place of the one that is named."""
    watcher, arms = watcher or StudyWatcher(), len(design.study.arms)
    plans = design.plans
    if author:
        plans = {line: _written_by(plan, author) for line, plan in plans.items()}
    else:
        check_authors(design)
    for plan in plans.values():
        plan.require_budget(workspace, executor.size)
    with _locked_and_saved(workspace, design):
        # All at once, so that every line starts from the same brain and meets the same rivals.
        runs = {line: _open(workspace, plan, executor) for line, plan in plans.items()}
        for arm in design.study.arms:
            _vet(runs[arm.lines[0]], plans[arm.lines[0]])
        waiting = deque(replace(plan, starter=None) for plan in plans.values())
        lines = _LinePool(workspace.root, waiting, executor, watcher, design.study.has_learners)
        lines.run(min(parallel or max(LINES_AT_ONCE // arms, 1) * arms, len(waiting)))


def check_authors(design: Design, needs_keys: bool = True) -> None:
    """Refuse a study that lacks a key or a price now, and not after its other arms have been paid for."""
    for arm in design.study.arms:
        author = design.plans[arm.lines[0]].author
        author.prices()
        if needs_keys:
            author.require_access()


def _written_by(plan: Plan, model_for: Callable[[str], Model]) -> Plan:
    return replace(plan, author=plan.author.replaced_by(model_for(plan.line.name))) if plan.author.is_live else plan


def _open(workspace: Workspace, plan: Plan, executor: Executor) -> Run:
    run = open_line(workspace, plan, executor, Watcher())
    with workspace.transaction():
        for rival in plan.matchup.rivals:
            workspace.store.pin_rival(plan.line.name, rival)
        StudyStore(workspace).end(plan.line.name, LineEnding(kind="unfinished"))
    return run


def _vet(run: Run, plan: Plan) -> None:
    """Vet an arm's goals before any line runs, so that one which is refused does not become an arm of failed lines."""
    with error_context(plan.request.brief), contextlib.suppress(LimitReached):  # the line will say so itself
        plan.vet_goals(run.billed_to("brief", 2))


@contextlib.contextmanager
def _locked_and_saved(workspace: Workspace, design: Design) -> Iterator[None]:
    study, study_store = design.study, StudyStore(workspace)
    with workspace.try_named_lock(f".study-{study.name}") as is_held:
        if not is_held or not study_store.studies().get(study.name, study).has_arms(study.arms):
            raise BadInput(f"Another command is running `{study.name}`. Wait, or choose a --name.")
        study_store.save(study)
        yield


@dataclass
class _LinePool:
    """The threads that run a study's waiting lines."""

    root: Path
    waiting: deque[Plan]
    executor: Executor
    watcher: StudyWatcher
    least_spent_first: bool
    halted: threading.Event = field(default_factory=threading.Event)
    breakdowns: list[Exception] = field(default_factory=list)
    running: dict[str, Plan] = field(default_factory=dict)

    def run(self, at_once: int) -> None:
        threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(at_once)]
        try:
            for thread in threads:
                thread.start()
            # Polled, since a join that Ctrl-C breaks can leave a live thread marked as ended.
            while any(thread.is_alive() for thread in threads) and not self.breakdowns:
                time.sleep(0.05)
        finally:
            self._halt()
        for error in self.breakdowns:
            raise error

    def _halt(self) -> None:
        """Stop every line, and wait for answers that have been paid for. An outside author's has not."""
        self.halted.set()
        grace, has_told = time.monotonic() + OUTSIDE_GRACE_SECONDS, False
        while running := list(self.running.values()):
            if time.monotonic() > grace:
                if not (paid := [plan for plan in running if not plan.author.is_outside]):
                    return
                if not has_told:
                    for plan in paid:
                        self.watcher.notice(plan.line.name, "Finishing a call. Ctrl-C again gives it up.")
                has_told = True
            time.sleep(0.05)

    def _serve(self) -> None:
        while not self.halted.is_set():
            try:
                plan = self.waiting.popleft()
            except IndexError:
                return
            self.running[name := plan.line.name] = plan
            try:
                with Workspace.open(self.root) as workspace:
                    StudyStore(workspace).end(name, ending := self._ending(workspace, plan))
                self.watcher.ending(name, ending)
            except KeyboardInterrupt:
                pass
            except Exception as error:  # noqa: BLE001 (raised again in the main thread)
                self.breakdowns.append(error)
            finally:
                del self.running[name]

    def _ending(self, workspace: Workspace, plan: Plan) -> LineEnding:
        """Run a line, and return how it ended.

        Its own failure is a result. A full disk or a bug is not, and stops the study.
        """
        name, executor = plan.line.name, self.executor.shared()
        ranked = executor if self.least_spent_first else None
        watcher = _LineWatcher(name, self.watcher, self.halted, ranked, plan.author.is_live)
        try:
            stopped = run_line(workspace, plan, executor, watcher)
        except CommandFailed as error:
            watcher.notice(str(error))
            return LineEnding(kind="failed", reason=error.summary)
        except HarnessError as error:
            return LineEnding(kind="failed", reason=str(error))
        return LineEnding(kind="stopped", reason=stopped) if stopped else LineEnding(kind="finished")
