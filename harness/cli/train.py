"""The `train` command."""

from decimal import Decimal
from typing import Annotated

import typer

from harness.cli.options import (
    BUDGET,
    HERE,
    AsJson,
    Cluster,
    Cycles,
    Folder,
    NoSandbox,
    Seed,
    Workers,
    open_executor,
    open_workspace,
)


def train(
    method: Annotated[
        str,
        typer.Argument(help="ppo, es, gp or coach for soccer, reinforce for Territory, or tabular for the pass rush."),
    ],
    budget: Annotated[Decimal, BUDGET],
    arena: Annotated[str | None, typer.Option(help="The method's own by default, or another format of it.")] = None,
    role: Annotated[str | None, typer.Option(help="tabular: tackle or guard.")] = None,
    line: Annotated[
        str | None, typer.Option(help="The line's name. The method's, with its options, by default.")
    ] = None,
    reward: Annotated[
        str | None, typer.Option(help="ppo, es: shaped or goals. tabular: shaped or outcomes. Shaped by default.")
    ] = None,
    imitate: Annotated[str | None, typer.Option(metavar="BRAIN", help="ppo: start from a clone of this brain.")] = None,
    vocabulary: Annotated[str | None, typer.Option(help="gp: rich, the default, or geometry.")] = None,
    squad: Annotated[
        str | None, typer.Option(metavar="A,B", help="coach: the brains to pick from. The league's by default.")
    ] = None,
    rivals: Annotated[
        str | None, typer.Option(metavar="A,B", help="For training and the gate. The house rivals by default.")
    ] = None,
    cycles: Cycles = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Steps in each cycle, so that a seeded run repeats exactly.")
    ] = None,
    minutes: Annotated[int | None, typer.Option(min=1, max=10**9, help="Stop after so much wall time.")] = None,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Start, continue or resume a line whose versions come from a learner. $0.04 buys a CPU-hour."""
    from harness.cli.output import run as output
    from harness.workflow.learner_plan import TrainingRequest, plan_training

    given = {"reward": reward, "imitate": imitate, "vocabulary": vocabulary, "squad": squad}
    options = {name: value for name, value in given.items() if value is not None}
    request = TrainingRequest(
        method,
        options,
        arena=arena,
        role=role,
        line=line,
        rivals=rivals,
        steps=steps,
        seed=seed,
        budget_usd=budget,
        cycles=cycles,
        minutes=minutes,
    )
    with open_workspace(workspace) as existing, open_executor(workers, no_sandbox, cluster) as executor:
        plan = plan_training(existing, request)
        plan.require_budget(existing, executor.size)
        output.show_run(workspace, plan, executor, as_json)
