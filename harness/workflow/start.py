"""Starts, continues or resumes a line: all that `harness run` does, as one call."""

import contextlib
from dataclasses import replace
from functools import partial

from harness import notebook
from harness.arenas import house_brains
from harness.author.live import LiveAuthor
from harness.author.recorded import RecordedAuthor
from harness.errors import BadInput, HarnessError
from harness.guardrails import trial_match
from harness.held_out import find_twin, yardsticks_in_seat
from harness.matches.executor import Executor
from harness.models.estimate import LIKELY_IMAGE_TOKENS
from harness.models.model import Model
from harness.models.naming import RELAY_LIMITS, open_model, relay_prices
from harness.models.relay import Mailbox, Relay
from harness.prompts import say
from harness.workflow.graph import run_graph
from harness.workflow.plan import Plan, found_line
from harness.workflow.progress import Watcher
from harness.workflow.run import LimitReached, Run
from harness.workflow.stages import Author
from harness.workspace.folder import Workspace
from harness.workspace.records import OUTSIDE_AUTHORS, Version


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
            author = LiveAuthor(model) if model else _named_author(workspace, plan, stack)
        line = workspace.store.lines().get(name, plan.line)
        run = Run(workspace, line, plan.brief, plan.budget_usd, plan.cycles, executor, watcher or Watcher())
        run.minutes = plan.minutes
        try:
            _try_newcomers(run, plan)
        except LimitReached as limit:
            raise HarnessError(f"The run could not start. {limit}") from limit
        found_line(workspace, plan)
        stack.callback(notebook.publish, workspace, name)
        run.spare_room = stack.enter_context(workspace.spare_room(name))
        run.show_bill()
        try:
            run_graph(run, author)
        except LimitReached as limit:
            return str(limit)
    return None


def _try_newcomers(run: Run, plan: Plan) -> None:
    """Refuses a starting brain that cannot play, and a yardstick in disguise, before any author meets them."""
    cast, store = plan.cast, run.workspace.store
    known = [
        *house_brains(cast.reference).values(),
        *(each.brain for each in store.pinned_rivals(run.line.name).values()),
    ]
    version = Version(line=plan.line.name, number=max(len(store.versions(plan.line.name)), 1), brief=plan.brief)
    newcomers = [("rivals", each, cast.arena.opposite(cast.role)) for each in cast.rivals if each.brain not in known]
    play = partial(run.play, version, "a trial of the brief's own brains")
    if plan.starter and plan.starter.brain not in known:
        starter = replace(plan.starter, grants=plan.brief.guardrails.grants)
        [trial] = play([trial_match(starter, cast.reference, cast.role)])
        if trial.fault:
            raise BadInput(f"`start_from`: `{starter.name}` cannot play. {say('forfeit', fault=trial.fault)}")
        newcomers.append(("start_from", starter, cast.role))
    for key, player, role in newcomers:
        if twin := find_twin(
            player, yardsticks_in_seat(cast.reference, role, store).values(), cast.reference, role, play
        ):
            raise BadInput(f"`{key}`: `{player.name}` plays exactly like the yardstick `{twin.name}`. Remove it.")


def _named_author(workspace: Workspace, plan: Plan, stack: contextlib.ExitStack) -> Author:
    request = plan.request
    if request.model not in OUTSIDE_AUTHORS:
        return LiveAuthor(open_model(str(request.model), workspace.settings, request.base_url, request.price))
    prices = relay_prices(workspace.settings, request.price)
    mailbox = stack.enter_context(Mailbox(workspace, plan.line.name).attended())
    limits = replace(RELAY_LIMITS, image_tokens=LIKELY_IMAGE_TOKENS * (request.model == "mcp"))
    return LiveAuthor(Relay(mailbox, prices, request.model, limits), mailbox.is_cancelled)
