"""Which modules a brain imports, and whether it may."""

import ast
import symtable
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


def hidden_code(source: str) -> list[str]:
    """Ways to run code or load modules that no other check could see. A local variable `eval` is not one."""
    names = EVALUATORS.intersection(_global_reads(symtable.symtable(source, "brain.py", "exec")))
    return sorted(names | LOADERS.intersection(name.partition(".")[0] for name in imported_names(ast.parse(source))))


def _global_reads(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in scope.get_symbols() if each.is_referenced() and each.is_global())
    for inner in scope.get_children():
        yield from _global_reads(inner)
