"""Runs a study's lines side by side. Each has its own thread and connection, and they share the referees."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.author.command.author import CommandFailed
from harness.author.outside import outside_author
from harness.author.tool_loop import ModelAuthor
from harness.errors import BadInput, HarnessError, error_context
from harness.matches.executor import Executor
from harness.models.call_progress import CallProgress
from harness.models.model import Model
from harness.models.naming import model_prices, open_model
from harness.run.context import LimitReached, Run
from harness.run.progress import Status, Watcher
from harness.workflow.learner_plan import require_budget
from harness.workflow.plan import Plan
from harness.workflow.start import open_line, run_line
from harness.workflow.study.design import Design
from harness.workflow.study.store import LineEnding, StudyStore
from harness.workspace.folder import Workspace
from harness.workspace.records import Version

LINES_AT_ONCE = 8  # by default, rounded down to whole waves of arms
OUTSIDE_GRACE_SECONDS = 2


class StudyWatcher:
    """Ignores everything. Override what you want to see. It is called from every line's thread."""

    def status(self, line: str, status: Status) -> None: ...

    def notice(self, line: str, text: str) -> None: ...

    def call(self, line: str, progress: CallProgress) -> None: ...

    def verdict(self, version: Version) -> None: ...

    def ending(self, line: str, ending: LineEnding) -> None: ...


@dataclass
class _LineWatcher(Watcher):
    """A line reports often, which gives Ctrl-C a way into its thread."""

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
    """Starts or resumes every line. `author` gives a line's model, in place of the one that is named."""
    watcher, arms = watcher or StudyWatcher(), len(design.study.arms)
    models = {} if author else check_models(workspace, design)
    for plan in design.plans.values():
        require_budget(workspace, plan, executor.size)
    with _holding(workspace, design):
        # All at once, so that every line starts from the same brain and meets the same rivals.
        runs = {}
        for plan in design.plans.values():
            runs[plan.line.name] = open_line(workspace, plan, executor, Watcher())
            with workspace.transaction():
                for rival in plan.matchup.rivals:
                    workspace.store.pin_rival(plan.line.name, rival)
                StudyStore(workspace).end(plan.line.name, LineEnding(kind="unfinished"))
        for arm in design.study.arms:
            if model := models.get(str(arm.model)):
                _vet(runs[arm.lines[0]], design.plans[arm.lines[0]], model)
        waiting = deque(replace(plan, starter=None) for plan in design.plans.values())
        outside = {
            line
            for line, plan in design.plans.items()
            if not author and outside_author(workspace, plan.request.model, plan.request.price)
        }
        lines = _Lines(workspace.root, waiting, executor, watcher, author, design.study.has_learners, outside)
        lines.run(min(parallel or max(LINES_AT_ONCE // arms, 1) * arms, len(waiting)))


def check_models(workspace: Workspace, design: Design, needs_keys: bool = True) -> dict[str, Model]:
    """A missing key, price or program stops the study here, and not one arm after the others have been paid for."""
    opened = {}
    authored = (plan.request for plan in design.plans.values() if not plan.line.training)
    for request in {each.model: each for each in authored}.values():
        if outside_author(workspace, request.model, request.price):
            continue
        if request.model and needs_keys:
            opened[request.model] = open_model(request.model, workspace.settings, request.base_url, request.price)
        elif request.model:
            model_prices(request.model, workspace.settings, request.price)
    return opened


def _vet(run: Run, plan: Plan, model: Model) -> None:
    """So that a goal which the model refuses does not become an arm of failed lines."""
    for brief in (plan.brief, plan.other_brief):
        if brief and brief.guardrails.no_recipe:
            with error_context(plan.request.brief), contextlib.suppress(LimitReached):  # the line will say so itself
                ModelAuthor(model).vet(run, brief.goal, 2)


@contextlib.contextmanager
def _holding(workspace: Workspace, design: Design) -> Iterator[None]:
    study, register = design.study, StudyStore(workspace)
    with workspace.try_named_lock(f".study-{study.name}") as is_held:
        if not is_held or not register.studies().get(study.name, study).has_arms(study.arms):
            raise BadInput(f"Another command is running `{study.name}`. Wait, or choose a --name.")
        register.save(study)
        yield


@dataclass
class _Lines:
    root: Path
    waiting: deque[Plan]
    executor: Executor
    watcher: StudyWatcher
    author: Callable[[str], Model] | None
    least_spent_first: bool
    outside: set[str]  # the lines that have an outside author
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
        """An answer that is on its way has been paid for, so it is waited for. An outside author's has not."""
        self.halted.set()
        grace, has_told = time.monotonic() + OUTSIDE_GRACE_SECONDS, False
        while running := list(self.running.values()):
            if time.monotonic() > grace:
                if not (paid := [plan for plan in running if plan.line.name not in self.outside]):
                    return
                for plan in () if has_told else paid:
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
        """A line's own failure is a result. A full disk or a bug is not, and stops the study."""
        name, executor = plan.line.name, self.executor.shared()
        ranked = executor if self.least_spent_first else None
        watcher = _LineWatcher(name, self.watcher, self.halted, ranked, not plan.line.training)
        model = self.author(name) if self.author and not plan.line.training else None
        try:
            stopped = run_line(workspace, plan, executor, watcher, model)
        except CommandFailed as error:
            watcher.notice(str(error))
            return LineEnding(kind="failed", reason=error.summary)
        except HarnessError as error:
            return LineEnding(kind="failed", reason=str(error))
        return LineEnding(kind="stopped", reason=stopped) if stopped else LineEnding(kind="finished")
