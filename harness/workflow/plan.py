"""Works out what a run would do, and refuses bad input, before anything is stored or paid for."""

import itertools
import re
import secrets
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from harness import prompts, shipped
from harness.arenas import showcase
from harness.arenas.plugin_check import RESERVED_NAMES
from harness.arenas.registry import house_brains
from harness.author.outside import outside_author
from harness.errors import BadInput, error_context
from harness.evaluation.matchup import Matchup, build_matchup, starting_player
from harness.matches.match import Player
from harness.training.methods import spelled
from harness.workspace.brief import LIMITS, Brief, locate_brief, read_brief
from harness.workspace.folder import Workspace
from harness.workspace.players import find_version, is_file, is_shipped
from harness.workspace.recording import Recording, read_recording, shipped_recording
from harness.workspace.records import Line, Provenance, Training, Verdict, Version
from sim.cache import digest_of

DEMO = "demo-"
LINE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
KEPT_ON_A_DETOUR = (*LIMITS, "start_from", "yardsticks", "plateau")
HOW_TO_NAME_A_MODEL = (
    "For a live author, add --model anthropic:ID, openai:ID or compatible:ID (or set HARNESS_MODEL). "
    "With no API key, --model command:CMD makes a coding agent the author, and --model relay any chat model."
)


@dataclass(frozen=True)
class Request:
    """The budget and the cycles are totals for the line, and override the brief's."""

    brief: Path
    model: str | None = None
    line: str | None = None
    budget_usd: Decimal | None = None
    cycles: int | None = None
    seed: int | None = None
    base_url: str | None = None
    price: str | None = None
    minutes: float | None = None


@dataclass(frozen=True)
class Plan:
    request: Request
    brief: Brief
    matchup: Matchup
    line: Line
    starter: Player | None  # None for a line that exists
    recording: Recording | None
    as_recorded: bool  # whether the brief is the recording's own
    other_brief: Brief | None  # that it goes on under at a plateau
    file: Path | None  # whose edits it follows
    in_study: bool = False
    keeps_verdicts: bool = False  # of the recording, in place of playing its gates again
    teacher: Player | None = None  # of a learner's line that is new
    squad: tuple[Player, ...] = ()  # likewise
    steps: int | None = None  # of a learner, in each cycle

    @property
    def sources(self) -> list[Player]:
        return [each for each in (self.teacher, *self.squad) if each]

    @property
    def recorded_briefs(self) -> list[Brief]:
        cycles = self.recording.cycles if self.recording and self.as_recorded else ()
        return [_untimed(cycle.brief) for cycle in cycles]

    @property
    def budget_usd(self) -> Decimal:
        return self.brief.budget_usd if self.request.budget_usd is None else self.request.budget_usd

    @property
    def minutes(self) -> float:
        return self.request.minutes or self.brief.max_minutes

    @property
    def cycles(self) -> int:
        if self.recording:
            return min(len(self.recording.cycles), self.request.cycles or len(self.recording.cycles))
        return self.request.cycles or self.brief.cycles


def make_plan(workspace: Workspace, request: Request, needs_author: bool = True) -> Plan:
    path = locate_brief(request.brief, workspace.root)
    brief = read_brief(path)
    recording = _recording(request, brief)
    outside_author(workspace, request.model, request.price)  # which refuses a command that could not start
    if needs_author and not (recording or request.model):
        raise BadInput(
            f"{request.brief} has no recording to replay. Only {shipped.listed(shipped.RECORDED_BRIEFS)} have, "
            f"unedited. {HOW_TO_NAME_A_MODEL}"
        )
    with error_context(path):
        other = None if recording else read_other_brief(brief, workspace.root)
    plan = plan_line(workspace, replace(request, brief=path), brief, other, recording)
    return replace(plan, file=None if recording else path.absolute())


def read_other_brief(brief: Brief, workspace_root: Path) -> Brief | None:
    """Read at once, so that a fault in it does not wait for a plateau to show."""
    named = brief.plateau.other_brief
    with error_context("`plateau.then`"):
        other = read_brief(locate_brief(named, workspace_root, was_typed=False)) if named else None
    return other.model_copy(update={key: getattr(brief, key) for key in KEPT_ON_A_DETOUR}) if other else None


def plan_line(
    workspace: Workspace,
    request: Request,
    brief: Brief,
    other: Brief | None,
    recording: Recording | None,
    training: Training | None = None,
) -> Plan:
    path = request.brief
    replay = _provenance(recording, brief) if recording else None
    if as_recorded := bool(recording and recording.follows(brief)):
        brief = _untimed(brief)
    lines = workspace.store.lines()
    name = _line_name(request.line, path, replay, lines)
    with error_context(path):
        matchup = build_matchup(brief, workspace, name, bool(recording))
        starter = None if name in lines else starting_player(brief, matchup, workspace)
        with error_context(f"`plateau.then`: {brief.plateau.then}"):
            others = build_matchup(other, workspace, name) if other else matchup
            if (others.reference, others.role.name) != (matchup.reference, matchup.role.name):
                raise BadInput("It is for another arena or role.")
    if name not in lines and name in (
        *RESERVED_NAMES,
        showcase.NAME,
        *house_brains(matchup.reference),
        *workspace.store.members(matchup.reference),
    ):
        raise BadInput(f"`{name}` already names a brain. Choose another with --line.")
    line = lines.get(name) or Line(
        name=name,
        arena=matchup.reference,
        role=matchup.role.name,
        seed=recording.seed if recording else secrets.randbits(48) if request.seed is None else request.seed,
        ancestor=_ancestor(brief, matchup, workspace),
        replay=replay,
        training=training,
    )
    _require_same_kind(line, training)
    if (line.arena, line.role) != (matchup.reference, matchup.role.name):
        raise BadInput(f"Line `{name}` plays {line.role} in {line.arena}. Start another with --line.")
    if name in lines and not recording and request.seed not in (None, line.seed):
        raise BadInput(f"Line `{name}` exists, with the seed {line.seed}. Drop --seed, or start another with --line.")
    if name in lines and brief.start_from not in ("starter", workspace.store.version(name, 1).brief.start_from):
        raise BadInput(f"{path}: `start_from` has changed, but line `{name}` has begun. Start another with --line.")
    return Plan(request, brief, matchup, line, starter, recording, as_recorded, other, None)


def _require_same_kind(line: Line, wanted: Training | None) -> None:
    had, asked = (each and spelled(each.method, each.options) for each in (line.training, wanted))
    if had != asked:
        kind = f"trained by `{had}`" if had else "written by an author"
        heir = f" To build on it, put `start_from: {line.name}` in the brief." * (not asked)
        raise BadInput(f"Line `{line.name}` is {kind}, and stays so. Start another with --line.{heir}")


def _untimed(brief: Brief) -> Brief:
    """Thinking time depends on the machine, and was judged against this same limit when it was recorded."""
    return brief.model_copy(update={"guardrails": brief.guardrails.model_copy(update={"max_think_us": None})})


def create_line(workspace: Workspace, plan: Plan) -> None:
    """Store a new line, with its starting brain as version 1."""
    if plan.starter is None or plan.line.name in workspace.store.lines():
        return
    verdict = Verdict(outcome="accepted", reason=prompts.say("starting_brain", name=plan.starter.name))
    with workspace.transaction():
        workspace.store.add_line(plan.line)
        first = Version(line=plan.line.name, number=1, brief=plan.brief, verdict=verdict, finished=True)
        workspace.store.save(first, brain=workspace.store.add_brain(plan.starter.brain))


def _recording(request: Request, brief: Brief) -> Recording | None:
    if request.model:
        kind, _, file = request.model.partition(":")
        return read_recording(Path(file).expanduser()) if kind == "replay" and file else None
    if request.base_url or request.price:
        raise BadInput(f"--base-url and --price need a model. {HOW_TO_NAME_A_MODEL}")
    return shipped_recording(brief)


def _provenance(recording: Recording, brief: Brief) -> Provenance:
    # Only what a replay runs is hashed, so that a new field in the format does not start a new line.
    sources = (cycle.source or "" for cycle in recording.cycles)
    digest = digest_of(str(recording.seed), brief.model_dump_json(exclude_defaults=True), *sources)
    return Provenance(
        recording=digest,
        cycles=len(recording.cycles),
        **recording.model_dump(include={"model", "tokens_usd", "estimated", "total_usd"}),
    )


def _line_name(given: str | None, brief: Path, replay: Provenance | None, lines: dict[str, Line]) -> str:
    name = given if given is not None else re.sub(r"[^a-z0-9_]+", "-", brief.stem.lower()).strip("-_")[:40]
    if not LINE_NAME.fullmatch(name):
        raise BadInput(f"`{name}` cannot name a line. Give --line up to 60 lower-case letters, digits, - and _.")
    if replay is None:
        if name.startswith(DEMO):
            raise BadInput(
                f"Lines named {DEMO}… are replays, which a live model never continues. Choose another --line, "
                f"and put `start_from: {name}` in the brief to build on it."
            )
        return name
    name = DEMO + name.removeprefix(DEMO)
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in lines or lines[each].replay == replay)


def _ancestor(brief: Brief, matchup: Matchup, workspace: Workspace) -> tuple[str, int] | None:
    name = brief.start_from
    is_added = "/" not in name and name in workspace.store.members(matchup.reference)
    if is_added or is_file(name) or is_shipped(name, matchup.reference):
        return None
    version = find_version(name, matchup.reference, workspace.store)
    return version.line, version.number
