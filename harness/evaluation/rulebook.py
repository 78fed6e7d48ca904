"""The arena's rules and the reference for what a brain may call, as the author reads them."""

import ast
import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import prompts
from harness.arenas.registry import SHIPPED_ARENAS, game_of, granted_modules, load_arena
from harness.arenas.tables import MEMORY_FLOATS
from harness.workspace.brief import Guardrails
from sim.arena import Role


@dataclass(frozen=True)
class ReferenceEntry:
    """A function or a constant that a brain may use, with its docstring."""

    heading: str
    text: str = ""


def rules_text(reference: str, role: Role, guardrails: Guardrails) -> str:
    """The rulebook for a role, with the modules and packages that the guardrails allow."""
    arena = load_arena(reference)
    if reference in SHIPPED_ARENAS:
        rules = prompts.render(f"arenas/{game_of(reference)}", arena=arena)
    else:
        rules = arena.rules.strip()
    return prompts.render(
        "rulebook",
        arena=arena,
        role=role,
        rules=rules,
        memory=MEMORY_FLOATS,
        modules={name: _public_entries(name) for name in granted_modules(arena, guardrails.lookahead)},
        packages=guardrails.allow_imports,
    )


def exported_upwards(modules: Sequence[str]) -> list[str]:
    """The short names of the modules' functions, such as `sim.soccer.step` for `sim.soccer.physics.step`."""
    return [f"{module.rpartition('.')[0]}.{name}" for module in modules for name in _definitions(module)]


def _public_entries(module: str) -> list[ReferenceEntry]:
    """A module's public functions and constants.

    They are read from the source, since importing a module of kernels would compile it.
    """
    definitions = _definitions(module)
    exported = definitions.pop("__all__", None)
    names = ast.literal_eval(exported.heading.partition("=")[2].strip()) if exported else definitions
    return [definitions.get(name) or _imported(module, name) for name in names]


def _definitions(module: str) -> dict[str, ReferenceEntry]:
    source = _source(module)
    entries = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            arguments = ", ".join(argument.arg for argument in node.args.args)
            entries[node.name] = ReferenceEntry(f"{node.name}({arguments})", ast.get_docstring(node) or "")
        elif isinstance(node, ast.Assign):
            entry = ReferenceEntry("\n".join(source.split("\n")[node.lineno - 1 : node.end_lineno]))
            entries[ast.unparse(node.targets[0])] = entry
    return entries


def _imported(module: str, name: str) -> ReferenceEntry:
    imports = (node for node in ast.parse(_source(module)).body if isinstance(node, ast.ImportFrom))
    origin = next(node.module for node in imports if name in (alias.name for alias in node.names))
    return _definitions(str(origin))[name]


def _source(module: str) -> str:
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin).read_text(encoding="utf-8")
