"""Works out what a learner's line would be, and refuses bad input, before anything is stored or paid for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.arenas.registry import arena_reference, game_of, load_arena
from harness.errors import BadInput, error_context
from harness.run.limits import LimitOverrides
from harness.training import sources
from harness.training.author import LearnerAuthor
from harness.training.methods import METHODS, parse, require_packages, spelled
from harness.validation import validated
from harness.workflow.plan import Plan, Request, plan_line
from harness.workspace.brief import UNCAPPED, Brief
from harness.workspace.folder import Workspace
from harness.workspace.players import find_role
from harness.workspace.records import Training

GATE_SEEDS = 32  # at most. A learner loses nothing by a verdict that is left open, since it trains on regardless
NO_TIME_LIMIT = 1e9


@dataclass(frozen=True)
class TrainingRequest(LimitOverrides):
    """What the user asks of `harness train`. It must have a budget."""

    method: str  # as in "ppo", or "ppo:reward=goals"
    options: Mapping[str, str] = field(default_factory=dict)
    arena: str | None = None
    role: str | None = None
    line: str | None = None
    rivals: str | None = None  # with commas between them
    steps: int | None = None
    seed: int | None = None


def plan_training(workspace: Workspace, request: TrainingRequest) -> Plan:
    """Plan the line that `harness train` asks for. One that exists keeps its arena, role and rivals by default."""
    method, options = parse(request.method, request.options)
    spelling, lines = spelled(method, options), workspace.store.lines()
    known = lines.get(request.line or "")
    arena = arena_reference(request.arena or (known.arena if known and known.training else METHODS[method].game))
    role = request.role or (known.role if known and known.training else None)
    brief = learners_brief(method, arena, role, request.rivals)
    name = request.line if request.line is not None else _usual_name(spelling, brief)
    if request.rivals is None and name in lines and lines[name].training:
        brief = learners_brief(method, arena, role, workspace.store.versions(name)[-1].brief.rivals)
    line_request = Request(
        brief=Path(method),
        model=spelling,
        line=name,
        seed=request.seed,
        budget_usd=request.budget_usd,
        cycles=request.cycles,
        minutes=request.minutes,
    )
    return plan_learner(workspace, line_request, brief, steps=request.steps)


def learners_brief(
    method: str,
    arena: str,
    role: str | None,
    rivals: str | Sequence[str] | None,
    yardsticks: Sequence[str] | None = None,
) -> Brief:
    """The brief that a learner's line runs under, since it has no file."""
    if game_of(arena) != METHODS[method].game:
        suited = ", ".join(name for name, each in METHODS.items() if each.game == game_of(arena)) or "no learner"
        raise BadInput(f"`{method}` learns {METHODS[method].game}. For {load_arena(arena).name} there is {suited}.")
    seat = find_role(arena, role)
    keys = {"arena": arena, "role": seat.name, "rivals": rivals, "yardsticks": yardsticks, "goal": METHODS[method].goal}
    brief = validated(Brief, keys | {"cycles": UNCAPPED, "max_minutes": NO_TIME_LIMIT}, "--rivals")
    # Only a coach's players may look ahead: the sandbox keeps the simulator out of every other learner's brain.
    guardrails = brief.guardrails.model_copy(update={"lookahead": "full" if method == "coach" else "none"})
    games = 2 * GATE_SEEDS * (len(brief.rivals or seat.rivals) + 1)
    return brief.model_copy(update={"guardrails": guardrails, "max_gate_games": games})


def plan_learner(
    workspace: Workspace, request: Request, brief: Brief, like: str = "", steps: int | None = None
) -> Plan:
    """Plan the line of the learner that `request.model` spells.

    If the line `like` exists, a new one has the same teacher or squad.
    """
    method, options = parse(str(request.model))
    require_packages(method)
    if request.budget_usd is None:
        raise BadInput("A learner trains until its budget is spent, so give it one.")
    if not (workspace.book.cpu_usd(1) or request.cycles or request.minutes):
        raise BadInput("harness.toml makes CPU free, so the budget would never end this. Give --cycles or --minutes.")
    author = LearnerAuthor(Training(method=method, options=options), steps)
    plan = plan_line(workspace, request, author, brief.model_copy(update={"budget_usd": request.budget_usd}))
    if plan.starter is None:
        return plan
    if (first := workspace.store.lines().get(like)) and (pinned := first.training):
        teacher = workspace.store.entered(pinned.teacher) if pinned.teacher else None
        squad = [workspace.store.entered(each) for each in pinned.squad]
    else:
        with error_context(f"`{METHODS[method].names}`"):
            named = options.get(METHODS[method].names or "")
            teacher = sources.find_teacher(named, plan.matchup, workspace) if method == "ppo" and named else None
            squad = sources.find_squad(named, plan.matchup, workspace) if method == "coach" else []
    return replace(plan, author=replace(author, teacher=teacher, squad=tuple(squad)))


def _usual_name(spelling: str, brief: Brief) -> str:
    """The default name of a learner's line, such as `ppo`, `ppo-goals`, `ppo-planner` or `tabular-guard`."""
    method, *options = spelling.split(":")
    words = [method, *brief.arena.split(":")[1:]]
    if load_arena(brief.arena).is_mixed:
        words.append(str(brief.role))
    words += [each.partition("=")[2].removesuffix(".py") for each in options]
    return re.sub(r"[^a-z0-9_]+", "-", "-".join(words).lower())[:60].strip("-")
