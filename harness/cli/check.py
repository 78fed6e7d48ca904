"""The `check` command."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, BriefFile, Folder, NoSandbox, Workers, open_executor, open_workspace
from harness.cli.terminal import show, show_json


def check(
    file: Path,
    brief: BriefFile,
    parent: Annotated[
        str | None, typer.Option(help="What a step is measured from. The brief's start by default.")
    ] = None,
    workers: Workers = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Hold a brain against a brief's guardrails. Exits 1 if it breaks one."""
    from harness.evaluation.guardrails import check_file

    with open_workspace(workspace) as opened, open_executor(workers, no_sandbox) as executor:
        found = check_file(file, brief, parent, opened, executor.play)
    if as_json:
        show_json(
            {
                "passed": not found.breaches,
                "breaches": [each.text for each in found.breaches],
                "lines": found.lines,
                "step": found.step,
                "think_us": found.think_us,
            }
        )
    elif found.breaches:
        show("\n".join((f"{file} fails.", *map(str, found.breaches))))
    else:
        step = "" if found.step is None else f", {found.step} changed"
        show(f"{file} passes: {found.lines} lines{step}, {found.think_us:.0f} µs a tick.")
    raise typer.Exit(1 if found.breaches else 0)
