"""Options that several commands share, and the workspace and executor that they describe."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from harness.matches.executor import Executor
    from harness.workspace.folder import Workspace

HERE = Path()
Folder = Annotated[
    Path, typer.Option("--workspace", envvar="HARNESS_WORKSPACE", file_okay=False, help="The workspace folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
BriefFile = Annotated[Path, typer.Option("--brief", help="A brief, such as briefs/open.md.")]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Cores to play on. All by default.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")]
BrainName = Annotated[str, typer.Argument(help="A league name, LINE, LINE/v002, FILE.py or FILE.py:Class.")]
RoleName = Annotated[str | None, typer.Option(help="A's role, where seats differ.")]
ArenaName = Annotated[
    str | None, typer.Option(help="A name, a .py file or pettingzoo:MODULE. The brains' own, or soccer.")
]
ImportPaths = Annotated[
    list[Path] | None, typer.Option("--import-path", help="An ai-soccer checkout, for a brain named FILE.py:Class.")
]
NoSandbox = Annotated[bool, typer.Option("--no-sandbox", help="Let brains do all that you can. Only for trusted code.")]


def parse_budget(text: str) -> Decimal:
    try:
        if 0 < (amount := Decimal(text.removeprefix("$"))) <= 1_000_000:
            return amount
    except InvalidOperation:
        pass
    raise typer.BadParameter("give dollars above 0, such as 5 or 0.50")


LineName = Annotated[str | None, typer.Option(help="The line's name. The brief's by default.")]
BUDGET = typer.Option(parser=parse_budget, metavar="USD", help="The most that the line may cost in all.")
Budget = Annotated[Decimal | None, BUDGET]
Cycles = Annotated[int | None, typer.Option(min=1, help="How many cycles the line should have in all.")]
Minutes = Annotated[int | None, typer.Option(min=1, max=10**9, help="Wall time, in place of the brief's max_minutes.")]
Seed = Annotated[int | None, typer.Option(min=0, help="A new line's root seed.")]
Price = Annotated[str | None, typer.Option(help="Dollars per million tokens, as INPUT,OUTPUT, or 0.")]


BaseUrl = Annotated[str | None, typer.Option(help="Another server for the model.")]
ModelName = Annotated[
    str | None,
    typer.Option(
        envvar="HARNESS_MODEL",
        help="anthropic:ID, openai:ID, openrouter:ID, gemini:ID, deepseek:ID, mistral:ID, ollama:ID, compatible:ID, "
        "command:CMD, relay or replay:FILE. With none, a shipped brief is replayed.",
    ),
]


def _even(games: int | None) -> int | None:
    if games and games % 2:
        raise typer.BadParameter("give an even number, so that sides alternate")
    return games


Games = Annotated[int | None, typer.Option(min=2, max=10_000, callback=_even, help="For each pairing.")]


def new_app(summary: str | None = None) -> typer.Typer:
    """A program with no shell completion, whose errors are left for `explaining_errors`."""
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def open_workspace(folder: Path, create: bool = False) -> "Workspace":
    """Open `--workspace`. Without `create`, a folder that holds none reads as an empty one."""
    from harness.workspace.folder import Workspace

    return Workspace.open(folder, create)


def open_executor(workers: int | None, no_sandbox: bool, cluster: str | None = None) -> "Executor":
    """The executor that `--workers`, `--no-sandbox` and `--cluster` describe."""
    from harness.matches.executor import Executor

    return Executor(workers, sandbox=not no_sandbox, cluster=cluster)
