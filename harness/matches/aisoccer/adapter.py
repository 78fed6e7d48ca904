"""Plays an ai-soccer class from a seat, calling it as its own engine does."""

import importlib
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.matches import drivers
from harness.matches.aisoccer.outside_state import checksum
from harness.matches.channel import CHECKOUT_FOLDER, SeatPlan, Shared

COLOURS = ("blue", "red")
TICKS_BETWEEN_CHECKS = 256


class SharesState(Exception):
    """The error for a brain that has changed something outside its instance.

    Its games would not be independent in one process.
    """


class AiSoccerDriver:
    """A loaded ai-soccer class, of which each game gets an instance."""

    def __init__(self, plan: SeatPlan, shared: Shared) -> None:
        assert plan.aisoccer_class
        self._plan, self._shared, self._folder = plan, shared, str(plan.folder / CHECKOUT_FOLDER)
        roots = sorted(Path(self._folder).iterdir(), key=lambda root: int(root.name))
        sys.path[:0] = map(str, roots)
        theirs = {
            path.stem
            for root in roots
            for path in root.iterdir()
            if path.suffix == ".py" or (path / "__init__.py").exists()
        }
        for name in [name for name in sys.modules if name.partition(".")[0] in theirs]:
            del sys.modules[name]  # such as the harness's own `sim`
        os.chdir(roots[0])  # its own engine is run from the checkout
        _seed_globals(0)
        module, name = plan.aisoccer_class
        self._kind = getattr(importlib.import_module(module), name)
        self._untouched = checksum(self._folder)

    def for_batch(self) -> Callable[[], None]:
        """The function that plays one tick of a new batch."""
        generators = drivers.seeded_generators(self._shared)
        board, side = self._shared.board(len(generators)), int(self._shared.place[0])
        if self._plan.alone:
            _seed_globals(int(self._shared.rng_words[0, 0] % 2**32))
        brains: list[Any] = [None] * len(generators)
        scores, kick_offs, tick = [(0, 0)] * len(brains), [0] * len(brains), 0
        columns, fields = self._plan.role.columns(), self._plan.role.view

        def think() -> None:
            nonlocal tick
            views = board.views.copy()  # a brain may keep its arguments, or change them
            *arrays, mine, theirs, times = (views[:, columns[each.name]].reshape(-1, *each.shape) for each in fields)
            rows = zip(*arrays, mine.astype(int).tolist(), theirs.astype(int).tolist(), times.tolist(), strict=True)
            for game, arguments in enumerate(rows):
                if not board.acting[game]:
                    continue
                if not tick:
                    brains[game] = self._kind()
                    brains[game].rng = generators[game]
                if arguments[6:8] != scores[game]:
                    _announce(brains[game], side, arguments[6] > scores[game][0], tick - kick_offs[game])
                    scores[game], kick_offs[game] = arguments[6:8], tick
                board.moves[game] = drivers.as_move(brains[game].move(*arguments), self._plan.role.move_shape)
            is_last = times.max() * (tick + 1) > tick - 1e-6  # true of the first tick too
            if (is_last or tick % TICKS_BETWEEN_CHECKS == 0) and self.shares_state():
                raise SharesState
            tick += 1

        return think

    def shares_state(self) -> bool:
        """Whether the brain has changed anything that other games in this process could see."""
        return not self._plan.alone and checksum(self._folder) != self._untouched


def _announce(brain: Any, side: int, scored: bool, ticks: int) -> None:
    colour, info = COLOURS[side if scored else 1 - side], {"ticks_elapsed": ticks}
    if callback := getattr(brain, "on_goal_scored" if scored else "on_goal_conceded", None):
        callback(colour, info)


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
