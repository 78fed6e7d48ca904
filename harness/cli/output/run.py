"""What `harness run` and `harness train` print before and after a run."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import typer

from checks.intervals import Estimate
from harness.arenas.registry import formats_of
from harness.cli.options import INTERRUPTED, STOPPED
from harness.cli.output.run_progress import Display
from harness.cli.terminal import estimate_json, marked, new_console, show, show_json, show_outside_note, show_table
from harness.evaluation.league.scorecards import held_out_by_format
from harness.formatting import ESTIMATE_NOTE, dollars
from harness.history import Standing, history
from harness.matches.executor import Executor
from harness.workflow.plan import Plan
from harness.workspace.folder import Workspace
from harness.workspace.lineage import Lineages
from harness.workspace.records import Line


def show_preview(workspace: Workspace, plan: Plan, executor: Executor, as_json: bool) -> None:
    from harness.workflow.dry_run import preview

    found = preview(workspace, plan, executor)
    if as_json:
        return show_json(asdict(found))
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
    from harness.workflow.start import run_line

    with Workspace.open(root) as workspace:
        with Display(new_console(stderr=as_json)) as display:
            display.notice(plan.author.introduction(plan.line.name, plan.limits))
            try:
                stopped = run_line(workspace, plan, executor, display, waits=sys.stdin.isatty() and not as_json)
            except KeyboardInterrupt:
                display.notice(STOPPED)
                raise typer.Exit(INTERRUPTED) from None
        standings, bill = history(workspace, plan.line.name), workspace.book.totals(plan.line.name)
        formats = held_out_by_format(workspace, plan.line)
        if as_json:
            by_format = {v: {name: estimate_json(e) for name, e in each.items()} for v, each in formats.items()}
            versions = [_as_json(each) for each in standings]
            facts = {
                "line": plan.line.name,
                "replay": plan.author.is_recorded,
                "stopped": stopped,
                "held_out": bool(plan.matchup.yardsticks),
            }
            return show_json(facts | {"versions": versions, "formats": by_format, "bill": bill.as_json()})
        show()
        _show_versions(standings, plan)
        _show_formats(formats, plan)
        show(
            f"\nBill: {dollars(bill.total_usd, bill.estimated)} of {dollars(display.budget_usd)}, which is "
            f"{dollars(bill.tokens_usd, bill.estimated)} of tokens and {dollars(bill.cpu_usd)} of CPU."
            + f" {ESTIMATE_NOTE}"
            * bill.estimated
        )
        _show_inheritance(workspace, workspace.store.line(plan.line.name))
        show(stopped or plan.author.conclusion(standings[-1].version.cycle < plan.limits.cycles))
        return _show_next_steps(workspace, plan)


def _show_inheritance(workspace: Workspace, line: Line) -> None:
    lineages = Lineages(workspace)
    sources = [name for name in line.ancestors if lineages.known_cost(name)]
    if (inherited := lineages.inherited(line.name)).total_usd:
        show(f"Its lineage also has {dollars(inherited.total_usd, inherited.estimated)} from {', '.join(sources)}.")


def _show_versions(standings: list[Standing], plan: Plan) -> None:
    yardsticks = plan.matchup.yardsticks
    rows = [
        (
            marked(each.version.name, each.outside_author),
            _outcome(each, plan.author.starter_label),
            (each.version.verdict and each.version.verdict.gain) or "",
            *(each.yardsticks.get(name, "") for name in yardsticks),
            dollars(each.lineage.total_usd, each.lineage.estimated),
        )
        for each in standings
    ]
    show_table(("Version", "Verdict", "Gain at the gate", *yardsticks, "Lineage"), rows, (0, 1))
    basis = (
        "Those under a yardstick's name are held out." if yardsticks else "With no yardstick, they are not held out."
    )
    show(f"Scores are in {plan.matchup.arena.unit}, with 95% intervals. {basis}")
    show_outside_note(any(each.outside_author for each in standings))


def _show_formats(scores: Mapping[str, Mapping[str, Estimate]], plan: Plan) -> None:
    if scores:
        names = formats_of(plan.line.arena)
        show()
        show_table(("Held-out mean", *names), [(v, *(each.get(n, "") for n in names)) for v, each in scores.items()])


def _outcome(standing: Standing, first: str) -> str:
    version = standing.version
    if version.number == 1 or not version.verdict:
        return first if version.verdict else "unfinished"
    return version.verdict.outcome + f" (recorded: {version.recorded_outcome})" * version.departs_from_recording


def _as_json(standing: Standing) -> dict[str, object]:
    version, verdict = standing.version, standing.version.verdict
    return {
        "name": version.name,
        "brain": version.brain,
        "outcome": verdict and verdict.outcome,
        "recorded_outcome": version.recorded_outcome,
        "reason": verdict and verdict.reason,
        "summary": version.summary,
        "gain": estimate_json(verdict.gain) if verdict and verdict.gain else None,
        "against": {name: estimate_json(score) for name, score in (verdict.against if verdict else {}).items()},
        "yardsticks": {name: estimate_json(score) for name, score in standing.yardsticks.items()},
        "outside_author": standing.outside_author,
        "lineage": standing.lineage.as_json(),
    }


def _show_next_steps(workspace: Workspace, plan: Plan) -> None:
    line = plan.line.name
    best, program = workspace.store.incumbent(line), _program()
    where = [] if workspace.root == Path() else ["--workspace", str(workspace.root)]
    opponent = (*plan.matchup.yardsticks, *plan.matchup.role.rivals)[0]
    show(f"\nBest brain: {workspace.brain_file(best)}\nNotebook:   {workspace.notebook_file(line)}\n\nTry next:")
    for words in (["play", best.name, opponent], ["league", "table"], ["ledger", "show"], ["notebook", line]):
        show(f"  {shlex.join([program, *words, *where])}")


def _program() -> str:
    """As the user can type it: `make run` does not put the command on their PATH."""
    if shutil.which("harness") or not sys.argv[0].endswith("harness"):
        return "harness"
    return min(os.path.relpath(sys.argv[0]), sys.argv[0], key=len)
