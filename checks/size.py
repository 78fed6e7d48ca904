"""How long a brain is and how far it has moved, whatever its layout, comments and names."""

import ast
import copy
import io
import math
import re
import zipfile
from collections.abc import Iterator

from checks.nesting import at_any_depth

TOKENS_PER_LINE = 32  # about what fits in 100 columns
# Text and array data can hold compressed code, so each costs more than the code that would fit in it.
CHARACTERS_PER_LINE = 10
BYTES_PER_LINE = 8
MAX_COMPARISONS = 1_000_000_000  # about 30,000 lines against as many, which takes under a second

STRING = r"""[bf]?(?:'''.*?'''|\"\"\".*?\"\"\"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")"""
TOKEN = re.compile(rf"{STRING}|\d[\d.]*(?:e[-+]?\d+)?|\w+|[-+*/<>=!:]+|\S")
SHORT = re.compile(r"'\w{0,24}'|[^\W\d]\w{0,63}|[^'\"]{1,24}")  # a key, a name, a number or an operator


def canonical_lines(tree: ast.Module) -> list[str]:
    """The code as one statement a line, with no comments or docstrings, and long statements wrapped."""
    text = at_any_depth(lambda: ast.unparse(ast.fix_missing_locations(_Unpacker().visit(copy.deepcopy(tree)))))
    return [piece for line in text.split("\n") for piece in _wrapped(line)]


def array_lines(arrays: bytes) -> int:
    """The number of lines that an `.npz` file counts as, by its size once unpacked."""
    size = len(arrays)
    if zipfile.is_zipfile(file := io.BytesIO(arrays)):
        with zipfile.ZipFile(file) as archive:
            size = max(size, sum(member.file_size for member in archive.infolist()))
    return math.ceil(size / BYTES_PER_LINE)


def step_size(before: list[str], after: list[str]) -> int:
    """The fewest lines to add, remove or rewrite that turn one into the other. A rewritten line counts once."""
    for _ in range(2):  # the same start, then the same end
        same = next((n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
        same = min(len(before), len(after)) if same is None else same
        before, after = before[same:][::-1], after[same:][::-1]
    if len(before) * len(after) > MAX_COMPARISONS:
        return max(len(before), len(after))
    shorter, longer = sorted((before, after), key=len)  # the first one's length decides the memory
    return _edit_distance(shorter, longer)


def _edit_distance(before: list[str], after: list[str]) -> int:
    """The Levenshtein distance between two lists of lines, by Myers's bit-vector algorithm.

    A column of the usual table is held as two integers, whose bits mark the rows where it rises or falls by one.
    """
    rows_of: dict[str, int] = {}
    for row, line in enumerate(before):
        rows_of[line] = rows_of.get(line, 0) | 1 << row
    all_rows = (1 << len(before)) - 1
    rises, falls = all_rows, 0
    for line in after:
        equal = rows_of.get(line, 0) | falls
        same_as_diagonal = (((equal & rises) + rises) ^ rises) | equal
        rises_across = (falls | ~(same_as_diagonal | rises)) << 1 | 1
        falls_across = (rises & same_as_diagonal) << 1
        rises = (falls_across | ~(same_as_diagonal | rises_across)) & all_rows
        falls = rises_across & same_as_diagonal & all_rows
    return len(after) + rises.bit_count() - falls.bit_count()


def _wrapped(line: str) -> Iterator[str]:
    indent, tokens = line.removesuffix(line.lstrip()), TOKEN.findall(line)
    short = [token if SHORT.fullmatch(token) else "…" for token in tokens]
    for start in range(0, len(short), TOKENS_PER_LINE):
        yield indent + " ".join(short[start : start + TOKENS_PER_LINE])
    for token in tokens:
        if not SHORT.fullmatch(token):
            yield from (token[at : at + CHARACTERS_PER_LINE] for at in range(0, len(token), CHARACTERS_PER_LINE))
    yield from (indent + token for token in tokens if token in (":=", "lambda"))  # statements in disguise


class _Unpacker(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.Expr] | None:
        if isinstance(node.value, ast.Tuple | ast.List):
            return [ast.Expr(each) for each in node.value.elts]
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Assign(self, node: ast.Assign) -> list[ast.Assign]:
        """Split `a, b = 1, 2` into two statements, and `a = b = 1` too."""
        match node:
            case ast.Assign([ast.Tuple(targets) | ast.List(targets)], ast.Tuple(values) | ast.List(values)):
                if len(targets) == len(values):
                    pairs = zip(targets, values, strict=True)
                    return [each for target, value in pairs for each in self.visit_Assign(ast.Assign([target], value))]
        values = [node.value] + node.targets[:1] * (len(node.targets) - 1)
        return [ast.Assign([target], value) for target, value in zip(node.targets, values, strict=True)]
