"""Works out what a learner's line would be, and refuses bad input, before anything is stored or paid for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

from harness.arenas.registry import arena_reference, game_of, load_arena
from harness.errors import BadInput, error_context
from harness.training import sources
from harness.training.methods import METHODS, parse, require_packages, spelled
from harness.training.schedule import least_budget
from harness.validation import validated
from harness.workflow.plan import Plan, Request, plan_line
from harness.workspace.brief import UNCAPPED, Brief
from harness.workspace.folder import Workspace
from harness.workspace.players import find_role
from harness.workspace.records import Training

GATE_SEEDS = 32  # at most. A learner loses nothing by a verdict that is left open, since it trains on regardless
NO_TIME_LIMIT = 1e9


@dataclass(frozen=True)
class TrainingRequest:
    """The budget and the cycles are totals for the line."""

    method: str  # as in "ppo", or "ppo:reward=goals"
    budget_usd: Decimal
    options: Mapping[str, str] = field(default_factory=dict)
    arena: str | None = None
    role: str | None = None
    line: str | None = None
    rivals: str | None = None  # with commas between them
    cycles: int | None = None
    steps: int | None = None
    minutes: float | None = None
    seed: int | None = None


def plan_training(workspace: Workspace, request: TrainingRequest) -> Plan:
    method, options = parse(request.method, request.options)
    spelling, lines = spelled(method, options), workspace.store.lines()
    known = lines.get(request.line or "")
    arena = arena_reference(request.arena or (known.arena if known and known.training else METHODS[method].game))
    role = request.role or (known.role if known and known.training else None)
    brief = learners_brief(method, arena, role, request.rivals)
    name = request.line if request.line is not None else _usual_name(spelling, brief)
    if request.rivals is None and name in lines and lines[name].training:
        brief = learners_brief(method, arena, role, workspace.store.versions(name)[-1].brief.rivals)
    terms = Request(Path(method), spelling, name, request.budget_usd, request.cycles, request.seed)
    return replace(plan_learner(workspace, replace(terms, minutes=request.minutes), brief), steps=request.steps)


def learners_brief(
    method: str,
    arena: str,
    role: str | None,
    rivals: str | Sequence[str] | None,
    yardsticks: Sequence[str] | None = None,
) -> Brief:
    if game_of(arena) != METHODS[method].game:
        suited = ", ".join(name for name, each in METHODS.items() if each.game == game_of(arena)) or "no learner"
        raise BadInput(f"`{method}` learns {METHODS[method].game}. For {load_arena(arena).name} there is {suited}.")
    seat = find_role(arena, role)
    keys = {"arena": arena, "role": seat.name, "rivals": rivals, "yardsticks": yardsticks, "goal": METHODS[method].goal}
    brief = validated(Brief, keys | {"cycles": UNCAPPED, "max_minutes": NO_TIME_LIMIT}, "--rivals")
    # Only a coach's recruits may look ahead: the sandbox keeps the simulator out of every other learner's brain.
    rules = brief.guardrails.model_copy(update={"lookahead": "full" if method == "coach" else "none"})
    games = 2 * GATE_SEEDS * (len(brief.rivals or seat.rivals) + 1)
    return brief.model_copy(update={"guardrails": rules, "max_gate_games": games})


def plan_learner(workspace: Workspace, request: Request, brief: Brief, like: str = "") -> Plan:
    """`request.model` spells the learner. If the line `like` exists, a new one has the same teacher or squad."""
    method, options = parse(str(request.model))
    require_packages(method)
    if not (workspace.book.cpu_usd(1) or request.cycles or request.minutes):
        raise BadInput("harness.toml makes CPU free, so the budget would never end this. Give --cycles or --minutes.")
    training = Training(method=method, options=options)
    plan = plan_line(
        workspace, request, brief.model_copy(update={"budget_usd": request.budget_usd}), None, None, training
    )
    if plan.starter is None:
        return plan
    if (first := workspace.store.lines().get(like)) and first.training:
        entered, pinned = workspace.store.entered, first.training
        teacher = entered(pinned.teacher) if pinned.teacher else None
        return replace(plan, teacher=teacher, squad=tuple(map(entered, pinned.squad)))
    with error_context(f"`{METHODS[method].names}`"):
        named = options.get(METHODS[method].names or "")
        teacher = sources.find_teacher(named, plan.matchup, workspace) if method == "ppo" and named else None
        squad = sources.find_squad(named, plan.matchup, workspace) if method == "coach" else []
    return replace(plan, teacher=teacher, squad=tuple(squad))


def require_budget(workspace: Workspace, plan: Plan, workers: int) -> None:
    if plan.line.training and plan.starter and plan.budget_usd < (least := least_budget(workspace.book, workers)):
        raise BadInput(
            f"A learner needs a budget of ${least + Decimal('0.00005'):.4f} or more with --workers {workers}, to train "
            "for a moment and be judged. Raise --budget."
        )


def _usual_name(spelling: str, brief: Brief) -> str:
    """Such as `ppo`, `ppo-goals`, `ppo-planner` or `tabular-guard`."""
    method, *options = spelling.split(":")
    role = [str(brief.role)] * load_arena(brief.arena).is_mixed
    words = [
        method,
        *brief.arena.split(":")[1:],
        *role,
        *(each.partition("=")[2].removesuffix(".py") for each in options),
    ]
    return re.sub(r"[^a-z0-9_]+", "-", "-".join(words).lower())[:60].strip("-")
