"""Turns stored games into the rows that a network is fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from brains.learners.fitting import Examples, Method
from brains.learners.returns import discounted
from harness.matches.kept_games import LOG_PREFIX, Record
from harness.workspace.game_store import GameFacts, GameStore

HORIZONS_A_GAME = 20  # by default
MAX_NUMBERS = 40_000_000  # of inputs in one fit, which is 160 MB


@dataclass(frozen=True)
class Task:
    """What a network is to learn."""

    inputs: str  # a name in the brain's log
    method: Method
    target: str  # another, unless the method is temporal differences
    horizon: int  # the ticks over which a later score fades to 1/e, or 0 for the default
    game_ticks: int
    ends_at_a_score: bool  # whether an episode ends whenever the score changes


@dataclass(frozen=True)
class Data:
    examples: Examples
    opponents: list[str]  # of each game
    unfinite_rows: int  # that were left out for a NaN or an infinity


def read_examples(store: GameStore, games: Mapping[int, GameFacts], task: Task) -> Data | None:
    """The rows of these games, from the first until there are enough. None if fewer than two games have any."""
    names = [LOG_PREFIX + each for each in (task.inputs, task.target) if each] + ["tick", "trial", "score_so_far"]
    parts, opponents, unfinite, numbers = list[tuple[Any, ...]](), [], 0, 0
    for number, facts in games.items():
        if not (record := store.record(number, names)):
            continue
        logged = [record[name].reshape(len(record[name]), -1) for name in names[:-3]]
        is_written = np.all([~np.isnan(each[:, 0]) for each in logged], axis=0)
        rows = np.flatnonzero(np.all([np.isfinite(each).all(axis=1) for each in logged], axis=0))
        unfinite += int(is_written.sum()) - len(rows)
        if len(rows):
            aims = (logged[1][rows], np.zeros(len(rows))) if task.target else _steps(record, facts.score, rows, task)
            parts.append((logged[0][rows], *aims))
            opponents.append(facts.opponent)
            numbers += parts[-1][0].size
        if numbers > MAX_NUMBERS:
            break
    if len(parts) < 2:
        return None
    inputs, targets, carried = (np.concatenate(each, dtype=np.float32) for each in zip(*parts, strict=True))
    owners = np.repeat(np.arange(len(parts)), [len(each[0]) for each in parts])
    return Data(Examples(inputs, targets, owners, None if task.target else carried), opponents, unfinite)


def _steps(record: Record, final_score: float, rows: Any, task: Task) -> tuple[Any, Any]:
    """For each of these rows, the discounted score before the next of them, and the share of its value that counts."""
    ticks, rewards = record["tick"], np.diff(record.get("score_so_far", 0.0 * record["tick"]), append=final_score)
    is_last = np.diff(record["trial"], append=-1) != 0
    if task.ends_at_a_score:
        is_last |= rewards != 0
    episodes = np.cumsum(is_last) - is_last
    # A score that comes only at the end of a game or a trial is all that there is to learn from, so it never fades.
    is_continuing = "score_so_far" in record and not record["trial"].any()
    horizon = task.horizon or (task.game_ticks / HORIZONS_A_GAME if is_continuing else np.inf)

    def shares(these: Any) -> Any:
        """How much each of these rows takes from the next of them."""
        return np.append(np.exp(-np.diff(ticks[these]) / horizon) * (np.diff(episodes[these]) == 0), 0)

    returns = discounted(rewards[None], shares(slice(None))[None])[0][rows]
    carried = shares(rows)
    return (returns - carried * np.append(returns[1:], 0))[:, None], carried
