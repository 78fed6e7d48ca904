"""Commands that start a line and keep it: `run`, `init` and `record`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import (
    HERE,
    AsJson,
    BaseUrl,
    BriefFile,
    Budget,
    Cluster,
    Cycles,
    Folder,
    LineName,
    Minutes,
    ModelName,
    NoSandbox,
    Price,
    Seed,
    Workers,
    open_executor,
    open_workspace,
)
from harness.cli.terminal import show


def run(
    brief: BriefFile,
    model: ModelName = None,
    line: LineName = None,
    budget: Budget = None,
    cycles: Cycles = None,
    minutes: Minutes = None,
    seed: Seed = None,
    base_url: BaseUrl = None,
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
    from harness.cli.output import run as output
    from harness.workflow.plan import Request, make_plan

    request = Request(
        brief,
        model=model,
        line=line,
        seed=seed,
        base_url=base_url,
        price=price,
        budget_usd=budget,
        cycles=cycles,
        minutes=minutes,
    )
    with open_workspace(workspace) as existing, open_executor(workers, no_sandbox, cluster) as executor:
        plan = make_plan(existing, request, needs_author=not dry_run)
        if dry_run:
            output.show_preview(existing, plan, executor, as_json)
        else:
            output.show_run(workspace, plan, executor, as_json)


def init(workspace: Folder = HERE) -> None:
    """Copy the shipped briefs and a settings file into the workspace, for editing."""
    from harness.workspace.folder import init_workspace

    for path, written in init_workspace(workspace).items():
        show(f"Wrote {path}" if written else f"Kept your {path}")
    show("Next: edit a brief, then run `harness run --brief briefs/open.md --dry-run`.")


def record(
    line: str,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="LINE.recording.json by default.")] = None,
    workspace: Folder = HERE,
) -> None:
    """Save a line as one file that `--model replay:FILE` plays back."""
    from harness.workspace.recording import record_line, save_recording

    with open_workspace(workspace) as opened:
        recording = record_line(opened, line)
    path = out or Path(f"{line}.recording.json")
    save_recording(recording, path)
    show(f"Wrote {path}. Replay it with its brief and --model replay:{path}")
