"""What every kind of author must do, whoever or whatever writes its versions."""

import sys
from decimal import Decimal
from pathlib import Path

import psutil
import pytest

from harness.workflow.learner_plan import TrainingRequest, plan_training
from harness.workflow.plan import Request, make_plan

MODELS = {"api": "anthropic:claude-sonnet-5-6", "relay": "relay", "mcp": "mcp", "command": f"command:{sys.executable}"}


@pytest.fixture(params=[*MODELS, "recording", "learner"])
def plan(request, workspace, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    if request.param == "learner":
        return plan_training(workspace, TrainingRequest("tabular", role="guard", budget_usd=Decimal(1), cycles=1))
    return make_plan(workspace, Request(Path("briefs/passrush.md"), MODELS.get(request.param), cycles=1))


def test_an_author_answers_for_its_own_line(plan):
    author, line = plan.author, plan.line
    assert author.line_name(line.name, {line.name: line}) == line.name and author.mark(line) == line
    assert f"`{line.name}`" in author.introduction(line.name, plan.limits) and author.conclusion(False)
    assert plan.limits.cycles == 1 and sys.executable not in author.name
    assert author.is_live == (line.why_no_author is None) == (author.prices() is not None)
    assert author.takes_a_challenge(1, is_due=True) == author.is_live


def test_opening_an_author_spends_nothing_and_leaves_no_process(plan, workspace):
    before = psutil.Process().children()
    with plan.author.open(workspace, plan.line.name) as propose:
        assert callable(propose)
    assert psutil.Process().children() == before and not workspace.book.totals().total_usd
