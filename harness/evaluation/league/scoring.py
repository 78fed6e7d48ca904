"""Plays and reads scoring matches, outside the rounds. They are kept by brain id, so no pair plays twice."""

from collections.abc import Iterable, Sequence

from checks.intervals import Estimate, mean_score
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.rounds import seed_of
from harness.evaluation.league.store import Fixture, LeagueStore
from harness.matches.match import MatchResult, Player
from harness.workspace.records import Entrant


class Scores:
    """The results of a league's scoring matches, as they stood when this was made."""

    def __init__(self, league_store: LeagueStore) -> None:
        self._trials = league_store.arena.trials(league_store.arena.ticks)
        # By brain, role and opponent. None if the opponent forfeited.
        self.played: dict[tuple[str, str, str], list[float] | None] = {}
        self._broke: set[tuple[str, str, str]] = set()
        # Two processes may have played the same match at once, and it counts once.
        for stored in {each.fixture.seed: each for each in league_store.matches(None)}.values():
            assert stored.outcome
            key = (stored.fixture.player.brain, stored.fixture.player.role, stored.fixture.opponent.brain)
            if stored.outcome.faults[0]:
                self._broke.add(key)
            earlier = self.played.get(key) or ()
            self.played[key] = None if stored.outcome.faults[1] else [*earlier, *stored.outcome.scores]

    def against(self, brain: str, role: str, opponents: Sequence[Player]) -> dict[str, Estimate]:
        """A brain's score against each opponent that it has played.

        One that forfeited any games has the nominal loss, as in a single match.
        """
        keys = {each.name: (brain, role, each.brain.id) for each in opponents}
        return {
            name: Estimate(min(scores), 0.0, len(scores), is_forfeit=True)
            if key in self._broke
            else mean_score(scores, self._trials)
            for name, key in keys.items()
            if (scores := self.played.get(key))
        }

    def forfeited(self, brain: str, role: str, opponents: Sequence[Player]) -> list[str]:
        """The names of the opponents that forfeited against this brain."""
        return [each.name for each in opponents if self.played.get((brain, role, each.brain.id), []) is None]


def top_up(
    league_store: LeagueStore, play: BilledPlay, purpose: str, wanted: Iterable[tuple[Entrant, Player, int]]
) -> None:
    """Play the games that each pair still lacks of the number that is wanted."""
    store, played, owed = league_store.workspace.store, Scores(league_store).played, dict[object, Fixture]()
    for entrant, opponent, games in sorted(wanted, key=lambda each: each[2]):  # so that a pair's largest request stands
        key = (entrant.brain, entrant.role, opponent.brain.id)
        scores, games = played.get(key, []), league_store.arena.whole_rotations(games, entrant.role)
        if scores is not None and len(scores) < games:
            opposite = league_store.arena.opposite(league_store.arena.roles[entrant.role]).name
            owed[key] = Fixture(
                player=entrant,
                opponent=store.entrant(opponent, opposite),
                seed=seed_of(*key, len(scores)),
                games=games - len(scores),
                ticks=league_store.arena.ticks,
            )
    fixtures = list(owed.values())

    def enter(index: int, result: MatchResult) -> None:
        with league_store.workspace.transaction():
            league_store.enter(league_store.schedule(fixtures[index], None), fixtures[index], result)

    if fixtures:
        play(purpose, [league_store.match(each) for each in fixtures], enter)
