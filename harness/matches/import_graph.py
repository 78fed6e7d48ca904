"""Follows imports through the product's own modules, by reading their source. Nothing is imported."""

import ast
from collections.abc import Callable, Iterable

from checks.imports import imported_names
from harness import shipped


def reachable_sources(names: Iterable[str], is_followed: Callable[[str], bool]) -> dict[str, str]:
    """The source of each module that importing these dotted names could load, by its name and in order.

    Imports inside functions count, and so do the packages on the way to a module.
    """
    sources, seen, pending = {}, set(), list(names)
    while pending:
        name = pending.pop()
        if name in seen or not is_followed(name):
            continue
        seen.add(name)
        pending.append(name.rpartition(".")[0])
        path = shipped.ROOT.joinpath(*name.split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if file.is_file():
            sources[name] = file.read_text(encoding="utf-8")
            pending += imported_names(ast.parse(sources[name]))
    return dict(sorted(sources.items()))
