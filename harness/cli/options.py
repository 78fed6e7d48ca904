"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from harness.workspace.folder import Workspace

HERE = Path()
NOTHING_YET = "Nothing here yet. Try: harness run --brief briefs/open.md"
Folder = Annotated[
    Path, typer.Option("--workspace", envvar="HARNESS_WORKSPACE", file_okay=False, help="The workspace folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
BriefFile = Annotated[Path, typer.Option("--brief", help="A brief, such as briefs/open.md.")]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Cores to play on. All by default.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")]
ArenaName = Annotated[str | None, typer.Option(help="A name or a .py file. The brains' own, or soccer.")]
ImportPaths = Annotated[
    list[Path] | None, typer.Option("--import-path", help="An ai-soccer checkout, for a brain named FILE.py:Class.")
]
NoSandbox = Annotated[bool, typer.Option("--no-sandbox", help="Let brains do all that you can. Only for trusted code.")]


def reading(folder: Path) -> "Workspace":
    from harness.workspace.folder import Workspace

    return Workspace.open(folder, create=False)
