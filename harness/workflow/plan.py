"""Works out what a run would do, and refuses bad input, before anything is stored or paid for."""

import re
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from harness import shipped
from harness.arenas import showcase
from harness.arenas.plugin_check import RESERVED_NAMES
from harness.arenas.registry import house_brains
from harness.author.choice import choose_author
from harness.errors import BadInput, error_context
from harness.evaluation.matchup import Matchup, build_matchup, starting_player
from harness.evaluation.yardsticks import held_out
from harness.matches.match import Player
from harness.models.naming import HOW_TO_NAME_A_MODEL
from harness.prompts import say
from harness.run.author import Author
from harness.run.context import Run
from harness.run.limits import LimitOverrides
from harness.training.methods import spelled
from harness.workspace.brief import LIMITS, Brief, locate_brief, read_brief
from harness.workspace.folder import Workspace
from harness.workspace.inheritance import inherited_notes
from harness.workspace.players import find_version, is_file, is_shipped
from harness.workspace.records import Line, LineLimits, Verdict, Version
from harness.workspace.version_names import VersionName

LINE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
KEPT_ON_A_DETOUR = (*LIMITS, "start_from", "yardsticks", "plateau")


@dataclass(frozen=True)
class Request(LimitOverrides):
    """What the user asks of `harness run`."""

    brief: Path
    model: str | None = None
    line: str | None = None
    seed: int | None = None
    base_url: str | None = None
    price: str | None = None


@dataclass(frozen=True)
class Plan:
    """What a run will do."""

    request: Request
    author: Author
    brief: Brief
    other_brief: Brief | None  # that it goes on under at a plateau
    matchup: Matchup
    line: Line
    starter: Player | None  # None for a line that exists
    file: Path | None = None  # the brief whose edits it follows
    in_study: bool = False  # so it plays no league, and is scored once the study is over

    @property
    def limits(self) -> LineLimits:
        return self.author.limits(self.request, self.brief)

    def require_budget(self, workspace: Workspace, workers: int) -> None:
        """Raise BadInput if the line is new, and could not afford one cycle on so many workers."""
        if self.starter:
            self.author.require_budget(workspace, self.limits, workers)

    def vet_goals(self, run: Run) -> None:
        """Raise BadInput if the author finds a design in a goal that must have none."""
        for brief in (self.brief, self.other_brief):
            if brief and brief.guardrails.no_recipe:
                self.author.vet(run, brief.goal)


def make_plan(workspace: Workspace, request: Request, needs_author: bool = True) -> Plan:
    """Read the brief and plan its line. Without `needs_author` there may be no model, as for a dry run."""
    path = locate_brief(request.brief, workspace.root)
    brief = read_brief(path)
    author = choose_author(workspace, brief, request.model, request.base_url, request.price)
    if author.is_recorded:
        return plan_line(workspace, replace(request, brief=path), author, brief)
    if needs_author and not request.model:
        raise BadInput(
            f"{request.brief} has no recording to replay. Only {shipped.listed(shipped.RECORDED_BRIEFS)} have, "
            f"unedited. {HOW_TO_NAME_A_MODEL}"
        )
    with error_context(path):
        other = read_other_brief(brief, workspace.root)
    return replace(plan_line(workspace, replace(request, brief=path), author, brief, other), file=path.absolute())


def read_other_brief(brief: Brief, workspace_root: Path) -> Brief | None:
    """The brief that takes over at a plateau. It is read at once, so that a fault in it shows at once."""
    named = brief.plateau.other_brief
    with error_context("`plateau.then`"):
        other = read_brief(locate_brief(named, workspace_root, was_typed=False)) if named else None
    return other.model_copy(update={key: getattr(brief, key) for key in KEPT_ON_A_DETOUR}) if other else None


def plan_line(workspace: Workspace, request: Request, author: Author, brief: Brief, other: Brief | None = None) -> Plan:
    """Plan a line whose author and briefs are already in hand."""
    brief, lines, seed = author.brief_in_force(brief), workspace.store.lines(), author.seed(request.seed)
    name = author.line_name(_wanted_name(request), lines)
    with error_context(request.brief):
        matchup = build_matchup(brief, workspace, name, author.is_recorded)
        starter = None if name in lines else starting_player(brief, matchup, workspace)
        with error_context(f"`plateau.then`: {brief.plateau.then}"):
            others = build_matchup(other, workspace, name) if other else matchup
            if (others.reference, others.role.name) != (matchup.reference, matchup.role.name):
                raise BadInput("It is for another arena or role.")
    line = author.mark(
        Line(
            name=name,
            arena=matchup.reference,
            role=matchup.role.name,
            seed=secrets.randbits(48) if seed is None else seed,
            ancestor=None if name in lines else _ancestor(brief, matchup, workspace),
        )
    )
    if stored := workspace.store.lines().get(name):  # read again, since it may have just followed its arena
        _require_same_line(stored, line, was_seeded=seed is not None)
        if brief.start_from not in ("starter", workspace.store.version(name, 1).brief.start_from):
            raise BadInput(
                f"{request.brief}: `start_from` has changed, but line `{name}` has begun. Start another with --line."
            )
    else:
        _require_free_name(name, matchup.reference, workspace)
    return Plan(request, author, brief, other, matchup, stored or line, starter)


def create_line(workspace: Workspace, line: Line, brief: Brief, starter: Player) -> None:
    """Store a new line, with its starting brain as version 1, and the lessons of any line that it starts from."""
    verdict = Verdict(outcome="accepted", reason=say("starting_brain", name=starter.name))
    first = Version(line=line.name, number=1, brief=brief, verdict=verdict, finished=True)
    with workspace.transaction():
        workspace.store.add_line(line)
        workspace.store.save(first, brain=workspace.store.add_brain(starter.brain))
        if line.ancestor and not line.training:
            for note in inherited_notes(workspace.store, line.ancestor.line, held_out(line.arena, workspace.store)):
                workspace.store.add_note(line.name, note)


def _wanted_name(request: Request) -> str:
    name = request.line
    if name is None:
        name = re.sub(r"[^a-z0-9_]+", "-", request.brief.stem.lower()).strip("-_")[:40]
    if not LINE_NAME.fullmatch(name):
        raise BadInput(f"`{name}` cannot name a line. Give --line up to 60 lower-case letters, digits, - and _.")
    return name


def _require_free_name(name: str, arena: str, workspace: Workspace) -> None:
    if name in (*RESERVED_NAMES, showcase.NAME, *house_brains(arena), *workspace.store.members(arena)):
        raise BadInput(f"`{name}` already names a brain. Choose another with --line.")


def _require_same_line(stored: Line, wanted: Line, was_seeded: bool) -> None:
    """Refuse to continue a line with another learner, game or seed."""
    name, had, asked = stored.name, _learner_of(stored), _learner_of(wanted)
    if had != asked:
        kind = f"trained by `{had}`" if had else "written by an author"
        heir = "" if asked else f" To build on it, put `start_from: {name}` in the brief."
        raise BadInput(f"Line `{name}` is {kind}, and stays so. Start another with --line.{heir}")
    if (stored.arena, stored.role) != (wanted.arena, wanted.role):
        raise BadInput(f"Line `{name}` plays {stored.role} in {stored.arena}. Start another with --line.")
    if was_seeded and stored.seed != wanted.seed:
        raise BadInput(f"Line `{name}` exists, with the seed {stored.seed}. Drop --seed, or start another with --line.")


def _learner_of(line: Line) -> str | None:
    return spelled(line.training.method, line.training.options) if line.training else None


def _ancestor(brief: Brief, matchup: Matchup, workspace: Workspace) -> VersionName | None:
    """The version of another line that the brief starts from, if it starts from one."""
    name = brief.start_from
    is_member = "/" not in name and name in workspace.store.members(matchup.reference)
    if is_member or is_file(name) or is_shipped(name, matchup.reference):
        return None
    version = find_version(name, matchup.reference, workspace.store)
    return VersionName(version.line, version.number)
