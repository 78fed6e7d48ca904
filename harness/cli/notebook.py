"""The `notebook` command."""

from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, Folder, open_workspace
from harness.cli.terminal import show, show_json, show_lines
from harness.formatting import footnotes


def notebook(
    line: str,
    search: Annotated[str, typer.Option(help="Only entries that hold all of these words.")] = "",
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """A line's notes and verdicts."""
    from harness.prompts import say
    from harness.workspace import notebook as notebooks
    from harness.workspace.lineage_cost import Lineages

    with open_workspace(workspace) as opened:
        entries = notebooks.entries(opened.store, opened.store.line(line).name)
        is_outside = Lineages(opened).has_outside_author(line)
    found = notebooks.search(entries, search)
    if as_json:
        return show_json([vars(entry) | {"outside_author": is_outside} for entry in found])
    show("\n\n".join(say("entry", entry=entry, brief=False) for entry in found) or "No entry holds those words.")
    return show_lines(footnotes(outside_author=is_outside))
