"""Finds what a brain imports, whether it may, and where it takes randomness from."""

import ast
import symtable
import sys
from collections.abc import Collection, Iterator, Mapping

ALWAYS_ALLOWED = frozenset({*sys.stdlib_module_names, "numpy", "numba"})
EVALUATORS = frozenset({"exec", "eval", "compile", "__import__", "__builtins__"})
LOADERS = frozenset({"builtins", "code", "codeop", "importlib", "marshal", "pickle", "pkgutil", "runpy", "zipimport"})
RANDOM_SOURCES = ("random.", "numpy.random.", "secrets.", "os.urandom")


def imported_names(tree: ast.AST) -> Iterator[str]:
    """The dotted name of each import: `from a import b` gives `a.b`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def forbidden_imports(tree: ast.AST, allowed: Collection[str]) -> list[str]:
    """The imported names that are not allowed.

    A name is allowed if it lies within an allowed one, or is a package on the way to one.
    """

    def is_allowed(name: str) -> bool:
        return any(
            f"{name}.".startswith(f"{each}.") or each.startswith(f"{name}.") for each in (*ALWAYS_ALLOWED, *allowed)
        )

    return sorted({name for name in imported_names(tree) if not is_allowed(name)})


def hidden_code(source: str) -> list[str]:
    """The names with which the source could run code that no other check sees. A local `eval` is not one."""
    names = EVALUATORS.intersection(_global_reads(symtable.symtable(source, "brain.py", "exec")))
    return sorted(names | LOADERS.intersection(name.partition(".")[0] for name in imported_names(ast.parse(source))))


def _global_reads(module: symtable.SymbolTable) -> Iterator[str]:
    pending = [module]
    while pending:
        scope = pending.pop()
        yield from (each.get_name() for each in scope.get_symbols() if each.is_referenced() and each.is_global())
        pending += scope.get_children()


def unseeded_calls(tree: ast.AST) -> list[str]:
    """The dotted names of the calls that draw on a global generator, or make a generator with no seed."""
    bindings, found = _import_bindings(tree), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (name := _dotted_name(node.func, bindings)).startswith(RANDOM_SOURCES):
            function = name.rpartition(".")[2]
            takes_a_seed = function in ("seed", "default_rng") or function[0].isupper()
            if not (takes_a_seed and (node.args or node.keywords)):
                found.add(name)
    return sorted(found)


def _import_bindings(tree: ast.AST) -> dict[str, str]:
    """The dotted name that each imported variable stands for."""
    bindings = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                package = alias.name.partition(".")[0]
                bindings[alias.asname or package] = alias.name if alias.asname else package
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                bindings[alias.asname or alias.name] = f"{node.module}.{alias.name}"
    return bindings


def _dotted_name(node: ast.expr, bindings: Mapping[str, str]) -> str:
    """The full name of an expression such as `np.random.rand`, or "" unless it starts with an imported variable."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name) and node.id in bindings:
        return ".".join([bindings[node.id], *reversed(attributes)])
    return ""
