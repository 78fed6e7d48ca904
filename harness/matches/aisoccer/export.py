"""Writes a soccer brain as one file that ai-soccer can play, with the part of the simulator that it uses."""

import ast
import io
import itertools
import keyword
import re
import tokenize
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from checks.imports import imported_names
from harness.arenas.tables import MEMORY_FLOATS
from harness.errors import BadInput
from harness.files import write_atomically
from harness.matches.import_graph import reachable_sources
from harness.matches.match import Player
from sim.soccer.arena import TEAM

TEMPLATE = Path(__file__).with_name("exported.py.j2")
HEADING = '"""An ai-soccer brain, written by `harness export`'


@dataclass(frozen=True)
class Exported:
    """The files of an export, its class's name, and the packages that it needs."""

    files: list[Path]
    kind: str
    needs: list[str]  # packages


def class_name(name: str) -> str:
    """A valid class name, made from a brain's name."""
    words = re.findall(r"[A-Za-z0-9]+", Path(name).stem if name.endswith(".py") else name)
    joined = "".join(word[0].upper() + word[1:] for word in words)
    is_usable = joined.isidentifier() and not keyword.iskeyword(joined) and joined != "AbstractBrain"
    return joined if is_usable else f"Brain{joined}"


def export(player: Player, out: Path | None = None) -> Exported:
    """Write a player as an ai-soccer brain. It never overwrites a file that is not an earlier export."""
    brain, kind = player.brain, class_name(player.name)
    if brain.is_aisoccer:
        raise BadInput(f"`{player.name}` is an ai-soccer brain already.")
    out = out or Path(f"{kind}.py")
    if out.suffix != ".py":
        raise BadInput(f"--out: {out} should end in .py.")
    files = [out, out.with_suffix(".npz")] if brain.arrays else [out]
    is_earlier = out.is_file() and out.read_bytes().startswith(HEADING.encode())
    if not is_earlier and (taken := [file for file in files if file.exists()]):
        raise BadInput(f"{taken[0]} exists, and is not an earlier export. Choose another --out.")
    package = f"sim_{brain.id[:12]}"
    sources = reachable_sources(imported_names(brain.tree), lambda name: name.partition(".")[0] == "sim")
    imported = {
        name.partition(".")[0] for each in (brain.source, *sources.values()) for name in imported_names(ast.parse(each))
    }
    needs = ["numpy", *sorted(imported & {"numba", "scipy", *player.grants.packages})]
    modules = {package + name.removeprefix("sim"): _renamed(source, package) for name, source in sources.items()}
    environment = Environment(undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True)
    environment.filters |= {"literal": _literal, "repr": repr}
    text = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        heading=HEADING,
        kind=kind,
        brain_id=brain.id,
        needs=needs,
        package=package,
        modules={package: "", f"{package}.brain": _renamed(brain.program.code, package)} | modules,
        params=brain.program.params,
        fields=[*TEAM.columns(), "memory", "params", "rng", *brain.program.view_parts(TEAM)],
        state=brain.program.state and brain.program.state.descr,
        log=brain.program.log and brain.program.log.descr,
        networks=list(brain.program.logged_shapes),
        has_arrays=bool(brain.arrays),
        memory=MEMORY_FLOATS,
    )
    for file, content in zip(files, (text.encode(), brain.arrays), strict=False):
        write_atomically(file, content)
    return Exported(files, kind, needs)


def _renamed(source: str, package: str) -> str:
    """The source with `sim` renamed, so that it meets no other export's, and no module of the host program."""
    lines = source.split("\n")
    tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    aliases = [alias for node in imports if isinstance(node, ast.Import) for alias in node.names]
    binds_sim = any(alias.name.partition(".")[0] == "sim" and not alias.asname for alias in aliases)
    rows = {row for node in imports for row in range(node.lineno, (node.end_lineno or 0) + 1)}
    for before, token in reversed(list(itertools.pairwise(tokens))):
        row, column = token.start
        if token.string == "sim" and before.string not in (".", "as") and (binds_sim or row in rows):
            lines[row - 1] = lines[row - 1][:column] + package + lines[row - 1][column + len("sim") :]
    return "\n".join(lines)


def _literal(source: str) -> str:
    """The source as a string literal, which is a readable one where that is safe."""
    return f"r'''{source}'''" if "'''" not in source and source.endswith("\n") else repr(source)
