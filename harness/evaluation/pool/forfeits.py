"""Keeps the seed of each game that a line's brains forfeit, and plays it again with later ones."""

from dataclasses import replace

from harness.arenas.registry import load_arena
from harness.evaluation.guardrails import Play
from harness.evaluation.league.store import LeagueStore
from harness.matches.match import Fault, Match, MatchResult, Player
from harness.workspace.folder import Workspace
from harness.workspace.gate_store import Forfeit, GateStore
from harness.workspace.records import Line

# Finding the game behind any other kind of fault would cost a long wait for each try.
QUICK_FAULTS = ("raised", "illegal", "exited")
MAX_FORFEITS_FOUND = 4  # in one match, whose other games are then given up
MAX_PLAYED_AGAIN = 32  # the most recent


def split_around_forfeits(result: MatchResult, play: Play, most: int) -> list[MatchResult]:
    """The parts of a forfeited match, found by halving it: whole ones, and up to so many single forfeited games."""
    pending, parts, found = [result], [], 0
    while pending:
        part = pending.pop()
        match, fault = part.match, part.fault or part.opponent_fault
        if not fault or match.games == 1:
            parts.append(part)
            found += fault is not None
        elif found < most and fault.kind in QUICK_FAULTS:
            half = match.games // 2
            later = replace(match, first_game=match.first_game + half, games=match.games - half)
            pending += play([later, replace(match, games=half)])
    return parts


class Forfeits:
    """The forfeits of one line's brains. None against a yardstick is ever among them."""

    def __init__(self, workspace: Workspace, line: Line) -> None:
        self._workspace, self._line = workspace, line
        self._store, self._gate_store = workspace.store, GateStore(workspace.connection, line.name)

    def keep(self, result: MatchResult) -> None:
        """Store a result's seed, if its player forfeited an ordinary match in the line's role."""
        match = result.match
        is_ordinary = match.starts is None and not (match.ticks or match.variants or match.rules)
        if result.fault and result.fault.kind in QUICK_FAULTS and is_ordinary and match.role == self._line.role:
            arena = load_arena(match.arena)
            forfeit = Forfeit(
                brain=self._store.entrant(match.player, self._line.role),
                other=self._store.entrant(match.opponent, arena.opposite(arena.roles[self._line.role]).name),
                is_player=True,
                format=None if match.arena == self._line.arena else match.arena,
                seed=match.seed,
                first_game=match.first_game,
                games=match.games,
                handicap=match.handicap,
            )
            self._gate_store.add_forfeit(forfeit)

    def collect_from_the_league(self, brain_id: str) -> None:
        """Store the seeds of the league's matches that this brain has forfeited."""
        for stored in LeagueStore(self._workspace, self._line.arena).forfeited(brain_id):
            assert stored.outcome
            fixture = stored.fixture
            sides = (fixture.player, fixture.opponent)
            for side, fault in enumerate(stored.outcome.faults):
                if fault and fault.kind in QUICK_FAULTS and sides[side].brain == brain_id:
                    forfeit = Forfeit(
                        brain=sides[side],
                        other=sides[1 - side],
                        is_player=side == 0,
                        seed=fixture.seed,
                        first_game=0,
                        games=fixture.games,
                    )
                    self._gate_store.add_forfeit(forfeit)

    def first_repeated(self, player: Player, play: Play) -> Fault | None:
        """Play the forfeited games again with this brain. Returns its first fault, if it has one."""
        kept = list(self._gate_store.forfeits().items())[-MAX_PLAYED_AGAIN:]
        games = [each for each in (self._narrowed(key, forfeit, play) for key, forfeit in kept) if each.games]
        results = play([self._match(each, player) for each in games])
        faults = (r.fault if each.is_player else r.opponent_fault for each, r in zip(games, results, strict=True))
        return next(filter(None, faults), None)

    def _narrowed(self, key: str, forfeit: Forfeit, play: Play) -> Forfeit:
        """The forfeit with its one game, which is looked for only once."""
        if forfeit.games <= 1:
            return forfeit
        [whole] = play([self._match(forfeit, self._store.entered(forfeit.brain))])
        parts = split_around_forfeits(whole, play, MAX_FORFEITS_FOUND)
        game = next((p.match.first_game for p in parts if (p.fault if forfeit.is_player else p.opponent_fault)), None)
        narrowed = forfeit.model_copy(update={"games": 0} if game is None else {"first_game": game, "games": 1})
        self._gate_store.update_forfeit(key, narrowed)
        return narrowed

    def _match(self, forfeit: Forfeit, player: Player) -> Match:
        other = self._store.entered(forfeit.other)
        first, second = (player, other) if forfeit.is_player else (other, player)
        role = self._line.role if forfeit.is_player else forfeit.other.role
        return Match(
            forfeit.format or self._line.arena,
            first,
            second,
            forfeit.games,
            forfeit.seed,
            role=role,
            first_game=forfeit.first_game,
            handicap=forfeit.handicap,
        )
