"""The brief, measure, propose and league stages."""

from typing import Protocol

from harness import notebook
from harness.author.opening import opening_report, standing_orders
from harness.author.tools import MEASURED_GAMES
from harness.cast import assemble
from harness.lab.metrics import read_metrics
from harness.lab.scoreboard import tabulate
from harness.lab.shelf import Shelf
from harness.league import League
from harness.prompts import say
from harness.workflow.run import LimitReached, Run
from harness.workspace.records import Version

MOST_EMPTY_CYCLES = 3


class Author(Protocol):
    @property
    def name(self) -> str: ...

    def vet(self, run: Run, prose: str, version: int) -> None:
        """Raise BadInput if this author can tell that the prose prescribes a design."""

    def propose(self, run: Run, version: Version) -> None:
        """Carry on until the stored version is `proposed`."""


def brief(author: Author | None, run: Run) -> int | None:
    """Open the next version and render its prompts. None when the line has had its cycles."""
    store = run.workspace.store
    versions = store.versions(run.line.name)
    if not versions[-1].finished:
        return versions[-1].number
    if len(versions) > run.cycles:
        return None
    recent = versions[-MOST_EMPTY_CYCLES:]
    if run.status.cycle and len(versions) > MOST_EMPTY_CYCLES and not any(each.brain for each in recent):
        raise LimitReached(f"The author wrote no brain in {MOST_EMPTY_CYCLES} cycles. Try a stronger --model.")
    run.check_time()
    cast = assemble(run.brief, run.workspace, run.line.name)
    parent = store.incumbent(run.line.name).number
    number, rules = len(versions) + 1, run.brief.guardrails
    if author and rules.no_recipe:
        author.vet(run, run.brief.goal, number)
    drafts = [each.number for each in versions[parent:] if each.brain]
    kept = drafts[-1] if drafts and rules.keeps_drafts else None
    version = Version(line=run.line.name, number=number, brief=run.brief, parent=parent, kept_draft=kept)
    with run.workspace.transaction():
        for rival in cast.rivals:
            store.pin_rival(run.line.name, rival)
        store.save(version)
        store.save_opening(version, standing_orders(run.brief, cast))
    return version.number


def measure(run: Run, version: Version) -> None:
    store = run.workspace.store
    opening = store.opening(version)
    if opening.report:
        return
    shelf = Shelf(run, version)
    matches = [shelf.match(shelf.incumbent, rival, MEASURED_GAMES) for rival in shelf.cast.rivals]
    results = run.play(version, "the incumbent against the rivals", matches)
    [row] = tabulate({store.incumbent(version.line).label: results}, shelf.cast.arena, shelf.rules)
    run.show(score=f"{shelf.incumbent.name} scores {row.overall or 'nothing'} against the rivals")
    scripts = {} if "experiment" in shelf.rules.switch_off else shelf.locker.kept("metric")
    report = opening_report(shelf, row, read_metrics(shelf, shelf.incumbent, scripts))
    with run.workspace.transaction():
        shelf.locker.add_measurement(say("games_measured", rows=[row]))
        store.save_opening(version, opening.model_copy(update={"report": report}))


def propose(author: Author, run: Run, version: Version) -> None:
    if not version.proposed:
        author.propose(run, run.workspace.store.save(version, model=author.name))


def league(run: Run, version: Version) -> None:
    store, standings = run.workspace.store, League(run.workspace, run.line.arena)
    notebook.publish(run.workspace, run.line.name)
    standings.enter(run.play(version, "a round", standings.round()), held_out=False)
    for scored in (store.version(run.line.name, 1), version):
        if scored.accepted and (matches := standings.yardstick_matches(scored)):
            results = run.play(version, "the yardsticks", matches)
            standings.enter(results, held_out=True)
            for result in results:
                score = f"{scored.name} scores {result.score} against the yardstick {result.match.opponent.name}"
                run.show(score=score)
    store.save(version, finished=True)
