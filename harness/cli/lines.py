"""Commands that start a line and keep it: `run`, `init` and `record`."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import HERE, AsJson, BriefFile, Cluster, Folder, NoSandbox, Workers, reading


def _budget(text: str) -> Decimal:
    try:
        if 0 < (amount := Decimal(text.removeprefix("$"))) <= 1_000_000:
            return amount
    except InvalidOperation:
        pass
    raise typer.BadParameter("give dollars above 0, such as 5 or 0.50")


LineName = Annotated[str | None, typer.Option(help="The line's name. The brief's by default.")]
Budget = Annotated[
    Decimal | None, typer.Option(parser=_budget, metavar="USD", help="The most that the line may cost in all.")
]
Cycles = Annotated[int | None, typer.Option(min=1, help="How many cycles the line should have in all.")]
Minutes = Annotated[int | None, typer.Option(min=1, max=10**9, help="Wall time, in place of the brief's max_minutes.")]
Seed = Annotated[int | None, typer.Option(min=0, help="A new line's root seed.")]
Price = Annotated[str | None, typer.Option(help="Dollars per million tokens, as INPUT,OUTPUT, or 0.")]


def run(
    brief: BriefFile,
    model: Annotated[
        str | None,
        typer.Option(
            envvar="HARNESS_MODEL",
            help="anthropic:ID, openai:ID, compatible:ID, relay or replay:FILE. "
            "With none, a shipped brief is replayed.",
        ),
    ] = None,
    line: LineName = None,
    budget: Budget = None,
    cycles: Cycles = None,
    minutes: Minutes = None,
    seed: Seed = None,
    base_url: Annotated[str | None, typer.Option(help="Another server for the model.")] = None,
    price: Price = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the opening prompt and the most it can cost.")
    ] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Start, continue or resume a line of brains."""
    from harness.cli import running
    from harness.matches.executor import Executor
    from harness.workflow.plan import Request, make_plan

    request = Request(brief, model, line, budget, cycles, seed, base_url, price, minutes)
    with reading(workspace) as existing, Executor(workers, not no_sandbox, cluster=cluster) as executor:
        plan = make_plan(existing, request, needs_author=not dry_run)
        if dry_run:
            running.show_preview(existing, plan, executor, as_json)
        else:
            running.show_run(workspace, plan, executor, as_json)


def init(workspace: Folder = HERE) -> None:
    """Copy the shipped briefs and a settings file into the workspace, for editing."""
    from harness.cli.terminal import show
    from harness.workspace.furnish import furnish

    for path, written in furnish(workspace).items():
        show(f"Wrote {path}" if written else f"Kept your {path}")
    show("Next: edit a brief, then run `harness run --brief briefs/open.md --dry-run`.")


def record(
    line: str,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="LINE.recording.json by default.")] = None,
    workspace: Folder = HERE,
) -> None:
    """Save a line as one file that `--model replay:FILE` plays back."""
    from harness.cli.terminal import show
    from harness.recording import record_line, save_recording

    with reading(workspace) as opened:
        recording = record_line(opened, line)
    path = out or Path(f"{line}.recording.json")
    save_recording(recording, path)
    show(f"Wrote {path}. Replay it with its brief and --model replay:{path}")
