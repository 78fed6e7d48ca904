"""Works out what a study would do and cost, and refuses an unfair one, before anything is stored or paid for."""

import itertools
import re
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from checks.arms import fewest_lines
from harness.arenas.registry import rules_id
from harness.author.choice import live_author
from harness.author.recorded import RecordedAuthor
from harness.errors import BadInput, error_context
from harness.models.naming import HOW_TO_NAME_A_MODEL
from harness.run.limits import LimitOverrides
from harness.workflow.learner_plan import plan_learner
from harness.workflow.plan import Plan, Request, plan_line
from harness.workflow.study.arms import Seat, make_arms, variations
from harness.workflow.study.store import Arm, Study, StudyStore
from harness.workspace.brief_differences import differences, settings_of
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.recording import Recording, shipped_study
from harness.workspace.records import DEMO, MCP
from sim.cache import digest_of

MAX_LINES = 400
STUDY_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,19}")
MAX_ARM_IN_A_NAME = 24
OVERRIDES = {"budget_usd": "budget_usd", "cycles": "cycles", "minutes": "max_minutes"}  # and the brief's key for each


@dataclass(frozen=True)
class StudyRequest(LimitOverrides):
    """What the user asks of `harness compare`. What is left out stays as it was when the study last ran."""

    briefs: Sequence[Path]
    vary: Sequence[str] = ()
    model: str | None = None
    repeats: int | None = None
    seed: int | None = None
    name: str | None = None
    base_url: str | None = None
    price: str | None = None
    live_gates: bool = False  # in a replay
    learners: Sequence[str] = ()  # as in "ppo" or "gp:vocabulary=geometry"
    seat: Seat = (None, None)


@dataclass(frozen=True)
class Design:
    """A study with a plan for each of its lines, and what it can cost."""

    study: Study
    plans: dict[str, Plan]  # by line, with the arms taking turns
    differences: dict[str, list[Any]]  # each arm's value
    spent_usd: Decimal
    most_usd: Decimal  # that its lines can still spend
    inherited_usd: dict[str, Decimal]  # by arm, from a teacher or a squad
    learners_cpu_hours: float | None  # that their budgets buy
    keeps_verdicts: bool  # whether any replayed line does, in place of playing its gates again


def design_study(workspace: Workspace, request: StudyRequest) -> Design:
    """Plan a new study, or the rest of the stored one that has the same arms."""
    varied = variations(request.vary)
    arms = make_arms(request.briefs, request.learners, request.seat, varied, request.model, workspace.root)
    for arm in arms:  # a study whose arena has moved must follow it before it is looked for
        with error_context(f"{arm.name}: `arena`"):
            workspace.find_arena(arm.brief.arena, workspace.root)
    _check_authors([arm for arm in arms if not arm.is_learner], request)
    study = _with_lines(_stored_or_new_study(workspace, request, arms), request.repeats)
    if study.has_learners and (study.budget_usd is None or "budget_usd" in varied):
        raise BadInput(
            "Learners are compared at equal dollars, so give one --budget for every line. $0.04 is a CPU-hour."
        )
    by_arm = [_plans(workspace, study, arm, request) for arm in study.arms]
    found = differences([_settings(arm, plans[0]) for arm, plans in zip(study.arms, by_arm, strict=True)])
    starts = {arm.brief.start_from for arm in study.arms if not arm.is_learner}  # a learner starts from nothing
    _check_fairness(study, found.keys() - {"start_from"} if len(starts) < 2 else found, varied)
    matchups = [plans[0].matchup for plans in by_arm]
    shares_a_rival = any(all(rival in each.rivals for each in matchups) for rival in matchups[0].rivals)
    if not (matchups[0].yardsticks or shares_a_rival):
        raise BadInput("The arms have no yardstick and no rival in common, so their scores could not be compared.")
    plans = {plan.line.name: plan for wave in zip(*by_arm, strict=True) for plan in wave}
    spent = {line: workspace.book.spent_usd(line) for line in plans}
    left = (max(plan.limits.budget_usd - spent[line], Decimal(0)) for line, plan in plans.items())
    learners = {arm.name: each for arm, each in zip(study.arms, by_arm, strict=True) if arm.is_learner}
    inherited = {name: usd for name, each in learners.items() if (usd := _inherited_usd(workspace, each[0]))}
    budgets = sum(plan.limits.budget_usd for each in learners.values() for plan in each)
    hourly = workspace.book.cpu_usd(3600)
    return Design(
        study=study,
        plans=plans,
        differences=found,
        spent_usd=sum(spent.values(), Decimal(0)),
        most_usd=sum(left, Decimal(0)),
        inherited_usd=inherited,
        learners_cpu_hours=float(budgets / hourly) if hourly else None,
        keeps_verdicts=any(plan.author.keeps_verdicts for plan in plans.values()),
    )


def _inherited_usd(workspace: Workspace, plan: Plan) -> Decimal:
    return Lineages(workspace).cost(*plan.line.ancestors, *plan.author.builds_on()).total_usd


def _check_authors(arms: Sequence[Arm], request: StudyRequest) -> None:
    if any(arm.model == MCP or str(arm.model).startswith("replay:") for arm in arms):
        raise BadInput("Each line of a study needs its own author. Run such lines alone, and compare them by name.")
    if len({arm.model for arm in arms}) > 1 and (request.base_url or request.price is not None):
        raise BadInput(
            "--price and --base-url would apply to every arm's model. Give each its own under [models.NAME] in "
            "harness.toml, and vary those names."
        )
    if arms and arms[0].model:
        if request.live_gates:
            raise BadInput("--live-gates is for a replay. With a model, every gate is live.")
    elif request.base_url or request.price:
        raise BadInput(f"--base-url and --price need a model. {HOW_TO_NAME_A_MODEL}")
    elif len({arm.recorded_seeds for arm in arms}) < len(arms):
        raise BadInput(f"Two arms would replay the same lines. {HOW_TO_NAME_A_MODEL}")


def _stored_or_new_study(workspace: Workspace, request: StudyRequest, arms: tuple[Arm, ...]) -> Study:
    """The stored study with these arms, so that the command resumes it and never pays twice, or else a new one."""
    studies = StudyStore(workspace).studies()
    keeps_verdicts = not (arms[0].model or request.live_gates)  # briefs come before learners
    limits = {key: value for key in OVERRIDES if (value := getattr(request, key)) is not None}
    for study in reversed(studies.values()):
        is_meant = request.name in (None, study.name) and request.seed in (None, study.seed)
        if is_meant and study.has_arms(arms) and study.keeps_verdicts == keeps_verdicts:
            named = {arm.name: arm for arm in arms}
            kept = (named[old.name].model_copy(update={"lines": old.lines}) for old in study.arms)
            return study.model_copy(update={"arms": tuple(kept), **limits})
    lines = [line.removeprefix(DEMO) + "-" for line in workspace.store.lines()]
    offers = [request.name] if request.name is not None else (f"study{number}" for number in itertools.count(1))
    for name in offers:
        if not STUDY_NAME.fullmatch(name) or f"{name}-".startswith(DEMO):
            raise BadInput(f"`{name}` cannot name a study. Use up to 20 lower-case letters, digits, - and _.")
        if name not in studies and not any(line.startswith(f"{name}-") for line in lines):
            seed = secrets.randbits(48) if request.seed is None else request.seed
            return Study(name=name, seed=seed, arms=arms, keeps_verdicts=keeps_verdicts, **limits)
    raise BadInput(f"`{request.name}` names a line, or a study with other arms or another seed. Choose another --name.")


def _with_lines(study: Study, repeats: int | None) -> Study:
    replayed = [len(arm.recorded_seeds) for arm in study.arms if arm.model is None]
    begun, recorded = len(study.arms[0].lines), min(replayed, default=0)
    repeats = repeats or begun or recorded or fewest_lines(len(study.arms))
    if repeats < begun:
        raise BadInput(f"`{study.name}` has begun {begun} lines an arm, and all count. Drop --repeats, or use --name.")
    if study.is_replay and repeats > recorded:
        raise BadInput(f"{recorded} lines were recorded for each brief, so lower --repeats. {HOW_TO_NAME_A_MODEL}")
    if repeats * len(study.arms) > MAX_LINES:
        raise BadInput(f"A study has at most {MAX_LINES} lines, and this would have {repeats * len(study.arms):,}.")
    slugs = [re.sub(r"[^a-z0-9_]+", "-", arm.name.lower()).strip("-") for arm in study.arms]
    if len(set(slugs)) < len(slugs) or not all(0 < len(slug) <= MAX_ARM_IN_A_NAME for slug in slugs):
        slugs = [f"arm{number + 1}" for number in range(len(slugs))]
    arms = []
    for arm, slug in zip(study.arms, slugs, strict=True):
        prefix = DEMO if arm.model is None else ""
        lines = tuple(f"{prefix}{study.name}-{slug}-{number + 1}" for number in range(repeats))
        arms.append(arm.model_copy(update={"lines": lines}))
    return study.model_copy(update={"arms": tuple(arms)})


def _plans(workspace: Workspace, study: Study, arm: Arm, request: StudyRequest) -> list[Plan]:
    model, plans = arm.command or arm.model, []
    recordings = [] if model else shipped_study(arm.brief)
    for number, line in enumerate(arm.lines):
        own = Request(
            brief=Path(arm.name),
            model=model,
            line=line,
            seed=int(digest_of(str(study.seed), arm.name, str(number))[:12], 16),
            budget_usd=study.budget_usd,
            cycles=study.cycles,
            minutes=study.minutes,
        )
        if arm.is_learner:
            plan = plan_learner(workspace, own, arm.brief, like=arm.lines[0])
        elif model:
            author = live_author(workspace, model, request.base_url, request.price)
            plan = plan_line(workspace, own, author, arm.brief, arm.other_brief)
        else:
            plan = _plan_replay(workspace, own, arm, recordings[number], study.keeps_verdicts)
        plan.require_budget(workspace, workers=1)
        plans.append(replace(plan, in_study=True))
    return plans


def _plan_replay(workspace: Workspace, request: Request, arm: Arm, recording: Recording, keeps_verdicts: bool) -> Plan:
    """Plan a replayed line. It keeps its recorded verdicts only if they were reached under today's rules."""
    author = RecordedAuthor(recording, arm.brief, measures=False)
    plan = plan_line(workspace, request, author, arm.brief, arm.other_brief)
    rules = "", rules_id(plan.matchup.reference)
    still_hold = all(cycle.verdict and cycle.verdict.rules in rules for cycle in recording.cycles)
    return replace(plan, author=replace(author, keeps_verdicts=keeps_verdicts and still_hold))


def _settings(arm: Arm, plan: Plan) -> dict[str, Any]:
    """An arm's settings as they will apply, so that two ways of writing the same thing are no difference."""
    matchup, other = plan.matchup, settings_of(arm.other_brief) if arm.other_brief else {}
    own = settings_of(arm.brief)
    return (
        {"model": arm.model}
        | own
        | {"arena": matchup.reference, "role": matchup.role.name, "yardsticks": tuple(sorted(matchup.yardsticks))}
        | {"rivals": tuple(sorted(each.name for each in matchup.rivals)), "smallest_gain": matchup.smallest_gain}
        | {
            "budget_usd": plan.limits.budget_usd,
            "cycles": plan.request.cycles or arm.brief.cycles,
            "max_minutes": plan.limits.max_minutes,
        }
        | {f"at a plateau, {key}": value for key, value in other.items() if value != own[key]}
    )


def _check_fairness(study: Study, found: Collection[str], varied: Collection[str]) -> None:
    for option, key in OVERRIDES.items():
        if key in varied and getattr(study, option) is not None:
            raise BadInput(f"--{option.removesuffix('_usd')} would override --vary {key}. Give one of them.")
    ways_out = {
        "arena": "Scores from different games cannot be compared.",
        "role": "Scores from different seats cannot be compared.",
        "yardsticks": "Give every brief the same.",
        "start_from": "Give every brief the same, or study it with --vary start_from=A,B.",
        "budget_usd": "Give every line the same with --budget.",
    }
    for key, way_out in ways_out.items():
        if key in found and key not in varied:
            raise BadInput(f"The briefs differ in `{key}`. {way_out}")
