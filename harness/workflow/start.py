"""Starts, continues or resumes a line: all that `harness run` and `harness train` do, as one call."""

from dataclasses import replace

from harness.errors import HarnessError
from harness.files import ReservedSpace
from harness.matches.executor import Executor
from harness.models.model import Model
from harness.run.context import Run
from harness.run.limits import LimitReached
from harness.run.progress import Watcher
from harness.workflow.brief_brains import try_brief_brains
from harness.workflow.graph import run_graph
from harness.workflow.plan import Plan, create_line
from harness.workflow.state import State
from harness.workspace import notebook
from harness.workspace.folder import Workspace


def run_line(
    workspace: Workspace,
    plan: Plan,
    executor: Executor,
    watcher: Watcher | None = None,
    model: Model | None = None,
    waits: bool = False,
) -> str | None:
    """Run a line for as long as its plan allows. Returns why it stopped before its last cycle, if it did.

    `model` replaces the one that is named. With `waits`, a line that pauses waits here for a person.
    """
    name = plan.line.name
    if model:
        plan = replace(plan, author=plan.author.replaced_by(model))
    with (
        workspace.lock_line(name),
        plan.author.open(workspace, name) as propose,
        workspace.reserved_space(name) as reserved_space,
    ):
        run = open_line(workspace, plan, executor, watcher or Watcher(), reserved_space)
        state = State(plan, run, propose, waits)
        try:
            run.show_bill()
            return run_graph(state)
        finally:
            state.league.stop()
            notebook.publish(workspace, name)


def open_line(
    workspace: Workspace, plan: Plan, executor: Executor, watcher: Watcher, reserved_space: ReservedSpace | None = None
) -> Run:
    """Try the brief's own brains, store the line if it is new, and start a run of it."""
    stored = workspace.store.lines().get(plan.line.name)
    run = Run.start(workspace, stored or plan.line, plan.limits, executor, watcher, reserved_space)
    try:
        try_brief_brains(run, plan)
        if stored or not plan.starter:
            return run
        line, starter = plan.author.first_version(run, plan.brief, plan.starter)
    except LimitReached as limit:
        raise HarnessError(f"The run could not start. {limit}") from limit
    create_line(workspace, line, plan.brief, starter)
    return replace(run, line=line)
