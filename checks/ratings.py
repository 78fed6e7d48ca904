"""Ratings and leads, in the arena's own unit."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from checks.intervals import TAIL, Estimate, t_quantile
from checks.standings import Meeting, Meetings

PAIRS_AT_ONCE = 128
Floats = NDArray[np.float64]


def is_measured(meeting: Meeting | None) -> bool:
    return meeting is not None and meeting.sound > 1


def weighted(meetings: Sequence[Meeting], weights: Sequence[float], tail: float = TAIL) -> Estimate:
    """A weighted sum of mean margins, with Welch's interval."""
    shares = [weight**2 * each.variance for each, weight in zip(meetings, weights, strict=True)]
    spread = sum(share**2 / (each.sound - 1) for each, share in zip(meetings, shares, strict=True))
    mean = sum(weight * each.mean for each, weight in zip(meetings, weights, strict=True))
    return Estimate(mean, _margin(sum(shares), spread, tail), sum(each.sound for each in meetings))


def lead(meetings: Meetings, one: str, other: str, tail: float = TAIL) -> Estimate | None:
    """How much better one does than the other against the opponents that both met, and against each other.

    After a round robin it is the difference of their ratings. Otherwise it is blind to who had the easier draw.
    """
    mine, theirs = meetings.get(one, {}), meetings.get(other, {})
    common = [name for name in mine if is_measured(mine[name]) and is_measured(theirs.get(name))]
    terms = [(side[name], sign) for name in common for side, sign in ((mine, 1), (theirs, -1))]
    direct = 2 * is_measured(mine.get(other))
    terms += [(mine[other], direct)] if direct else []
    if not terms:
        return None
    return weighted([each for each, _ in terms], [sign / (len(common) + direct) for _, sign in terms], tail)


def ratings(meetings: Meetings, roles: Mapping[str, str]) -> dict[str, Estimate]:
    """Each brain's margin over the average of its role, had all met all: least squares on the pairs' mean margins.

    A brain that no chain of games links to the main group has none.
    """
    names = _main_group(meetings)
    place = {name: index for index, name in enumerate(names)}
    pairs = [m for name in names for m in meetings[name].values() if is_measured(m) and place[name] < place[m.other]]
    if not pairs:
        return {}
    ones, others = np.array([(place[each.one], place[each.other]) for each in pairs]).T
    means, variances, games = np.array([(each.mean, each.variance, each.sound) for each in pairs]).T
    alike = np.equal.outer(*[np.array([roles[name] for name in names])] * 2)
    met = np.zeros_like(alike)
    met[ones, others] = met[others, ones] = True
    inverse, centring = _inverse_laplacian(met), np.eye(len(names)) - alike / alike.sum(axis=1, keepdims=True)
    fitted = inverse @ np.bincount(np.r_[ones, others], np.r_[means, -means])
    influence, variance, spread = inverse @ centring, np.zeros(len(names)), np.zeros(len(names))
    for part in np.array_split(np.arange(len(pairs)), -(-len(pairs) // PAIRS_AT_ONCE)):
        shares = (influence[ones[part]] - influence[others[part]]) ** 2  # (pairs, brains)
        variance += variances[part] @ shares
        spread += variances[part] ** 2 / (games[part] - 1) @ shares**2
    # Play is not a ladder, so a pair that did not meet might have surprised us as much as those that did.
    unmet = np.diag(centring @ (inverse - _inverse_laplacian(alike if alike.all() else ~alike)) @ centring.T)
    spare_pairs = len(pairs) - len(names) + 1
    if unmet.max() > 1e-9:
        if not spare_pairs:
            return {name: Estimate(float(r), None, 0) for name, r in zip(names, centring @ fitted, strict=True)}
        leverage = inverse[ones, ones] + inverse[others, others] - 2 * inverse[ones, others]
        misfit = ((means - fitted[ones] + fitted[others]) ** 2 - (1 - leverage) * variances).sum() / spare_pairs
        surprise = np.maximum(unmet, 0) * max(misfit, 0)
        variance, spread = variance + surprise, spread + surprise**2 / spare_pairs
    counts = np.bincount(np.r_[ones, others], np.r_[games, games])
    figures = zip(names, (centring @ fitted).tolist(), variance.tolist(), spread.tolist(), counts, strict=True)
    return {name: Estimate(mean, _margin(v, s, TAIL), int(count)) for name, mean, v, s, count in figures}


def _margin(variance: float, spread: float, tail: float) -> float:
    """`spread` sums each part of the variance, squared and divided by its degrees of freedom."""
    return t_quantile(int(variance**2 / spread + 1.5), tail) * math.sqrt(variance) if spread else 0.0


def _inverse_laplacian(linked: NDArray[np.bool_]) -> Floats:
    """The pseudo-inverse, for a connected graph."""
    inverse: Floats = np.linalg.inv(np.diag(linked.sum(axis=1)) - linked + 1 / len(linked)) - 1 / len(linked)
    return inverse


def _main_group(meetings: Meetings) -> list[str]:
    groups: list[list[str]] = []
    seen: set[str] = set()
    for start in meetings:
        groups.append([] if start in seen else [start])
        seen.add(start)
        for name in groups[-1]:  # which grows as it is read
            linked = [each.other for each in meetings[name].values() if is_measured(each) and each.other not in seen]
            seen.update(linked)
            groups[-1] += linked
    return max(groups, key=len, default=[])
