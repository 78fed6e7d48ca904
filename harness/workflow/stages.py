"""The brief, measure, propose and league stages."""

from functools import partial
from typing import Protocol

from harness import notebook
from harness.author.opening import opening_report, standing_orders
from harness.author.tools import MEASURED_GAMES
from harness.cast import assemble
from harness.lab.metrics import read_metrics
from harness.lab.scoreboard import tabulate
from harness.lab.shelf import Shelf
from harness.league import yardsticks
from harness.league.archive import Archive
from harness.league.rounds import play_debut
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
    if run.authors_seconds() <= 0:
        raise run.out_of_time()
    cast = assemble(run.brief, run.workspace, run.line.name, bool(run.line.replay))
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
    """An accepted version plays a round. It and the line's start are then scored on the yardsticks."""
    workspace, archive = run.workspace, Archive(run.workspace, run.line.arena)
    notebook.publish(workspace, run.line.name)
    play, names = partial(run.play, version), (workspace.store.version(run.line.name, 1).name, version.name)
    if version.accepted:
        play_debut(archive, play, version.name, run.check_time)
    scored = [each for each in yardsticks.subjects(archive) if each.entrant.name in names]
    yardsticks.score(archive, play, scored, workspace.settings.league.yardstick_games, visible=False)
    for card in yardsticks.cards(archive):
        for name, score in card.yardsticks.items() if card.name == version.name else ():
            run.show(score=f"{card.name} scores {score} against the yardstick {name}")
    workspace.store.save(version, finished=True)
