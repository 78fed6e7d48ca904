"""Scores against the held-out brains, beside those against the visible rivals. Only people see them."""

from collections.abc import Sequence
from dataclasses import dataclass

from checks.intervals import Estimate, average, difference
from harness.arenas.registry import formats_of, house_brains
from harness.evaluation.held_out import chosen_yardsticks
from harness.evaluation.league.field import accepted, field, house_entrants
from harness.evaluation.league.rounds import Play
from harness.evaluation.league.scoring import Scores, top_up
from harness.evaluation.league.store import Archive
from harness.matches.match import Player
from harness.workspace.folder import Workspace
from harness.workspace.records import Entrant, Line, Version
from harness.workspace.store import is_outside


@dataclass(frozen=True)
class Subject:
    entrant: Entrant
    version: Version | None = None

    def gate_scores(self, rules: str) -> list[Estimate]:
        """Against its line's rivals, from the fresh games that confirmed it."""
        verdict = self.version.verdict if self.version else None
        against = verdict.against if verdict and verdict.rules == rules else {}
        return [score for name, score in against.items() if name != "incumbent"]


@dataclass(frozen=True)
class Card:
    name: str
    yardsticks: dict[str, Estimate]
    held_out: Estimate | None  # their mean, once all have been played
    visible: Estimate | None
    has_yardsticks: bool
    outside_author: bool
    forfeited: list[str]  # opponents that broke, and so gave no score

    @property
    def gap(self) -> Estimate | None:
        return difference(self.visible, self.held_out) if self.visible and self.held_out else None


def subjects(archive: Archive) -> list[Subject]:
    """Every accepted version, then the rest of the field."""
    versions = [Subject(entrant, version) for version, entrant in accepted(archive)]
    versions.sort(key=lambda each: each.entrant.name)
    return [*versions, *(Subject(each) for each in field(archive) if "/" not in each.name)]


def of_interest(archive: Archive) -> list[Subject]:
    """The field without the house brains, and the starts of its lines."""
    names = {each.name for each in field(archive)} - {each.name for each in house_entrants(archive)}
    lines = {name.partition("/")[0] for name in names}
    return [
        each
        for each in subjects(archive)
        if each.entrant.name in names
        or (each.version and each.version.number == 1 and (each.version.line in lines or not names))
    ]


def score(archive: Archive, play: Play, chosen: Sequence[Subject], games: int, visible: bool = True) -> None:
    """Plays what each still needs to have `games` against its yardsticks, and if asked against the rivals."""
    for brain in house_brains(archive.reference).values():
        archive.workspace.store.add_brain(brain)
    wanted = [
        (subject.entrant, opponent, games)
        for subject in chosen
        for opponent in (*_yardsticks(archive, subject), *(_rivals(archive, subject) if visible else ()))
    ]
    top_up(archive, play, "the yardsticks", wanted)


def cards(archive: Archive, line: str | None = None) -> list[Card]:
    """Of one line, or of all."""
    scores, outside, found = Scores(archive), archive.workspace.store.outside_lines(), []
    for subject in subjects(archive):
        if line and not (subject.version and subject.version.line == line):
            continue
        yardsticks, rivals, entrant = _yardsticks(archive, subject), _rivals(archive, subject), subject.entrant
        held_out, visible = (scores.against(entrant.brain, entrant.role, each) for each in (yardsticks, rivals))
        seen = subject.gate_scores(archive.rules) or list(visible.values()) * (len(visible) == len(rivals))
        mean = average(list(held_out.values())) if held_out and len(held_out) == len(yardsticks) else None
        broken = scores.forfeited(entrant.brain, entrant.role, (*yardsticks, *rivals))
        if seen or broken or (held_out and subject.version):
            facts = bool(yardsticks), is_outside(entrant.name, outside), broken
            found.append(Card(entrant.name, held_out, mean, average(seen) if seen else None, *facts))
    return found


def held_out_by_format(workspace: Workspace, line: Line) -> dict[str, dict[str, Estimate]]:
    """A line's versions, each with its mean in every format that it has played. Empty if the game has only one."""
    found, references = dict[str, dict[str, Estimate]](), formats_of(line.arena)
    for reference in references if len(references) > 1 else ():
        for card in cards(Archive(workspace, reference), line.name):
            if card.held_out:
                found.setdefault(card.name, {})[reference] = card.held_out
    return found


def held_out_scores(archive: Archive) -> dict[tuple[str, str], dict[str, Estimate]]:
    """By brain and role, then by yardstick."""
    scores, store = Scores(archive), archive.workspace.store
    yardsticks = {name: chosen_yardsticks(archive.reference, role, store) for name, role in archive.arena.roles.items()}
    return {(brain, role): scores.against(brain, role, yardsticks[role]) for brain, role, _ in scores.played}


def _yardsticks(archive: Archive, subject: Subject) -> list[Player]:
    names = subject.version.brief.yardsticks if subject.version else None
    return chosen_yardsticks(
        archive.reference, archive.arena.roles[subject.entrant.role], archive.workspace.store, names
    )


def _rivals(archive: Archive, subject: Subject) -> list[Player]:
    """Those that it must play for a visible score: its line's own, or else the house's."""
    role, version = archive.arena.roles[subject.entrant.role], subject.version
    if subject.gate_scores(archive.rules):
        return []
    known = {name: Player(name, brain) for name, brain in house_brains(archive.reference).items()}
    known |= archive.workspace.store.pinned_rivals(version.line) if version else {}
    known["starter"] = known[archive.arena.opposite(role).starter]
    return [known[name] for name in (version and version.brief.rivals) or role.rivals if name in known]
