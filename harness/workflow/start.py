"""Starts, continues or resumes a line: all that `harness run` does, as one call."""

import contextlib
from dataclasses import replace

from harness import notebook
from harness.arenas import house_brains
from harness.author.live import LiveAuthor
from harness.author.recorded import RecordedAuthor
from harness.errors import BadInput, HarnessError
from harness.guardrails import trial_match
from harness.matches.executor import Executor
from harness.models.model import Model
from harness.models.naming import open_model, relay_prices
from harness.models.relay import Mailbox, Relay
from harness.prompts import say
from harness.workflow.graph import run_graph
from harness.workflow.plan import Plan, found_line
from harness.workflow.progress import Watcher
from harness.workflow.run import LimitReached, Run
from harness.workflow.stages import Author
from harness.workspace.folder import Workspace
from harness.workspace.records import Version


def run_line(
    workspace: Workspace, plan: Plan, executor: Executor, watcher: Watcher | None = None, model: Model | None = None
) -> str | None:
    """Returns why the run stopped before its last cycle, if it did. `model` replaces the one that is named."""
    name = plan.line.name
    with contextlib.ExitStack() as stack:
        stack.enter_context(workspace.holding(name))
        author: Author
        if plan.recording:
            author = RecordedAuthor(plan.recording)
        else:
            author = LiveAuthor(model or _named_model(workspace, plan, stack))
        line = workspace.store.lines().get(name, plan.line)
        run = Run(workspace, line, plan.brief, plan.budget_usd, plan.cycles, executor, watcher or Watcher())
        _try_starter(run, plan)
        found_line(workspace, plan)
        stack.callback(notebook.publish, workspace, name)
        run.spare_room = stack.enter_context(workspace.spare_room(name))
        run.show_bill()
        try:
            run_graph(run, author)
        except LimitReached as limit:
            return str(limit)
    return None


def _try_starter(run: Run, plan: Plan) -> None:
    """Refuses a starting brain that cannot play under the brief, before its line is founded."""
    if not plan.starter or plan.starter.brain in house_brains(plan.cast.reference).values():
        return
    player = replace(plan.starter, grants=plan.brief.guardrails.grants)
    first = Version(line=plan.line.name, number=1, brief=plan.brief)
    try:
        [trial] = run.play(first, "a trial of the starting brain", [trial_match(player, plan.cast)])
    except LimitReached as limit:
        raise HarnessError(f"The line could not start. {limit}") from limit
    if trial.fault:
        raise BadInput(f"`start_from`: `{player.name}` cannot play. {say('forfeit', fault=trial.fault)}")


def _named_model(workspace: Workspace, plan: Plan, stack: contextlib.ExitStack) -> Model:
    request = plan.request
    if request.model != "relay":
        return open_model(str(request.model), workspace.settings, request.base_url, request.price)
    prices = relay_prices(workspace.settings, request.price)
    return Relay(stack.enter_context(Mailbox(workspace, plan.line.name).attended()), prices)
