"""The brief, measure, propose and league stages."""

from functools import partial
from typing import Protocol

from harness.arenas.registry import formats_of
from harness.author.opening_prompt import blind_report, opening_report, system_prompt
from harness.author.tools.context import ToolContext
from harness.author.tools.experiment.metrics import read_metrics
from harness.author.tools.schemas import MEASURED_GAMES
from harness.evaluation.league import scorecards
from harness.evaluation.league.rounds import play_debut
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.matchup import no_legal_step
from harness.evaluation.scoreboard import tabulate
from harness.prompts import say
from harness.run.context import LimitReached, Run
from harness.training.schedule import can_afford_a_cycle
from harness.workflow.next_brief import choose_next_brief, note_next_brief, notice_plateau
from harness.workspace import notebook
from harness.workspace.records import Version

MAX_EMPTY_CYCLES = 2


class Author(Protocol):
    @property
    def name(self) -> str: ...

    def vet(self, run: Run, prose: str, version: int) -> None:
        """Raise BadInput if this author can tell that the prose prescribes a design."""

    def propose(self, run: Run, version: Version) -> None:
        """Carry on until the stored version is `proposed`."""


def brief(author: Author | None, run: Run) -> int | None:
    """Open the next version and render its prompts. None when the line has had its cycles, or a learner its budget."""
    store = run.workspace.store
    versions = store.versions(run.line.name)
    if not versions[-1].finished:
        return versions[-1].number
    if run.stalls.stop:
        raise LimitReached(run.stalls.stop)
    run.follow_edits()
    has_stalled = notice_plateau(run, versions)
    if len(versions) > run.cycles or (run.line.training and not can_afford_a_cycle(run)):
        return None
    recent = versions[-MAX_EMPTY_CYCLES:]
    if run.status.cycle and len(versions) > MAX_EMPTY_CYCLES and not any(each.brain for each in recent):
        raise LimitReached(f"The author wrote no brain in {MAX_EMPTY_CYCLES} cycles. {run.stalls.last_ending}".strip())
    if not run.has_time_for_a_cycle():
        raise run.out_of_time()
    number, parent = len(versions) + 1, store.incumbent(run.line.name).number

    def vet(prose: str) -> None:
        if author:
            author.vet(run, prose, number)

    next_brief = choose_next_brief(run, versions, has_stalled, vet)
    matchup, rules = run.matchup_for(next_brief.brief), next_brief.brief.guardrails
    if not run.line.replay and (problem := no_legal_step(store.player(versions[parent - 1]).brain, rules)):
        raise LimitReached(f"The line cannot go on: its incumbent {problem}")
    if rules.no_recipe:
        vet(next_brief.brief.goal)
    drafts = [each.number for each in versions[parent:] if each.brain and rules.keeps_drafts]
    kept = 1 if rules.one_shot else max(drafts, default=None)
    version = Version(
        line=run.line.name,
        number=number,
        brief=next_brief.brief,
        limits=run.limits,
        parent=parent,
        kept_draft=kept,
        is_detour=next_brief.is_detour,
    )
    with run.workspace.transaction():
        for rival in matchup.rivals:
            store.pin_rival(run.line.name, rival)
        for brain in matchup.sealed:
            store.seal(brain)
        store.save(version)
        if not run.line.training:
            store.save_opening(version, system_prompt(next_brief.brief, matchup))
        note_next_brief(run, next_brief, versions[-1], version)
    return version.number


def measure(run: Run, version: Version) -> None:
    store = run.workspace.store
    if run.line.training or (run.line.replay and run.in_study):  # nobody would read it
        return
    if (opening := store.opening(version)).report:
        return
    context = ToolContext(run, version)
    if context.rules.one_shot:
        store.save_opening(version, opening.model_copy(update={"report": blind_report(context)}))
        return
    games = context.matchup.arena.whole_rotations(MEASURED_GAMES, context.matchup.role.name)
    matches = [context.match(context.incumbent, rival, games) for rival in context.matchup.rivals]
    results = run.play(version, "the incumbent against the rivals", matches)
    [row] = tabulate({store.incumbent(version.line).label: results}, context.matchup.arena, context.rules)
    run.show(score=f"{context.incumbent.name} scores {row.overall or 'nothing'} against the rivals")
    scores = {each.match.opponent.name: each.score for each in results if not any(each.forfeits)}
    scripts = {} if "experiment" in context.rules.withheld else context.artifacts.kept("metric")
    report = opening_report(context, row, read_metrics(context, context.incumbent, scripts))
    with run.workspace.transaction():
        context.artifacts.add_measurement(say("games_measured", rows=[row]))
        store.save(version, parents_scores=scores)
        store.save_opening(version, opening.model_copy(update={"report": report}))


def propose(author: Author, run: Run, version: Version) -> None:
    if not version.proposed:
        author.propose(run, run.workspace.store.save(version, model=author.name))


def league(run: Run, version: Version) -> None:
    notebook.publish(run.workspace, run.line.name)
    if not run.in_study:
        _enter_league(run, version)
    run.workspace.store.save(version, finished=True)


def _enter_league(run: Run, version: Version) -> None:
    """An accepted version plays a round. It and the line's start are then scored on the yardsticks, in every format."""
    workspace, league_store = run.workspace, LeagueStore(run.workspace, run.line.arena)
    play, names = partial(run.play, version), (workspace.store.version(run.line.name, 1).name, version.name)
    if version.accepted:
        play_debut(league_store, play, version.name, run.check_time)
    for form in (LeagueStore(workspace, each) for each in formats_of(run.line.arena)):
        scored = [each for each in scorecards.subjects(form) if each.entrant.name in names]
        scorecards.score(form, play, scored, workspace.settings.league.yardstick_games, visible=False)
    for card in scorecards.scorecards_of(league_store, run.line.name):
        for name, score in card.yardsticks.items() if card.name == version.name else ():
            run.show(score=f"{card.name} scores {score} against the yardstick {name}")
