"""Works out what a run would do, and refuses bad input, before anything is stored or paid for."""

import itertools
import re
import secrets
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from harness import prompts, showcase
from harness.arenas import house_brains
from harness.brief import Brief, locate_brief, read_brief
from harness.cast import Cast, assemble, starting_player
from harness.errors import BadInput, blaming
from harness.matches.match import Player
from harness.players import RESERVED_NAMES, find_version, is_file, is_shipped
from harness.recording import Recording, read_recording, shipped_recording
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, Provenance, Verdict, Version
from sim.cache import digest_of

DEMO = "demo-"
LINE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
HOW_TO_NAME_A_MODEL = (
    "For a live author, add --model anthropic:ID, openai:ID or compatible:ID (or set HARNESS_MODEL). "
    "With no API key, --model relay lets any chat model or agent be the author."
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
    cast: Cast
    line: Line
    starter: Player | None  # None for a line that exists
    recording: Recording | None
    as_recorded: bool  # whether the brief is the recording's own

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
    if needs_author and not (recording or request.model):
        raise BadInput(
            f"{request.brief} is not a shipped brief, or has been edited, so there is no recording to replay. "
            f"{HOW_TO_NAME_A_MODEL}"
        )
    replay = _provenance(recording, brief) if recording else None
    if as_recorded := bool(recording and recording.follows(brief)):
        # Thinking time depends on the machine, and was judged against this same limit when it was recorded.
        brief = brief.model_copy(update={"guardrails": brief.guardrails.model_copy(update={"max_think_us": None})})
    lines = workspace.store.lines()
    name = _line_name(request.line, path, replay, lines)
    with blaming(path):
        cast = assemble(brief, workspace, name, bool(recording))
        starter = None if name in lines else starting_player(brief, cast, workspace)
    if name not in lines and name in (
        *RESERVED_NAMES,
        showcase.NAME,
        *house_brains(cast.reference),
        *workspace.store.members(cast.reference),
    ):
        raise BadInput(f"`{name}` already names a brain. Choose another with --line.")
    line = lines.get(name) or Line(
        name=name,
        arena=cast.reference,
        role=cast.role.name,
        seed=recording.seed if recording else secrets.randbits(48) if request.seed is None else request.seed,
        ancestor=_ancestor(brief, cast, workspace),
        replay=replay,
    )
    if (line.arena, line.role) != (cast.reference, cast.role.name):
        raise BadInput(f"Line `{name}` plays {line.role} in {line.arena}. Start another with --line.")
    if name in lines and not recording and request.seed not in (None, line.seed):
        raise BadInput(f"Line `{name}` exists, with the seed {line.seed}. Drop --seed, or start another with --line.")
    if name in lines and brief.start_from not in ("starter", workspace.store.version(name, 1).brief.start_from):
        raise BadInput(f"{path}: `start_from` has changed, but line `{name}` has begun. Start another with --line.")
    return Plan(request, brief, cast, line, starter, recording, as_recorded)


def found_line(workspace: Workspace, plan: Plan) -> None:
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
        recording=digest, model=recording.model, tokens_usd=recording.tokens_usd, estimated=recording.estimated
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


def _ancestor(brief: Brief, cast: Cast, workspace: Workspace) -> tuple[str, int] | None:
    name = brief.start_from
    is_added = "/" not in name and name in workspace.store.members(cast.reference)
    if is_added or is_file(name) or is_shipped(name, cast.reference):
        return None
    version = find_version(name, cast.reference, workspace.store)
    return version.line, version.number
