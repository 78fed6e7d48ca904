"""The literal tables with which a brain declares its tunables, its state and what it logs."""

import ast
import copy
import keyword
import math
import sys
from typing import Any, NamedTuple, cast

import numpy as np

TUNABLE, STATE, LOG = "TUNABLE", "STATE", "LOG"
MAX_TUNABLES = 256
MAX_DESCRIPTION = 200  # characters
MEMORY_FLOATS = 1000  # in `view.memory`, which `view.state` gives names to
MAX_LOGGED = 1024  # numbers a tick

Layout = np.dtype[np.void]


class BadTable(ValueError):
    """The error for a table that cannot be read. It says what the table should be."""


class Tunable(NamedTuple):
    """One entry of a brain's `TUNABLE` table."""

    value: float
    low: float
    high: float
    description: str = ""


def assigned_table(statement: ast.stmt, name: str) -> ast.expr | None:
    """The expression that a statement gives to this name, if it does."""
    match statement:
        case ast.Assign([ast.Name(found)], table) | ast.AnnAssign(ast.Name(found), _, table) if found == name:
            return table
    return None


def read_tunables(table: ast.expr) -> dict[str, Tunable]:
    problem = BadTable(
        f"line {table.lineno}: {TUNABLE} must be a literal of up to {MAX_TUNABLES} entries "
        '`"name": (value, low, high)`, with low <= value <= high. '
        f"A description of up to {MAX_DESCRIPTION} characters may follow `high`."
    )
    try:
        entries = {name: _tunable(*parts) for name, parts in ast.literal_eval(table).items()}
        are_written_out = all(isinstance(entry, ast.Tuple | ast.List) for entry in cast(ast.Dict, table).values)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise problem from error
    if not (are_written_out and all(map(is_field_name, entries)) and len(entries) <= MAX_TUNABLES):
        raise problem
    return entries


def _tunable(value: Any, low: Any, high: Any, description: Any = "") -> Tunable:
    is_in_range = -sys.float_info.max <= float(low) <= float(value) <= float(high) <= sys.float_info.max
    if not (is_in_range and isinstance(description, str) and len(description) <= MAX_DESCRIPTION):
        raise ValueError
    return Tunable(float(value), float(low), float(high), " ".join(description.split()))


def without_descriptions(statement: ast.stmt) -> ast.stmt:
    """The statement, or if it is a `TUNABLE` table a copy with only its numbers."""
    if not assigned_table(statement, TUNABLE):
        return statement
    statement = copy.deepcopy(statement)
    for entry in getattr(assigned_table(statement, TUNABLE), "values", ()):
        if isinstance(entry, ast.Tuple | ast.List):
            del entry.elts[3:]
    return statement


def read_state(table: ast.expr) -> Layout:
    """The record that a `STATE` table lays over `view.memory`."""
    fields = _fields(table, STATE, {"float": np.float64, "int": np.int64}, MEMORY_FLOATS)
    return np.dtype({"names": list(fields), "formats": list(fields.values()), "itemsize": 8 * MEMORY_FLOATS})


def read_log(table: ast.expr) -> Layout:
    """The record that a brain with a `LOG` table may fill in each tick."""
    return np.dtype(list(_fields(table, LOG, {"float": np.float32}, MAX_LOGGED).items()))


def _fields(table: ast.expr, name: str, kinds: dict[str, type], most: int) -> dict[str, np.dtype[Any]]:
    problem = BadTable(
        f"line {table.lineno}: {name} must be a literal table that gives each name {' or '.join(kinds)}, a length or a "
        f'shape, as in `{{"timer": float, "plan": 4, "targets": (5, 2)}}`. It may have up to {most:,} numbers in all.'
    )
    if not isinstance(table, ast.Dict):
        raise problem
    try:
        pairs = zip(table.keys, table.values, strict=True)
        fields = {ast.literal_eval(cast(ast.expr, key)): _field(entry, kinds, most) for key, entry in pairs}
    except (ValueError, TypeError, KeyError) as error:
        raise problem from error
    if not (all(map(is_field_name, fields)) and 0 < sum(math.prod(each.shape) for each in fields.values()) <= most):
        raise problem
    if taken := next((each for each in fields if hasattr(np.void, each)), None):
        raise BadTable(f"line {table.lineno}: NumPy's records have a `{taken}` of their own. Rename it in {name}.")
    return fields


def _field(entry: ast.expr, kinds: dict[str, type], most: int) -> np.dtype[Any]:
    if isinstance(entry, ast.Name):
        return np.dtype(kinds[entry.id])
    written = ast.literal_eval(entry)
    shape = written if isinstance(written, tuple) else (written,)
    if not (all(type(size) is int and size > 0 for size in shape) and math.prod(shape) <= most):
        raise ValueError
    return np.dtype((kinds["float"], shape))


def is_field_name(name: object) -> bool:
    """Whether a name can follow a dot, as a field of a named tuple or of a record."""
    return isinstance(name, str) and name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name)
