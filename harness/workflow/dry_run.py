"""A dry run: the prompt that the next cycle would open with, and the most that the run can cost."""

import math
from dataclasses import dataclass
from decimal import Decimal

from harness.author.outside import outside_author
from harness.author.relay.text import opening_text
from harness.errors import HarnessError
from harness.matches.executor import Executor
from harness.models.naming import model_prices
from harness.models.token_estimates import count_tokens
from harness.run.context import LimitReached, Run
from harness.run.progress import Watcher
from harness.workflow import stages
from harness.workflow.plan import Plan, create_line
from harness.workspace.folder import Workspace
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
    """Runs the brief and measure stages on a copy in memory. No model is called and nothing is kept."""
    model, price, settings = plan.request.model, plan.request.price, workspace.settings
    prices = None
    if model and not plan.recording:
        outside = outside_author(workspace, model, price)
        prices = outside.prices if outside else model_prices(model, settings, price)
    spent = workspace.book.spent_usd(plan.line.name)
    with workspace.copy_in_memory() as copy:
        create_line(copy, plan)
        cycles = max(plan.cycles, len(copy.store.versions(plan.line.name)))
        run = Run(copy, plan.line, plan.brief, spent + 1, cycles, executor, Watcher(), started=math.inf)
        run.other_brief = plan.other_brief
        try:
            version = run.enter_stage("measure", stages.brief(None, run) or 0)
        except LimitReached as limit:
            raise HarnessError(f"There is no next prompt. {limit}") from limit
        stages.measure(run, version)
        opening = copy.store.opening(version)
    prompt = opening_text(opening.system, opening.tools, opening.report)
    tokens = count_tokens(prompt)
    cost = prices.rates(tokens).cost(Usage(input=tokens)) if prices else None
    return DryRun(plan.line.name, prompt, tokens, cost, spent, max(plan.budget_usd - spent, Decimal(0)))
