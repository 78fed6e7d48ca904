"""Plays and reads scoring matches, outside the rounds. They are kept by brain id, so no game is played twice."""

from collections import Counter
from collections.abc import Iterable, Sequence

from checks.intervals import Estimate, mean_score
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.rounds import seed_of
from harness.evaluation.league.store import Fixture, LeagueStore
from harness.matches.match import MatchResult, Player
from harness.workspace.records import Entrant

Pairing = tuple[str, str, str]  # a brain's id, its role, and its opponent's id


class Scores:
    """The results of a league's scoring matches, as they stood when this was made."""

    def __init__(self, league_store: LeagueStore) -> None:
        self._trials = league_store.arena.trials(league_store.arena.ticks)
        self.played: dict[Pairing, list[float]] = {}
        self.opponent_forfeits = Counter[Pairing]()  # in a row, since the last match that gave scores
        self._broke: set[Pairing] = set()
        # Two processes may have played the same match at once, and it counts once.
        for stored in {each.fixture.seed: each for each in league_store.matches(None)}.values():
            assert stored.outcome
            key = (stored.fixture.player.brain, stored.fixture.player.role, stored.fixture.opponent.brain)
            fault, opponent_fault = stored.outcome.faults
            if opponent_fault:
                self.opponent_forfeits[key] += 1
                continue
            if fault:
                self._broke.add(key)
            self.opponent_forfeits[key] = 0
            self.played.setdefault(key, []).extend(stored.outcome.scores)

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
            if (scores := self.played.get(key)) and not self.opponent_forfeits[key]
        }

    def forfeited(self, brain: str, role: str, opponents: Sequence[Player]) -> list[str]:
        """The names of the opponents that forfeited their latest match against this brain."""
        return [each.name for each in opponents if self.opponent_forfeits[brain, role, each.brain.id]]


def top_up(
    league_store: LeagueStore, play: BilledPlay, purpose: str, wanted: Iterable[tuple[Entrant, Player, int]]
) -> None:
    """Play the games that each pair still lacks of the number that is wanted.

    A match that the opponent forfeits gives no score. It is played again at once, and then once in each later call.
    """
    requests = list(wanted)
    if not _play_missing(league_store, play, purpose, requests):
        return
    forfeits = Scores(league_store).opponent_forfeits
    again = [(one, other, games) for one, other, games in requests if forfeits[_pairing(one, other)] == 1]
    if again:
        _play_missing(league_store, play, purpose, again)


def _pairing(entrant: Entrant, opponent: Player) -> Pairing:
    return entrant.brain, entrant.role, opponent.brain.id


def _play_missing(
    league_store: LeagueStore, play: BilledPlay, purpose: str, wanted: Iterable[tuple[Entrant, Player, int]]
) -> bool:
    """Play one match for each pair that lacks games, and return whether any opponent forfeited."""
    arena, scores, owed = league_store.arena, Scores(league_store), dict[Pairing, Fixture]()
    for entrant, opponent, games in sorted(wanted, key=lambda each: each[2]):  # so that a pair's largest request stands
        key = _pairing(entrant, opponent)
        played, forfeits = len(scores.played.get(key, ())), scores.opponent_forfeits[key]
        missing, seed = arena.whole_rotations(games, entrant.role) - played, seed_of(*key, played)
        if forfeits:
            # The same seed would only bring a rare fault back.
            missing, seed = max(missing, arena.whole_rotations(1, entrant.role)), seed_of(*key, played, forfeits)
        if missing > 0:
            opposite = arena.opposite(arena.roles[entrant.role]).name
            rival = league_store.workspace.store.entrant(opponent, opposite)
            owed[key] = Fixture(player=entrant, opponent=rival, seed=seed, games=missing, ticks=arena.ticks)
    fixtures = list(owed.values())

    def enter(index: int, result: MatchResult) -> None:
        with league_store.workspace.transaction():
            league_store.enter(league_store.schedule(fixtures[index], None), fixtures[index], result)

    results = play(purpose, [league_store.match(each) for each in fixtures], enter) if fixtures else []
    return any(result.opponent_fault for result in results)
