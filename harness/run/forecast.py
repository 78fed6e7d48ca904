"""Estimates how long the games of an author's call still have to go. Nothing is decided by it."""

import time

PRIOR_SHARE = 0.05  # of the games, after which their own pace counts as much as the first estimate


class Forecast:
    """The games that one call expects to play, and their pace so far."""

    def __init__(self) -> None:
        self.is_announced = False  # whether the call has been allowed the games that it asked for
        self._games = self._played = 0
        self._seconds: float | None = None
        self._started = 0.0

    def announce(self, games: int, seconds: float | None) -> None:
        """Expect so many games, in about so long if that is known. Games within an earlier plan change nothing."""
        self.expect(games, seconds)
        self.is_announced = True

    def expect(self, games: int, seconds: float | None = None) -> None:
        if self._played >= self._games:
            self._games, self._played, self._seconds, self._started = games, 0, seconds, time.monotonic()

    def advance(self, games: int) -> None:
        self._played += games

    def skip(self, games: int) -> None:
        """Take off games that need no playing, and so say nothing about the pace."""
        if self._seconds and games:
            self._seconds *= max(1 - games / self._games, 0) if self._games > 0 else 0
        self._games -= games

    def seconds_left(self) -> float | None:
        games, played, prior = self._games, self._played, self._seconds
        if played >= games or (prior is None and not played):
            return None
        seconds, weight = time.monotonic() - self._started, float(played)
        if prior is not None:
            seconds, weight = seconds + PRIOR_SHARE * prior, weight + PRIOR_SHARE * games
        estimate = (games - played) * seconds / weight
        return estimate if played else prior  # until then, the time has gone on starting up
