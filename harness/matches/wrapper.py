"""The base of games that watch other games."""

from collections.abc import Mapping

from sim.arena import Floats, Games


class GamesWrapper:
    def __init__(self, games: Games) -> None:
        self._games = games

    def ticks_played(self) -> int:
        return self._games.ticks_played()

    def scores(self) -> Floats:
        return self._games.scores()

    def diagnostics(self) -> Mapping[str, Floats]:
        return self._games.diagnostics()
