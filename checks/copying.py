"""Whether a brain is a near copy of another, whatever was renamed, retuned, reordered or added."""

import ast
import functools
from collections.abc import Iterable, Iterator

RUN = 16  # syntax nodes in a row
NEAR = 0.5  # the share of the original's runs that makes a copy
MIN_RUNS = 80  # anybody may arrive at a shorter program unaided
IGNORED = (ast.expr_context, ast.Import, ast.ImportFrom, ast.arg)


def copied_share(candidate: ast.AST, original: ast.AST, public: Iterable[ast.AST] = ()) -> float:
    """How much of the original's structure is in the candidate, leaving out what is public anyway."""
    secret = _runs(original).difference(*map(_runs, public))
    return len(secret & _runs(candidate)) / len(secret) if len(secret) >= MIN_RUNS else 0.0


@functools.lru_cache(maxsize=64)  # a sealed brain is compared with every rival and draft
def _runs(tree: ast.AST) -> frozenset[tuple[str, ...]]:
    kinds = list(_kinds(tree))
    return frozenset(zip(*(kinds[start:] for start in range(RUN)), strict=False))


def _kinds(tree: ast.AST) -> Iterator[str]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, IGNORED) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            continue
        # A constant may have been given a name, or a name replaced by its value.
        yield "value" if isinstance(node, ast.Name | ast.Constant) else type(node).__name__
        children = node.body if isinstance(node, ast.FunctionDef) else list(ast.iter_child_nodes(node))
        pending += reversed(children)
