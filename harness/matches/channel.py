"""What a referee and one seat share: a block of memory, and a byte each way per tick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from mmap import mmap
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.arenas.tables import MAX_LOGGED, MAX_TUNABLES, Layout
from harness.matches.batches import MAX_BATCH
from sim.arena import Board, Floats, Ints, Role

NEW_BATCH, NEXT_TICK = b"B", b"T"
DONE, RAISED = b".", b"!"  # the second is followed by a traceback
STATEFUL = b"S"  # the brain keeps state that games would share
BRAINS_FOLDER = "brains"  # in the cache
CHECKOUT_FOLDER = "checkout"
MAX_WEIGHTS = 1 << 21  # in all of a practice brain's rows. Pages that nobody touches cost nothing
MAX_REPLY = 4096  # a pipe delivers this much in one piece


@dataclass(frozen=True)
class SeatPlan:
    """The settings of a new seat: its brain's folder, its role, and what its sandbox grants."""

    folder: Path
    compiled: Path  # where its compiled code is kept
    role: Role
    modules: tuple[str, ...]
    packages: tuple[str, ...]
    sandbox: bool
    aisoccer_class: tuple[str, str] | None = None  # the module and the name, for an ai-soccer brain
    alone: bool = False  # it plays one game, and ends
    state: Layout | None = None  # of `view.state`, if the brain has one
    log: Layout | None = None
    may_skip_checks: bool = False  # whether `boundscheck=False` is honoured


def shared_layout(role: Role) -> np.dtype[np.void]:
    """The layout of a seat's shared memory."""
    return np.dtype(
        [
            ("views", np.float64, (MAX_BATCH, role.view_size)),
            ("moves", np.float64, (MAX_BATCH, math.prod(role.move_shape))),
            ("acting", np.int64, (MAX_BATCH,)),
            ("rng_words", np.uint64, (MAX_BATCH, 4)),  # a generator's state, which gives no seed away
            ("params", np.float64, (MAX_BATCH * MAX_TUNABLES,)),
            ("logs", np.float32, (MAX_BATCH * MAX_LOGGED,)),
            ("trespass", "S256", (1,)),
            ("compiling", np.int64, (1,)),
            ("games", np.int64, (1,)),
            ("place", np.int64, (1,)),  # which of the arena's seats this is
            ("weights_shape", np.int64, (2,)),
            ("weights_row", np.int64, (MAX_BATCH,)),
            ("weights", np.float32, (MAX_WEIGHTS,)),
        ]
    )


class Shared:
    """The memory that a referee shares with one seat, as named arrays."""

    def __init__(self, descriptor: int, role: Role) -> None:
        layout = shared_layout(role)
        parts = np.ndarray((), layout, mmap(descriptor, layout.itemsize))
        self.rng_words, self._params, self.games = parts["rng_words"], parts["params"], parts["games"]
        self.place, self._logs = parts["place"], parts["logs"]
        self._weights, self._shape, self._row = parts["weights"], parts["weights_shape"], parts["weights_row"]
        self.trespass, self.compiling = parts["trespass"], parts["compiling"]
        self._board = Board(parts["views"], parts["moves"].reshape(-1, *role.move_shape), parts["acting"])

    def params(self, games: int, count: int) -> Floats:
        rows: Floats = self._params[: games * count].reshape(games, count)
        return rows

    def logs(self, games: int, layout: Layout) -> NDArray[np.void]:
        """What a brain with a `LOG` table has logged in this tick, as a record for each game."""
        return self._logs.view(np.uint8)[: games * layout.itemsize].view(layout)

    def put_weights(self, table: NDArray[np.float32], rows: Sequence[int]) -> None:
        self._shape[:], self._row[: len(rows)], self._weights[: table.size] = table.shape, rows, table.ravel()

    def weights(self, games: int) -> tuple[NDArray[np.float32], Ints] | None:
        """A practice brain's table, and each game's row of it."""
        size = self._shape.prod()
        return (self._weights[:size].reshape(self._shape), self._row[:games]) if size else None

    def board(self, games: int) -> Board:
        return Board(self._board.views[:games], self._board.moves[:games], self._board.acting[:games])
