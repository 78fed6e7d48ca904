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
    reading,
)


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
    from harness.cli import running
    from harness.matches.executor import Executor
    from harness.workflow.plan import Request, make_plan

    request = Request(brief, model, line, seed, base_url, price, budget_usd=budget, cycles=cycles, minutes=minutes)
    with reading(workspace) as existing, Executor(workers, not no_sandbox, cluster=cluster) as executor:
        plan = make_plan(existing, request, needs_author=not dry_run)
        if dry_run:
            running.show_preview(existing, plan, executor, as_json)
        else:
            running.show_run(workspace, plan, executor, as_json)


def init(workspace: Folder = HERE) -> None:
    """Copy the shipped briefs and a settings file into the workspace, for editing."""
    from harness.cli.terminal import show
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
    from harness.cli.terminal import show
    from harness.workspace.recording import record_line, save_recording

    with reading(workspace) as opened:
        recording = record_line(opened, line)
    path = out or Path(f"{line}.recording.json")
    save_recording(recording, path)
    show(f"Wrote {path}. Replay it with its brief and --model replay:{path}")
