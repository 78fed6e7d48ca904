"""The `export` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, BrainName, Folder
from harness.cli.terminal import show, show_json

Format = StrEnum("Format", {"ai_soccer": "ai-soccer"})


def export(
    name: BrainName,
    form: Annotated[Format, typer.Option("--format", help="The program to write for.")] = Format.ai_soccer,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="ClassName.py by default.")] = None,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write a soccer brain as a class that plays the same moves inside ai-soccer."""
    from harness.matches.aisoccer import export as exporting
    from harness.workspace.players import find_pairing

    done = exporting.export(find_pairing(name, "starter", "soccer", root=workspace).player, out)
    if as_json:
        return show_json({"files": list(map(str, done.files)), "class": done.kind, "needs": done.needs})
    show(
        f"Wrote {' and '.join(map(str, done.files))}, with the class {done.kind}. It needs {' and '.join(done.needs)}."
    )
    return show(f"To test it: harness same {name} {done.files[0]}:{done.kind} --import-path YOUR/ai-soccer")
