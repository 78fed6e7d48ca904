"""Which modules a brain imports, and whether it may."""

import ast
import sys
from collections.abc import Collection, Iterator

ALWAYS_ALLOWED = frozenset({*sys.stdlib_module_names, "numpy", "numba"})
EVALUATORS = frozenset({"exec", "eval", "compile", "__import__", "__builtins__"})
LOADERS = frozenset({"builtins", "code", "codeop", "importlib", "marshal", "pickle", "pkgutil", "runpy", "zipimport"})


def imported_names(tree: ast.AST) -> Iterator[str]:
    """Dotted names: `from a import b` gives `a.b`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def forbidden_imports(tree: ast.AST, allowed: Collection[str]) -> list[str]:
    """A name is allowed if it lies within an allowed one, or is a package on the way to one."""

    def is_allowed(name: str) -> bool:
        return any(
            f"{name}.".startswith(f"{each}.") or each.startswith(f"{name}.") for each in (*ALWAYS_ALLOWED, *allowed)
        )

    return sorted({name for name in imported_names(tree) if not is_allowed(name)})


def hidden_code(tree: ast.AST) -> list[str]:
    """Ways to run code or load modules that no other check could see."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in EVALUATORS}
    return sorted(names | LOADERS.intersection(name.partition(".")[0] for name in imported_names(tree)))
