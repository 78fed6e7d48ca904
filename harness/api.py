"""The calls that `import harness` offers to a script. Each does what a command does, and returns its report.

They print nothing. Bad input raises `harness.errors.BadInput`, and any other failure `HarnessError`.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from harness.errors import BadInput
from harness.evaluation.league.runner import LeagueRunner
from harness.history import LineHistory, read_history
from harness.matches.executor import Executor
from harness.reports.bill import Bill, read_bill
from harness.reports.match import MatchReport, play_pairing
from harness.reports.run import RunReport, read_run_report
from harness.reports.study import StudyReport, score_study
from harness.workflow import start
from harness.workflow.plan import Request, make_plan
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.groups import Groups
from harness.workflow.study.runner import check_authors, run_study
from harness.workspace.folder import Workspace
from harness.workspace.players import find_pairing


def run_line(
    brief: str | Path,
    *,
    model: str | None = None,
    line: str | None = None,
    budget_usd: float | Decimal | None = None,
    cycles: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    base_url: str | None = None,
    price: str | None = None,
    workers: int | None = None,
    workspace: str | Path = ".",
) -> RunReport:
    """Start, continue or resume a line, as `harness run` does. With no model, a shipped brief is replayed."""
    _require_positive(budget_usd=budget_usd, cycles=cycles, minutes=minutes, workers=workers)
    request = Request(
        Path(brief),
        model=model,
        line=line,
        seed=seed,
        base_url=base_url,
        price=price,
        budget_usd=_exact(budget_usd),
        cycles=cycles,
        minutes=minutes,
    )
    with Workspace.open(Path(workspace), create=False) as existing:
        plan = make_plan(existing, request)
    with Executor(workers) as executor, Workspace.open(Path(workspace)) as opened:
        stopped = start.run_line(opened, plan, executor)
        return read_run_report(opened, plan.line.name, stopped)


def play_match(
    a: str | Path,
    b: str | Path,
    *,
    games: int | None = None,
    ticks: int | None = None,
    seed: int = 0,
    arena: str | Path | None = None,
    role: str | None = None,
    rules: Mapping[str, float] | None = None,
    workers: int | None = None,
    workspace: str | Path = ".",
) -> MatchReport:
    """Play brain `a` against brain `b`, as `harness play` does. Each is a league name, a line, a version or a file."""
    _require_positive(games=games, ticks=ticks, workers=workers)
    pairing = find_pairing(str(a), str(b), str(arena) if arena else None, role, Path(workspace))
    changes = [f"{name}={value}" for name, value in (rules or {}).items()]
    with Executor(workers) as executor:
        return play_pairing(pairing, executor, games=games, ticks=ticks, seed=seed, rules=changes)


def compare_briefs(
    *briefs: str | Path,
    vary: Sequence[str] = (),
    repeats: int | None = None,
    model: str | None = None,
    budget_usd: float | Decimal | None = None,
    cycles: int | None = None,
    minutes: float | None = None,
    name: str | None = None,
    seed: int | None = None,
    base_url: str | None = None,
    price: str | None = None,
    games: int | None = None,
    workers: int | None = None,
    workspace: str | Path = ".",
) -> StudyReport:
    """Run or resume independent lines under each brief and score them, as `harness compare` does."""
    _require_positive(
        repeats=repeats, budget_usd=budget_usd, cycles=cycles, minutes=minutes, games=games, workers=workers
    )
    if games and games % 2:
        raise BadInput("`games` must be even, so that sides alternate.")
    request = StudyRequest(
        [Path(brief) for brief in briefs],
        vary=vary,
        model=model,
        repeats=repeats,
        seed=seed,
        name=name,
        base_url=base_url,
        price=price,
        budget_usd=_exact(budget_usd),
        cycles=cycles,
        minutes=minutes,
    )
    with Workspace.open(Path(workspace), create=False) as existing:
        design = design_study(existing, request)
    check_authors(design)
    with Executor(workers) as executor, Workspace.open(Path(workspace)) as opened:
        run_study(opened, design, executor)
        return score_study(LeagueRunner(opened, executor), Groups.of(design.study), games)


def line_history(line: str, *, workspace: str | Path = ".") -> LineHistory:
    """A line's versions, with their verdicts, held-out scores and lineage costs."""
    with Workspace.open(Path(workspace), create=False) as opened:
        return read_history(opened, line)


def line_bill(line: str, *, by: str = "version", workspace: str | Path = ".") -> Bill:
    """What a line has spent, as in `harness ledger show`. `by` is line, version, stage, model or kind."""
    with Workspace.open(Path(workspace), create=False) as opened:
        return read_bill(opened, by, line)


def _require_positive(**numbers: float | Decimal | None) -> None:
    for name, number in numbers.items():
        if number is not None and not 0 < float(number) < float("inf"):
            raise BadInput(f"`{name}` must be a number above 0, and is {number}.")


def _exact(usd: float | Decimal | None) -> Decimal | None:
    return None if usd is None else Decimal(str(usd))
