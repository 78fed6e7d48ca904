"""The `mcp` command."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import (
    HERE,
    Budget,
    Cluster,
    Cycles,
    Folder,
    LineName,
    NoSandbox,
    Price,
    Seed,
    Workers,
    open_executor,
)

DEFAULT_BRIEF = Path("briefs/open.md")


def mcp(
    brief: Annotated[
        Path | None, typer.Option(help="With none, it joins a run that uses the relay, or else runs briefs/open.md.")
    ] = None,
    line: LineName = None,
    budget: Budget = None,
    cycles: Cycles = None,
    seed: Seed = None,
    price: Price = None,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
) -> None:
    """Serve the author's tools over standard input and output, so that a coding agent can be the author."""
    from harness.cli.mcp_server.line import served_line
    from harness.cli.mcp_server.server import serve
    from harness.workflow.plan import Request

    request = Request(brief or DEFAULT_BRIEF, line=line, seed=seed, price=price, budget_usd=budget, cycles=cycles)
    executor = open_executor(workers, no_sandbox, cluster)
    with served_line(workspace, request, brief is not None, executor) as served:
        serve(served)
