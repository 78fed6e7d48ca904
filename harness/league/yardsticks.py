"""Scores against the held-out brains, beside those against the visible rivals. Only people see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from checks.intervals import Estimate, average, difference, estimate
from harness.arenas import house_brains
from harness.held_out import chosen_yardsticks
from harness.league.archive import Archive, Fixture
from harness.league.field import accepted, field, house_entrants
from harness.league.rounds import Play, seed_of
from harness.marks import is_outside
from harness.matches.match import MatchResult, Player
from harness.workspace.records import Entrant, Version

Played = dict[tuple[str, str, str], list[float] | None]  # by brain, role and opponent. None if the opponent forfeited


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
    store, played, owed = archive.workspace.store, _played(archive), {}
    for brain in house_brains(archive.reference).values():
        store.add_brain(brain)
    for subject in chosen:
        entrant = subject.entrant
        opposite = archive.arena.opposite(archive.arena.roles[entrant.role]).name
        for opponent in (*_yardsticks(archive, subject), *(_rivals(archive, subject) if visible else ())):
            key = (entrant.brain, entrant.role, opponent.brain.id)
            scores = played.get(key, [])
            if scores is not None and len(scores) < games:
                terms = {"seed": seed_of(*key, len(scores)), "games": games - len(scores), "ticks": archive.arena.ticks}
                owed[key] = Fixture(player=entrant, opponent=store.entrant(opponent, opposite), **terms)
    fixtures = list(owed.values())

    def enter(index: int, result: MatchResult) -> None:
        with archive.workspace.transaction():
            archive.enter(archive.schedule(fixtures[index], None), fixtures[index], result)

    if fixtures:
        play("the yardsticks", [archive.match(each) for each in fixtures], enter)


def cards(archive: Archive) -> list[Card]:
    played, outside, found = _played(archive), archive.workspace.store.outside_lines(), []
    for subject in subjects(archive):
        yardsticks, rivals, name = _yardsticks(archive, subject), _rivals(archive, subject), subject.entrant.name
        held_out, visible = (_against(played, subject.entrant, each) for each in (yardsticks, rivals))
        seen = subject.gate_scores(archive.rules) or list(visible.values()) * (len(visible) == len(rivals))
        mean = average(list(held_out.values())) if held_out and len(held_out) == len(yardsticks) else None
        keys = {
            each.name: (subject.entrant.brain, subject.entrant.role, each.brain.id) for each in (*yardsticks, *rivals)
        }
        broken = [name for name, key in keys.items() if played.get(key, []) is None]
        if seen or broken or (held_out and subject.version):
            found.append(
                Card(
                    name,
                    held_out,
                    mean,
                    average(seen) if seen else None,
                    bool(yardsticks),
                    is_outside(name, outside),
                    broken,
                )
            )
    return found


def held_out_scores(archive: Archive) -> dict[tuple[str, str], dict[str, Estimate]]:
    """By brain and role, then by yardstick."""
    played, store = _played(archive), archive.workspace.store
    yardsticks = {name: chosen_yardsticks(archive.reference, role, store) for name, role in archive.arena.roles.items()}
    entrants = (Entrant(name="", role=role, brain=brain) for brain, role, _ in played)
    return {(each.brain, each.role): _against(played, each, yardsticks[each.role]) for each in entrants}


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


def _against(played: Played, entrant: Entrant, opponents: Sequence[Player]) -> dict[str, Estimate]:
    scores: Mapping[str, list[float] | None] = {
        each.name: played.get((entrant.brain, entrant.role, each.brain.id)) for each in opponents
    }
    return {name: estimate(each) for name, each in scores.items() if each}


def _played(archive: Archive) -> Played:
    played: Played = {}
    # Two processes may have played the same match at once, and it counts once.
    for stored in {each.fixture.seed: each for each in archive.matches(None)}.values():
        assert stored.outcome
        key = (stored.fixture.player.brain, stored.fixture.player.role, stored.fixture.opponent.brain)
        played[key] = None if stored.outcome.faults[1] else [*(played.get(key) or ()), *stored.outcome.scores]
    return played
