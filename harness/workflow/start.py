"""Starts, continues or resumes a line: all that `harness run` and `harness train` do, as one call."""

import contextlib
from dataclasses import replace

from harness.author.command.author import CommandAuthor
from harness.author.outside import outside_author
from harness.author.relay.mailbox import Mailbox, Relay
from harness.author.replay import ReplayAuthor
from harness.author.tool_loop import ModelAuthor
from harness.errors import HarnessError
from harness.matches.executor import Executor
from harness.models.model import Model
from harness.models.naming import RELAY_LIMITS, open_model
from harness.models.token_estimates import LIKELY_IMAGE_TOKENS
from harness.run.context import LimitReached, Run
from harness.run.progress import Watcher
from harness.training.trainer import LearnerAuthor
from harness.workflow.brief_edits import BriefFollower, adopt
from harness.workflow.graph import run_graph
from harness.workflow.learner_start import start_learner
from harness.workflow.newcomers import try_newcomers
from harness.workflow.next_brief import Paused
from harness.workflow.plan import Plan, create_line
from harness.workflow.stages import Author
from harness.workspace import notebook
from harness.workspace.folder import Workspace
from harness.workspace.records import MCP


def run_line(
    workspace: Workspace,
    plan: Plan,
    executor: Executor,
    watcher: Watcher | None = None,
    model: Model | None = None,
    waits: bool = False,
) -> str | None:
    """Returns why the run stopped before its last cycle, if it did.

    `model` replaces the one that is named. With `waits`, a line that pauses waits here for a person.
    """
    name = plan.line.name
    with contextlib.ExitStack() as stack:
        stack.enter_context(workspace.lock_line(name))
        author: Author
        if plan.recording:
            author = ReplayAuthor(plan.recording, plan.keeps_verdicts)
        elif plan.line.training:
            author = LearnerAuthor(str(plan.request.model), plan.steps, stack)
        else:
            author = ModelAuthor(model) if model else _named_author(workspace, plan, stack)
        run = open_line(workspace, plan, executor, watcher or Watcher())
        editor = BriefFollower(run, author, plan.request, plan.file) if plan.file else None
        run.follow_edits = editor.follow if editor else run.follow_edits
        stack.callback(notebook.publish, workspace, name)
        run.reserved_space = stack.enter_context(workspace.reserved_space(name))
        run.show_bill()
        return _carry_on(run, author, editor if waits else None)


def open_line(workspace: Workspace, plan: Plan, executor: Executor, watcher: Watcher) -> Run:
    """Tries the brief's own brains, and stores the line if it is new."""
    line = workspace.store.lines().get(plan.line.name, plan.line)
    run = Run(workspace, line, plan.brief, plan.budget_usd, plan.cycles, executor, watcher, in_study=plan.in_study)
    adopt(run, plan)
    try:
        try_newcomers(run, plan)
        if plan.line.training and plan.line.name not in workspace.store.lines():
            plan = start_learner(run, plan)
            run.line = plan.line
    except LimitReached as limit:
        raise HarnessError(f"The run could not start. {limit}") from limit
    create_line(workspace, plan)
    return run


def _carry_on(run: Run, author: Author, editor: BriefFollower | None) -> str | None:
    while True:
        try:
            run_graph(run, author)
        except Paused as pause:
            if not editor:
                return f"{pause}, and run it again."
            notebook.publish(run.workspace, run.line.name)
            run.watcher.notice(f"{pause}. Waiting here; Ctrl-C loses nothing.")
            run.show(activity="waiting for a person")
            editor.wait_for_a_word()
        except LimitReached as limit:
            return str(limit)
        else:
            return None


def _named_author(workspace: Workspace, plan: Plan, stack: contextlib.ExitStack) -> Author:
    request = plan.request
    if not (outside := outside_author(workspace, request.model, request.price)):
        return ModelAuthor(open_model(str(request.model), workspace.settings, request.base_url, request.price))
    mailbox = Mailbox(workspace, plan.line.name)
    if outside.command:
        stack.enter_context(mailbox.reserved())
        return stack.enter_context(CommandAuthor(outside.command, mailbox, outside.prices))
    stack.enter_context(mailbox.attended())
    limits = replace(RELAY_LIMITS, image_tokens=LIKELY_IMAGE_TOKENS if outside.name == MCP else 0)
    return ModelAuthor(Relay(mailbox, outside.prices, outside.name, limits), mailbox.is_cancelled)
