"""A brain: one Python file, with at most one file of arrays beside it. Nothing here runs its code."""

import ast
import functools
import io
import symtable
import tokenize
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard, cast

import numpy as np

from checks.imports import unseeded_calls
from checks.size import canonical_lines
from harness.arenas.bundle import BUNDLE_MARK
from harness.arenas.tables import (
    LOG,
    STATE,
    TUNABLE,
    BadTable,
    Layout,
    Tunable,
    assigned_table,
    read_log,
    read_state,
    read_tunables,
    without_descriptions,
)
from harness.errors import BadInput, error_context
from harness.files import read_bytes, read_text
from sim.arena import Role
from sim.cache import digest_of

MAX_SOURCE_BYTES = 1_000_000
MAX_ARRAY_BYTES = 64_000_000
MAX_QUOTATION = 160  # characters
# The packages that every brain's sandbox has, and those that none may be granted.
BASE_PACKAGES = ("numpy", "numba", "llvmlite", "scipy")  # numba calls SciPy's BLAS for `np.dot` and `np.linalg`
PROJECT_PACKAGES = ("brains", "briefs", "checks", "harness", "ledger", "prompts", "recordings", "sim")


class BadBrain(BadInput):
    """The error for source that cannot be a brain."""


@dataclass(frozen=True)
class Program:
    """The code that runs.

    It has no comments or docstrings for code to hide in, and no `TUNABLE` values to force a new compile.
    """

    code: str
    tunables: dict[str, Tunable]
    state: Layout | None = None  # of `view.state`
    log: Layout | None = None  # of `view.log`
    reads_arrays: bool = False  # whether it uses `view.arrays`
    may_opt_out: bool = False  # of bounds checks
    table_problems: dict[str, str] = field(default_factory=dict)  # by the part of the view that each would give

    @functools.cached_property
    def params(self) -> dict[str, float]:
        return {name: each.value for name, each in self.tunables.items()}

    @property
    def logged_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: self.log[name].shape for name in self.log.names or ()} if self.log else {}

    def view_parts(self, role: Role) -> tuple[str, ...]:
        """The optional parts that its view has in this role. An arena's own field of the same name comes first.

        Raises BadBrain if it uses a part whose table cannot be read.
        """
        for name, problem in self.table_problems.items():
            if name not in role.columns():
                raise BadBrain(problem)
        used = {"state": self.state is not None, "log": self.log is not None, "arrays": self.reads_arrays}
        return tuple(name for name, is_used in used.items() if is_used and name not in role.columns())


@dataclass(frozen=True)
class Brain:
    """A brain's source, and the bytes of its arrays."""

    source: str
    arrays: bytes = b""

    def __reduce__(self) -> tuple[object, tuple[str, bytes]]:
        return remembered_brain, (self.source, self.arrays)

    @functools.cached_property
    def id(self) -> str:
        return digest_of(self.source, self.arrays)

    @property
    def is_aisoccer(self) -> bool:
        """Whether it is an ai-soccer class, whose `arrays` are all its files."""
        return self.arrays.startswith(BUNDLE_MARK)

    @functools.cached_property
    def program(self) -> Program:
        """The code that runs. Raises BadBrain unless the source is Python that defines `move`."""
        if self.is_aisoccer:
            return Program("", {})
        tree, tunables = self.tree, {}
        cuts = [(node, '""') for node in ast.walk(tree) if _is_docstring(node)]
        for statement in tree.body:
            if table := assigned_table(statement, TUNABLE):
                cuts, tunables = [*cuts, (statement, "pass")], _tunables(table)
        code, parts = _without_comments(_replaced(self.source, cuts)), _view_parts(tree)
        layouts: dict[str, Layout] = {}
        problems: dict[str, str] = {}
        for part, name, read in (("state", STATE, read_state), ("log", LOG, read_log)):
            tables = [table for statement in tree.body if (table := assigned_table(statement, name))]
            try:
                layouts |= {part: read(tables[-1])} if tables and part in parts else {}
            except BadTable as error:  # which matters only to a brain that expects this part of its view
                problems |= {part: str(error)} if f"view.{part}" in code else {}
        state, log = layouts.get("state"), layouts.get("log")
        return Program(code, tunables, state, log, "arrays" in parts, "boundscheck" in code, problems)

    def read_arrays(self) -> dict[str, Any]:
        """The arrays in its file, by name."""
        return dict(np.load(io.BytesIO(self.arrays))) if self.arrays else {}

    def retuned(self, values: Mapping[str, float]) -> "Brain":
        """A copy with these `TUNABLE` values written into the source, and all else left as it was typed."""
        cuts: list[tuple[ast.stmt | ast.expr, str]] = []
        for table in (assigned_table(statement, TUNABLE) for statement in self.tree.body):
            for key, entry in zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ():
                name = ast.literal_eval(key) if key else ""
                if name in values and values[name] != self.program.params[name]:
                    cuts.append((cast(ast.Tuple, entry).elts[0], repr(float(values[name]))))
        return Brain(_replaced(self.source, cuts), self.arrays) if cuts else self

    @functools.cached_property
    def lines(self) -> list[str]:
        """The code's lines in a canonical form, whatever its layout, comments and descriptions of tunables."""
        return canonical_lines(ast.Module([without_descriptions(each) for each in self.tree.body], []))

    @functools.cached_property
    def unseeded_calls(self) -> list[str]:
        """The functions that it calls for randomness which is not the game's. An ai-soccer brain's is seeded for it."""
        if self.is_aisoccer or not any(word in self.source for word in ("random", "secrets")):
            return []
        return unseeded_calls(self.tree)

    @functools.cached_property
    def tree(self) -> ast.Module:
        """The parsed source. Raises BadBrain unless it is Python that defines `move`."""
        if len(self.source.encode()) > MAX_SOURCE_BYTES:
            raise BadBrain(f"the source is over the limit of {MAX_SOURCE_BYTES:,} bytes.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.source)
                names = symtable.symtable(self.source, "brain.py", "exec").get_identifiers()
        except SyntaxError as error:
            raise BadBrain(f"line {error.lineno or 1}: {error.msg}{_quotation(self.source, error)}") from error
        except (RecursionError, MemoryError) as error:
            raise BadBrain("the code is nested too deeply to parse.") from error
        if "move" not in names and not self.is_aisoccer:
            classes = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]
            hint = f" For an ai-soccer brain, name its class, as in FILE.py:{classes[-1]}." if classes else ""
            raise BadBrain(f"it defines no `move(view)` function.{hint}")
        return tree


@functools.lru_cache(maxsize=16)
def remembered_brain(source: str, arrays: bytes) -> Brain:
    """Unpickle a brain through a cache, so that a referee parses it once and not for every batch."""
    return Brain(source, arrays)


def read_brain(path: Path) -> Brain:
    """Read and check a brain's file, with the `.npz` beside it if there is one."""
    beside = path.with_suffix(".npz")
    arrays = read_bytes(beside, MAX_ARRAY_BYTES) if beside.is_file() else b""
    brain = Brain(read_text(path, MAX_SOURCE_BYTES), arrays)
    with error_context(path):
        _ = brain.program
    return brain


def _quotation(source: str, error: SyntaxError) -> str:
    """The end of a syntax error's message: its line, or the part of a long line that is around the error."""
    lines = io.StringIO(source, newline=None).readlines()
    line = lines[error.lineno - 1].rstrip() if error.lineno and error.lineno <= len(lines) else ""
    start = max(min((error.offset or 0) - MAX_QUOTATION // 2, len(line) - MAX_QUOTATION), 0)
    return f": `{line[start : start + MAX_QUOTATION].strip()}`" if line else "."


def _view_parts(tree: ast.Module) -> set[str]:
    """The attributes that the code may take from a view, under whatever name it holds that."""
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return {node.attr for node in attributes if not (isinstance(node.value, ast.Name) and node.value.id == "self")}


def _tunables(table: ast.expr) -> dict[str, Tunable]:
    try:
        return read_tunables(table)
    except BadTable as error:
        raise BadBrain(str(error)) from error


def _is_docstring(node: ast.AST) -> TypeGuard[ast.stmt]:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _replaced(source: str, cuts: Sequence[tuple[ast.stmt | ast.expr, str]]) -> str:
    """The source with these nodes replaced by text. Line numbers are kept, for tracebacks."""
    lines = source.encode().splitlines()
    for statement, text in sorted(cuts, key=lambda cut: (cut[0].lineno, cut[0].col_offset), reverse=True):
        first, last = statement.lineno - 1, (statement.end_lineno or statement.lineno) - 1
        rest = lines[first][: statement.col_offset] + text.encode() + lines[last][statement.end_col_offset :]
        lines[first : last + 1] = [rest] + [b""] * (last - first)
    return b"\n".join([*lines, b""]).decode()


def _without_comments(source: str) -> str:
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    return "\n".join(lines)
