"""A brain: one Python file, with at most one file of arrays beside it. Nothing here runs its code."""

import ast
import functools
import keyword
import symtable
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

from harness.errors import BadInput, blaming
from harness.files import read_bytes, read_text
from sim.cache import digest_of

MOST_SOURCE_BYTES = 1_000_000
MOST_ARRAY_BYTES = 64_000_000
MOST_TUNABLES = 256
TUNABLE = "TUNABLE"


class BadBrain(BadInput):
    """The source cannot be a brain."""


@dataclass(frozen=True)
class Program:
    """A brain's code with its `TUNABLE` table taken out, so that new values need no new compiling."""

    code: str
    params: dict[str, float]


@dataclass(frozen=True)
class Brain:
    source: str
    arrays: bytes = b""

    @functools.cached_property
    def id(self) -> str:
        return digest_of(self.source, self.arrays)

    @functools.cached_property
    def program(self) -> Program:
        """Raises BadBrain unless the source is Python that defines `move`."""
        for statement in self.tree.body:
            match statement:
                case ast.Assign([ast.Name(name)], table) | ast.AnnAssign(ast.Name(name), _, table) if (
                    name == TUNABLE and table
                ):
                    return Program(_without(self.source, statement), _tunable_values(table))
        return Program(self.source, {})

    @property
    def tree(self) -> ast.Module:
        if len(self.source.encode()) > MOST_SOURCE_BYTES:
            raise BadBrain(f"the source is over the limit of {MOST_SOURCE_BYTES:,} bytes.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.source)
                names = symtable.symtable(self.source, "brain.py", "exec").get_identifiers()
        except SyntaxError as error:
            raise BadBrain(f"line {error.lineno or 1}: {error.msg}.") from error
        except (RecursionError, MemoryError) as error:
            raise BadBrain("the code is nested too deeply to parse.") from error
        if "move" not in names:
            raise BadBrain("it defines no `move(view)` function.")
        return tree


def read_brain(path: Path) -> Brain:
    beside = path.with_suffix(".npz")
    arrays = read_bytes(beside, MOST_ARRAY_BYTES) if beside.is_file() else b""
    brain = Brain(read_text(path, MOST_SOURCE_BYTES), arrays)
    with blaming(path):
        _ = brain.program
    return brain


def _without(source: str, statement: ast.stmt) -> str:
    """Line numbers are kept, for tracebacks."""
    lines = source.encode().split(b"\n")
    first, last = statement.lineno - 1, (statement.end_lineno or statement.lineno) - 1
    rest = lines[first][: statement.col_offset] + b"pass" + lines[last][statement.end_col_offset :]
    lines[first : last + 1] = [rest] + [b""] * (last - first)
    return b"\n".join(lines).decode()


def _tunable_values(table: ast.expr) -> dict[str, float]:
    problem = BadBrain(
        f"line {table.lineno}: {TUNABLE} must be a literal of up to {MOST_TUNABLES} entries "
        '`"name": (value, low, high)`, with low <= value <= high.'
    )
    try:
        entries = {name: [float(n) for n in numbers] for name, numbers in ast.literal_eval(table).items()}
        in_range = all(
            -sys.float_info.max <= low <= value <= high <= sys.float_info.max for value, low, high in entries.values()
        )
        named = all(name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name) for name in entries)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise problem from error
    if not (in_range and named and len(entries) <= MOST_TUNABLES):
        raise problem
    return {name: numbers[0] for name, numbers in entries.items()}
