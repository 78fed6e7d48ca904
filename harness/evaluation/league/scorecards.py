"""Scores against the held-out brains, beside those against the visible rivals. Only people see them."""

from collections.abc import Sequence
from dataclasses import dataclass

from checks.intervals import Estimate, average, difference
from harness.arenas.registry import formats_of, house_brains
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.field import accepted, field, house_entrants
from harness.evaluation.league.scoring import Scores, top_up
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.yardsticks import chosen_yardsticks
from harness.matches.match import Player
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import Entrant, Line, Version
from harness.workspace.version_names import is_label, is_version, line_of


@dataclass(frozen=True)
class Subject:
    """A brain that can be scored, with its version if a line made it."""

    entrant: Entrant
    version: Version | None = None

    def gate_scores(self, rules: str) -> list[Estimate]:
        """Its scores against its line's rivals, from its own gate. The line's own brains are left out."""
        verdict = self.version.verdict if self.version else None
        against = verdict.against if verdict and verdict.rules == rules else {}
        return [score for name, score in against.items() if name != "incumbent" and not is_label(name)]


@dataclass(frozen=True)
class Scorecard:
    """One brain's held-out scores, beside its visible one."""

    name: str
    yardsticks: dict[str, Estimate]
    held_out: Estimate | None  # their mean, once all have been played
    visible: Estimate | None
    has_yardsticks: bool
    outside_author: bool
    forfeited: list[str]  # opponents that broke, and so gave no score

    @property
    def gap(self) -> Estimate | None:
        """The visible score less the held-out one."""
        return difference(self.visible, self.held_out) if self.visible and self.held_out else None

    def json_fields(self) -> dict[str, object]:
        return vars(self) | {"gap": self.gap}


def subjects(league_store: LeagueStore) -> list[Subject]:
    """Every accepted version, then the rest of the field."""
    versions = [Subject(entrant, version) for version, entrant in accepted(league_store)]
    versions.sort(key=lambda each: each.entrant.name)
    return [*versions, *(Subject(each) for each in field(league_store) if not is_version(each.name))]


def of_interest(league_store: LeagueStore) -> list[Subject]:
    """The field without the house brains, and the starts of its lines."""
    names = {each.name for each in field(league_store)} - {each.name for each in house_entrants(league_store)}
    lines = {line_of(name) for name in names}
    return [
        each
        for each in subjects(league_store)
        if each.entrant.name in names
        or (each.version and each.version.number == 1 and (each.version.line in lines or not names))
    ]


def score(
    league_store: LeagueStore, play: BilledPlay, chosen: Sequence[Subject], games: int, visible: bool = True
) -> None:
    """Play what each still needs to have `games` against its yardsticks, and if asked against the rivals."""
    for brain in house_brains(league_store.reference).values():
        league_store.workspace.store.add_brain(brain)
    wanted = [
        (subject.entrant, opponent, games)
        for subject in chosen
        for opponent in (*_yardsticks(league_store, subject), *(_rivals(league_store, subject) if visible else ()))
    ]
    top_up(league_store, play, "the yardsticks", wanted)


def scorecards_of(league_store: LeagueStore, line: str | None = None) -> list[Scorecard]:
    """The scorecards of one line's versions, or of every brain that has a score."""
    scores, lineages, found = Scores(league_store), Lineages(league_store.workspace), []
    for subject in subjects(league_store):
        if line and not (subject.version and subject.version.line == line):
            continue
        entrant = subject.entrant
        yardsticks, rivals = _yardsticks(league_store, subject), _rivals(league_store, subject)
        held_out, visible = (scores.against(entrant.brain, entrant.role, each) for each in (yardsticks, rivals))
        seen = subject.gate_scores(league_store.rules)
        if not seen and len(visible) == len(rivals):
            seen = list(visible.values())
        mean = average(list(held_out.values())) if held_out and len(held_out) == len(yardsticks) else None
        broken = scores.forfeited(entrant.brain, entrant.role, (*yardsticks, *rivals))
        if seen or broken or (held_out and subject.version):
            card = Scorecard(
                name=entrant.name,
                yardsticks=held_out,
                held_out=mean,
                visible=average(seen) if seen else None,
                has_yardsticks=bool(yardsticks),
                outside_author=lineages.has_outside_author(entrant.name),
                forfeited=broken,
            )
            found.append(card)
    return found


def held_out_by_format(workspace: Workspace, line: Line) -> dict[str, dict[str, Estimate]]:
    """A line's versions, each with its mean in every format that it has played. Empty if the game has only one."""
    found, references = dict[str, dict[str, Estimate]](), formats_of(line.arena)
    for reference in references if len(references) > 1 else ():
        for card in scorecards_of(LeagueStore(workspace, reference), line.name):
            if card.held_out:
                found.setdefault(card.name, {})[reference] = card.held_out
    return found


def held_out_scores(league_store: LeagueStore) -> dict[tuple[str, str], dict[str, Estimate]]:
    """Every score against a yardstick: by brain and role, then by yardstick."""
    scores, store = Scores(league_store), league_store.workspace.store
    yardsticks = {
        name: chosen_yardsticks(league_store.reference, role, store) for name, role in league_store.arena.roles.items()
    }
    return {(brain, role): scores.against(brain, role, yardsticks[role]) for brain, role, _ in scores.played}


def _yardsticks(league_store: LeagueStore, subject: Subject) -> list[Player]:
    names = subject.version.brief.yardsticks if subject.version else None
    return chosen_yardsticks(
        league_store.reference, league_store.arena.roles[subject.entrant.role], league_store.workspace.store, names
    )


def _rivals(league_store: LeagueStore, subject: Subject) -> list[Player]:
    """The rivals that it must play for a visible score: its line's own, or else the house's."""
    role, version = league_store.arena.roles[subject.entrant.role], subject.version
    if subject.gate_scores(league_store.rules):
        return []
    known = {name: Player(name, brain) for name, brain in house_brains(league_store.reference).items()}
    known |= league_store.workspace.store.pinned_rivals(version.line) if version else {}
    known["starter"] = known[league_store.arena.opposite(role).starter]
    return [known[name] for name in (version and version.brief.rivals) or role.rivals if name in known]
