"""The `compare` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import (
    HERE,
    AsJson,
    BaseUrl,
    Budget,
    Cluster,
    Cycles,
    Folder,
    Games,
    Minutes,
    ModelName,
    NoSandbox,
    Price,
    Workers,
    open_executor,
    open_workspace,
)
from harness.cli.terminal import counting, resumable, show_report
from harness.errors import BadInput


def compare(
    arms: Annotated[
        list[str],
        typer.Argument(
            help="Briefs to study, and with --budget learners, as ppo or gp:vocabulary=geometry. "
            "Or a study's name, or each arm's existing lines, as a,b,c or 'open-*'."
        ),
    ],
    vary: Annotated[list[str] | None, typer.Option(metavar="KEY=A,B", help="An arm for each value.")] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Lines in each arm. Enough for a claim by default.")
    ] = None,
    model: ModelName = None,
    budget: Budget = None,
    cycles: Cycles = None,
    minutes: Minutes = None,
    name: Annotated[str | None, typer.Option(help="The study's. A new one repeats a study afresh.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="A new study's root seed.")] = None,
    parallel: Annotated[int | None, typer.Option(min=1, max=64, help="Lines at once. Up to 8 by default.")] = None,
    target: Annotated[list[float] | None, typer.Option(help="A score whose cost to report.")] = None,
    games: Games = None,
    live_gates: Annotated[bool, typer.Option("--live-gates", help="In a replay, play every gate again.")] = False,
    arena: Annotated[str | None, typer.Option(help="For learners with no brief beside them.")] = None,
    role: Annotated[str | None, typer.Option(help="Likewise.")] = None,
    base_url: BaseUrl = None,
    price: Price = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the arms and the most it can cost.")] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    no_sandbox: NoSandbox = False,
    workspace: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Run independent lines under each brief or learner, and say what the difference is."""
    from harness.cli.output import compare as output
    from harness.cli.output import compare_progress
    from harness.evaluation.league.runner import LeagueRunner
    from harness.reports.study import score_study
    from harness.training.methods import is_learner, parse
    from harness.workflow.study.design import StudyRequest, design_study
    from harness.workflow.study.findings import scoring_allowance
    from harness.workflow.study.groups import Groups, find_groups
    from harness.workflow.study.runner import check_authors

    if not all(map(math.isfinite, target or ())):
        raise BadInput("--target needs a finite score.")
    with open_workspace(workspace) as existing:
        learners, lines = [word for word in arms if is_learner(word)], existing.store.lines()
        is_study = any(set(word) & set("./:") for word in arms)  # which no line's name has
        if is_study or (learners and (budget or not any(word in lines for word in learners))):
            briefs = [Path(word) for word in arms if word not in learners]
            for word in (str(each) for each in briefs if learners and not (each.suffix or each.exists())):
                parse(word)  # which says what it may have meant
            request = StudyRequest(
                briefs=briefs,
                learners=learners,
                vary=vary or (),
                model=model,
                repeats=repeats,
                budget_usd=budget,
                cycles=cycles,
                minutes=minutes,
                seed=seed,
                name=name,
                base_url=base_url,
                price=price,
                live_gates=live_gates,
                seat=(arena, role),
            )
            design = design_study(existing, request)
            groups, allowance = Groups.of(design.study), scoring_allowance(existing, len(design.plans), games)
            check_authors(design, needs_keys=not dry_run)
            compare_progress.show_design(design, allowance, as_json, dry_run)
        elif any((vary, repeats, budget, cycles, minutes, name, seed is not None, live_gates, dry_run, arena, role)):
            raise BadInput("Those options start a study, so they need briefs, such as briefs/open.md, and not lines.")
        else:
            design, groups = None, find_groups(existing, arms)
    if dry_run:
        return
    with (
        resumable(),
        open_executor(workers, no_sandbox, cluster) as executor,
        open_workspace(workspace, create=True) as opened,
    ):
        if design:
            compare_progress.show_study(opened, design, executor, parallel, as_json)
        with counting() as watch:
            report = score_study(LeagueRunner(opened, executor, watch), groups, games, target or ())
    if not (design or as_json):  # a design has already shown them
        output.show_differences(report.differences)
    show_report(report, as_json, output.show_findings)
    if design and any(arm.failed for arm in report.findings.arms):
        raise typer.Exit(1)
