"""How long a brain is and how far it has moved, whatever its layout and comments."""

import ast
import copy
import difflib

LINE_WIDTH = 100


def canonical_lines(tree: ast.Module) -> list[str]:
    """One statement a line, with no comments or docstrings. A long one counts once per 100 characters."""
    bare = _WithoutDocstrings().visit(copy.deepcopy(tree))
    lines = (line for line in ast.unparse(bare).split("\n") if line.strip())
    return [piece for line in lines for piece in _pieces(line)]


def step_size(before: list[str], after: list[str]) -> int:
    """Lines added, removed or rewritten. A rewritten line counts once."""
    changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return sum(
        max(end - start, new_end - new_start) for kind, start, end, new_start, new_end in changes if kind != "equal"
    )


def _pieces(line: str) -> list[str]:
    code = line.lstrip()
    indent = line.removesuffix(code)
    return [indent + code[start : start + LINE_WIDTH] for start in range(0, len(code), LINE_WIDTH)]


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
