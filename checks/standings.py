"""What a league's games add up to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

POINTS_FOR_A_WIN = 3


class Meeting(NamedTuple):
    """Games between two brains, from the first one's side. A margin is half the difference of their scores."""

    one: str
    other: str
    games: int = 0
    won: int = 0
    drawn: int = 0
    conceded: int = 0  # the games that the other won. When both forfeit, neither wins
    scored_for: float = 0.0
    scored_against: float = 0.0
    sound: int = 0  # the games with no forfeit, which alone have margins
    margins: float = 0.0
    squared_margins: float = 0.0

    def turned(self) -> "Meeting":
        one, other, games, won, drawn, conceded, scored_for, against, sound, margins, squares = self
        return Meeting(other, one, games, conceded, drawn, won, against, scored_for, sound, -margins, squares)

    @property
    def mean(self) -> float:
        return self.margins / self.sound

    @property
    def variance(self) -> float:
        """The variance of the mean margin."""
        return max(self.squared_margins - self.margins * self.mean, 0.0) / (self.sound - 1) / self.sound

    @classmethod
    def of(cls, one: str, other: str, margins: NDArray[np.float64], scored: tuple[float, float] = (0, 0)) -> Self:
        won, drawn, conceded = (int(np.count_nonzero(each)) for each in (margins > 0, margins == 0, margins < 0))
        sums = float(margins.sum()), float(margins @ margins)
        return cls(one, other, len(margins), won, drawn, conceded, *scored, len(margins), *sums)


Meetings = dict[str, dict[str, Meeting]]  # by one brain and then the other, both ways round


def pooled(meetings: Iterable[Meeting]) -> Meetings:
    pairs: Meetings = {}
    for meeting in meetings:
        one, other = meeting.one, meeting.other
        if earlier := pairs.setdefault(one, {}).get(other):
            meeting = Meeting(one, other, *(a + b for a, b in zip(earlier[2:], meeting[2:], strict=True)))  # type: ignore[arg-type]
        pairs[one][other], pairs.setdefault(other, {})[one] = meeting, meeting.turned()
    return pairs


@dataclass(frozen=True)
class ResultCounts:
    played: int = 0
    won: int = 0
    drawn: int = 0
    scored_for: float = 0.0
    scored_against: float = 0.0
    forfeited: int = 0

    @property
    def lost(self) -> int:
        return self.played - self.won - self.drawn

    @property
    def points(self) -> int:
        return POINTS_FOR_A_WIN * self.won + self.drawn

    @property
    def rank(self) -> tuple[float, float, float]:
        """The sort key of points, difference and score, in which more is better.

        It goes by the game, so a bye neither helps nor harms. The last part ranks shared rewards.
        """
        played = max(self.played, 1)
        return self.points / played, (self.scored_for - self.scored_against) / played, self.scored_for / played

    def standing(self, is_mixed: bool) -> tuple[float, ...]:
        """The sort key for a league's table.

        Of unequal roles one may lose nearly every game, so there its scores rank a brain, after its forfeits.
        """
        return (-self.forfeited / max(self.played, 1), *self.rank[1:]) if is_mixed else self.rank


def record_of(meetings: Sequence[Meeting]) -> ResultCounts:
    counts = {"played": "games"} | {name: name for name in ("won", "drawn", "scored_for", "scored_against")}
    forfeited = sum(each.games - each.won for each in meetings if not each.sound)
    return ResultCounts(
        **{name: sum(getattr(each, count) for each in meetings) for name, count in counts.items()}, forfeited=forfeited
    )


def records(meetings: Meetings) -> dict[str, ResultCounts]:
    return {name: record_of(list(each.values())) for name, each in meetings.items()}
