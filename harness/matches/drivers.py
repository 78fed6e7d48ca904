"""Calls a brain once for each game of a batch: from a compiled loop if it is compiled, else from Python."""

import ctypes
import functools
import itertools
import warnings
from collections.abc import Callable
from types import ModuleType, TracebackType
from typing import Any

import numpy as np
from numba.extending import is_jitted
from numpy.random.bit_generator import ISeedSequence

from harness.arenas.tables import MEMORY_FLOATS
from harness.matches.channel import SeatPlan, Shared
from harness.matches.compiled_views import read_arrays
from sim.arena import AFRESH, Board, Role


class KnownWords(ISeedSequence):
    """Starts a generator where the game's own seed sequence would, without holding the seed."""

    def __init__(self, words: Any) -> None:
        self._words = words.copy()

    def generate_state(self, n_words: int, dtype: Any = np.uint64) -> Any:
        return self._words


def seeded_generators(shared: Shared) -> list[np.random.Generator]:
    sequences: list[Any] = [KnownWords(words) for words in shared.rng_words[: int(shared.games[0])]]
    return [np.random.Generator(np.random.PCG64(sequence)) for sequence in sequences]


def for_batch(driver: ModuleType, plan: SeatPlan, shared: Shared) -> Callable[[], object]:
    """A function that fills the board with the brain's moves, for one tick of a new batch."""
    games, role = int(shared.games[0]), plan.role
    board, memory = shared.board(games), np.zeros((games, MEMORY_FLOATS))
    generators = seeded_generators(shared)
    values, weights = shared.params(games, len(driver.Params._fields)), shared.weights(games)
    params = [weights[0][row] for row in weights[1]] if weights else [driver.Params(*row) for row in values.tolist()]
    extras: list[list[Any]] = [list(memory), params, generators]
    parts, logged = _optional_parts(driver, plan, shared, memory)
    extras += [[each] * games if isinstance(each, tuple) else list(each.view(np.recarray)) for each in parts]
    if not is_jitted(driver.move):
        return _plain(driver, role, board, extras, logged)
    addresses, cursor = _addresses(generators), np.zeros(1, np.int64)
    arguments = (*board, memory, weights or values, addresses, cursor, *parts, *(() if logged is None else (logged,)))

    def think() -> None:
        try:
            driver.drive(*arguments)
        except (ArithmeticError, LookupError, AssertionError, ValueError) as error:
            board.acting[:] = np.arange(games) == cursor[0]
            raise error.with_traceback(_where_it_fails(driver, role, board, extras, error)) from None

    return think


def _optional_parts(driver: ModuleType, plan: SeatPlan, shared: Shared, memory: Any) -> tuple[list[Any], Any]:
    """Whichever the view has of each game's state, each game's log and the arrays. Also the logs as plain numbers."""
    parts, logged = [], None
    if plan.state:
        parts.append(memory.view(plan.state)[:, 0])
    if plan.log:
        parts.append(shared.logs(len(memory), plan.log))
        logged = parts[-1].view(np.float32).reshape(len(memory), -1)
    if "arrays" in driver.PARTS:
        parts.append(_arrays(driver))
    return parts, logged


@functools.cache
def _arrays(driver: ModuleType) -> Any:
    return driver.Arrays(*read_arrays(str(driver.__file__), driver.Arrays._fields))


def _own_compiled(brain: ModuleType) -> dict[str, Any]:
    functions = {name: each for name, each in vars(brain).items() if is_jitted(each)}
    return {name: each for name, each in functions.items() if each.py_func.__module__ == brain.__name__}


def _addresses(generators: list[np.random.Generator]) -> Any:
    interfaces = [generator.bit_generator.ctypes for generator in generators]
    functions = ("next_uint64", "next_uint32", "next_double")
    shared_by_all = [ctypes.cast(getattr(interfaces[0], name), ctypes.c_void_p).value for name in functions]
    return np.array([[each.state_address, *shared_by_all] for each in interfaces], np.uintp)


def _where_it_fails(
    driver: ModuleType, role: Role, board: Board, extras: list[list[Any]], error: Exception
) -> TracebackType | None:
    """Compiled code keeps no line numbers, so the move is tried again as plain Python."""
    vars(driver.brain).update({name: each.py_func for name, each in _own_compiled(driver.brain).items()})
    vars(driver)["move"] = driver.move.py_func
    warnings.filterwarnings("error", ".* in scalar (divide|floor_divide|remainder)")  # where numba raises
    try:
        _plain(driver, role, board, extras, None)()
    except Exception as again:  # noqa: BLE001 (any other failure only means that the line stays unknown)
        is_same = isinstance(again, RuntimeWarning) and isinstance(error, ZeroDivisionError)
        return again.__traceback__ if is_same or type(again) is type(error) else None
    return None


def _plain(driver: ModuleType, role: Role, board: Board, extras: list[list[Any]], logged: Any) -> Callable[[], object]:
    """Array fields are sliced once for the batch. Only the numbers are fetched each tick."""
    move, new_view = driver.move, functools.partial(tuple.__new__, driver.View)
    shape, games = role.move_shape, len(board.acting)
    blocks = [board.views[:, columns] for columns in role.columns().values()]
    fields = [list(block.reshape(games, *each.shape)) for each, block in zip(role.view, blocks, strict=True)]
    fields += extras
    numbers = [(index, blocks[index][:, 0], each.whole) for index, each in enumerate(role.view) if not each.shape]
    slots = [board.moves[game, ...] for game in range(games)]

    def think() -> None:
        for index, column, whole in numbers:
            fields[index] = (column.astype(int) if whole else column).tolist()
        views, acting = map(new_view, zip(*fields, strict=False)), board.acting.tolist()
        if logged is not None:
            logged.fill(np.nan)
        if AFRESH in acting:
            for memory in itertools.compress(extras[0], board.acting == AFRESH):
                memory.fill(0)
        for slot, view in itertools.compress(zip(slots, views, strict=False), acting):
            answer = move(view)
            is_ready = type(answer) is np.ndarray and answer.shape == shape
            slot[...] = answer if is_ready else as_move(answer, shape)

    return think


def as_move(answer: Any, shape: tuple[int, ...]) -> Any:
    array = np.asarray(answer)
    if array.dtype.kind not in "biuf" or array.shape != shape:
        raise ValueError(f"move must return numbers of shape {shape}, not {answer!r:.200}")
    return array
