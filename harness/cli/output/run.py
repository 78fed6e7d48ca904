"""What `harness run` and `harness train` print before and after a run."""

import os
import shlex
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import typer

from harness.arenas.registry import formats_of
from harness.cli.output.run_progress import Display
from harness.cli.terminal import INTERRUPTED, STOPPED, new_console, show, show_json, show_lines, show_table
from harness.formatting import cpu_cost, dollars, footnotes, marked, token_cost, total_cost
from harness.history import LineHistory, Standing
from harness.matches.executor import Executor
from harness.reports.run import RunReport, read_run_report
from harness.workflow.plan import Plan
from harness.workspace.folder import Workspace


def show_preview(workspace: Workspace, plan: Plan, executor: Executor, as_json: bool) -> None:
    """Print the opening prompt, and the most that the run can cost."""
    from harness.workflow.dry_run import preview

    found = preview(workspace, plan, executor)
    if as_json:
        return show_json(found)
    cost = f", or {dollars(found.prompt_usd)} uncached" if found.prompt_usd is not None else ""
    show(f"{found.prompt}\n\n======== Dry run: no model was called and nothing was stored ========")
    show(f"The opening prompt is about {found.prompt_tokens:,} tokens{cost}.")
    if plan.author.is_recorded:
        show("With no model named, this brief replays a recording and buys no tokens.")
    return show(
        f"The run can cost at most {dollars(found.most_usd)}: a budget of {dollars(plan.limits.budget_usd)}, less "
        f"{dollars(found.spent_usd)} spent on `{found.line}`. It stops after cycle {plan.limits.cycles}, or "
        f"{plan.limits.max_minutes:g} minutes, if that comes first."
    )


def show_run(root: Path, plan: Plan, executor: Executor, as_json: bool) -> None:
    """Run the line with its progress on show, and then print its report."""
    from harness.workflow.start import run_line

    with Workspace.open(root) as workspace:
        with Display(new_console(stderr=as_json)) as display:
            display.notice(plan.author.introduction(plan.line.name, plan.limits))
            try:
                stopped = run_line(workspace, plan, executor, display, waits=sys.stdin.isatty() and not as_json)
            except KeyboardInterrupt:
                display.notice(STOPPED)
                raise typer.Exit(INTERRUPTED) from None
        report = read_run_report(workspace, plan.line.name, stopped)
        if as_json:
            return show_json(report)
        _show_versions(report.history)
        _show_formats(report)
        _show_costs(report, display.budget_usd)
        show(stopped or plan.author.conclusion(report.history.latest.cycle < plan.limits.cycles))
        return _show_next_steps(workspace, plan)


def _show_versions(history: LineHistory) -> None:
    rows = [
        (
            marked(each.version.name, each.outside_author),
            _outcome(each),
            each.gain or "",
            *(each.yardsticks.get(name, "") for name in history.yardsticks),
            total_cost(each.lineage),
        )
        for each in history.standings
    ]
    show()
    show_table(("Version", "Verdict", "Gain at the gate", *history.yardsticks, "Lineage"), rows, (0, 1))
    if history.is_held_out:
        basis = "Those under a yardstick's name are held out."
    else:
        basis = "With no yardstick, they are not held out."
    show(f"Scores are in {history.arena.unit}, with 95% intervals. {basis}")


def _outcome(standing: Standing) -> str:
    if standing.version.departs_from_recording:
        return f"{standing.outcome} (recorded: {standing.version.recorded_outcome})"
    return standing.outcome


def _show_formats(report: RunReport) -> None:
    if report.formats:
        names = formats_of(report.history.line.arena)
        rows = [(version, *(scores.get(name, "") for name in names)) for version, scores in report.formats.items()]
        show()
        show_table(("Held-out mean", *names), rows)


def _show_costs(report: RunReport, budget_usd: Decimal) -> None:
    history, bill = report.history, report.bill.total
    spent = f"\nBill: {total_cost(bill)} of {dollars(budget_usd)}"
    if history.is_replay:
        show(f"{spent}, which is this replay's own CPU.")
        show(f"Lineage: {total_cost(history.lineage)}, which is what the recorded run cost, and was not spent here.")
    else:
        show(f"{spent}, which is {token_cost(bill)} of tokens and {cpu_cost(bill)} of CPU.")
    if history.inherited.total_usd:
        show(f"Its lineage also has {total_cost(history.inherited)} from {', '.join(history.built_on)}.")
    show_lines(footnotes(estimated=bill.estimated or history.lineage.estimated, outside_author=history.outside_author))


def _show_next_steps(workspace: Workspace, plan: Plan) -> None:
    line = plan.line.name
    best, program = workspace.store.incumbent(line), _program()
    where = [] if workspace.root == Path() else ["--workspace", str(workspace.root)]
    opponent = (*plan.matchup.yardsticks, *plan.matchup.role.rivals)[0]
    show(f"\nBest brain: {workspace.brain_file(best)}\nNotebook:   {workspace.notebook_file(line)}\n\nTry next:")
    for words in (["play", best.name, opponent], ["league", "table"], ["ledger", "show"], ["notebook", line]):
        show(f"  {shlex.join([program, *words, *where])}")


def _program() -> str:
    """The command as the user can type it, since `make run` does not put it on their PATH."""
    if shutil.which("harness") or not sys.argv[0].endswith("harness"):
        return "harness"
    return min(os.path.relpath(sys.argv[0]), sys.argv[0], key=len)
