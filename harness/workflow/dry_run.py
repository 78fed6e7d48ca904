"""A dry run: the prompt that the next cycle would open with, and the most that the run can cost."""

from dataclasses import dataclass, replace
from decimal import Decimal

from harness.author.live import UnnamedAuthor
from harness.author.relay.text import opening_text
from harness.errors import HarnessError
from harness.matches.executor import Executor
from harness.models.token_estimates import count_tokens
from harness.run.context import Run
from harness.run.progress import Watcher
from harness.workflow.graph import run_graph
from harness.workflow.learner_plan import NO_TIME_LIMIT
from harness.workflow.plan import Plan, create_line
from harness.workflow.state import State
from harness.workspace.folder import Workspace
from harness.workspace.records import Opening
from ledger.usage import Usage


@dataclass(frozen=True)
class DryRun:
    line: str
    prompt: str
    prompt_tokens: int  # estimated
    prompt_usd: Decimal | None  # at the named model's uncached rate
    spent_usd: Decimal
    most_usd: Decimal


def preview(workspace: Workspace, plan: Plan, executor: Executor) -> DryRun:
    """Run the brief and measure stages on a copy in memory. No model is called and nothing is kept."""
    prices, line = plan.author.prices(), plan.line.name
    spent = workspace.book.spent_usd(line)
    with workspace.copy_in_memory() as copy:
        if plan.starter:
            create_line(copy, plan.line, plan.brief, plan.starter)
        opening = _next_opening(copy, plan, executor)
    prompt = opening_text(opening.system, opening.tools, opening.report)
    tokens = count_tokens(prompt)
    cost = prices.rates(tokens).cost(Usage(input=tokens)) if prices else None
    return DryRun(line, prompt, tokens, cost, spent, max(plan.limits.budget_usd - spent, Decimal(0)))


def _next_opening(copy: Workspace, plan: Plan, executor: Executor) -> Opening:
    """Run the line up to its next propose stage, with no model, and with room for one more cycle."""
    latest = copy.store.versions(plan.line.name)[-1]
    request = replace(
        plan.request,
        budget_usd=copy.book.spent_usd(plan.line.name) + 1,
        cycles=max(plan.limits.cycles, latest.cycle + 1),
        minutes=NO_TIME_LIMIT,
    )
    plan = replace(plan, request=request, author=UnnamedAuthor(), file=None)
    run = Run.start(copy, plan.line, plan.limits, executor, Watcher())
    if stopped := run_graph(State(plan, run), until="propose"):
        raise HarnessError(f"There is no next prompt. {stopped}")
    return copy.store.opening(copy.store.versions(plan.line.name)[-1])
