"""What all authors that read prompts share: a cycle's system prompt, and the measurement behind its report."""

from dataclasses import dataclass

from checks.intervals import Estimate
from harness.author.opening_prompt import blind_report, opening_report, system_prompt
from harness.author.tools.context import ToolContext
from harness.author.tools.experiment.metrics import read_metrics
from harness.author.tools.schemas import MEASURED_GAMES
from harness.evaluation.pool.scores import PoolScores
from harness.evaluation.scoreboard import shown, tabulate
from harness.prompts import say
from harness.run.author import Author
from harness.run.context import Run
from harness.workspace.records import Version

REPORTED_GAMES = 6  # at least, against each opponent of a pool


class PromptedAuthor(Author):
    """An author whose cycles open with a prompt: a model now, or a model that was recorded."""

    def prepare(self, run: Run, version: Version) -> None:
        run.workspace.store.save_opening(version, system_prompt(run, version))

    def measure(self, run: Run, version: Version) -> None:
        store = run.workspace.store
        if (opening := store.opening(version)).report:
            return
        context = ToolContext.of(run, version)
        if context.guardrails.one_shot:
            store.save_opening(version, opening.model_copy(update={"report": blind_report(context)}))
            return
        if version.gate_pool == "growing" and not version.challenge:
            found = _from_the_bank(context)
        else:
            found = _from_new_games(context)
        scripts = {} if "experiment" in context.guardrails.withheld else context.artifacts.kept("metric")
        report = opening_report(context, found.table, read_metrics(context, context.incumbent, scripts))
        with run.workspace.transaction():
            context.artifacts.add_measurement(found.summary)
            store.save(version, baseline_scores=found.scores)
            store.save_opening(version, opening.model_copy(update={"report": report}))


@dataclass(frozen=True)
class _Measurement:
    """How the brain that a cycle starts from plays."""

    table: str  # for the report
    summary: str  # one sentence, which notes can cite
    scores: dict[str, Estimate]  # by opponent


def _from_the_bank(context: ToolContext) -> _Measurement:
    """The incumbent against its pool. Its own gate, and the choosing of the pool, have played most of this."""
    run, version, arena = context.run, context.version, context.matchup.arena
    bank, incumbent, pool = run.bank(version.brief), run.workspace.store.baseline(version), run.gate_store.pool(version)
    bank.top_up("the incumbent against its pool", incumbent, [e for e in pool if not e.is_held_back], REPORTED_GAMES)
    standing = PoolScores(arena, [(each, bank.known(incumbent, each)) for each in pool])
    scores, overall, measures = standing.scores(), standing.practice_score(), standing.measures()
    run.progress.show(score=f"{incumbent.name} scores {overall or 'nothing'} against its pool")
    table = say(
        "pool_scores",
        opponents=[each for each in pool if each.name in scores],
        scores=scores,
        shares=standing.shares(),
        overall=overall,
        gap=standing.practice_gap(),
        measures={name: measures[name] for name in shown(measures, arena, context.guardrails)},
    )
    return _Measurement(table, say("pool_measured", name=incumbent.label, overall=overall, count=len(scores)), scores)


def _from_new_games(context: ToolContext) -> _Measurement:
    """The incumbent against the rivals, or a challenger's first draft against its target."""
    run, matchup, version = context.run, context.matchup, context.version
    games = matchup.arena.whole_rotations(MEASURED_GAMES, matchup.role.name)
    matches = [context.match(context.incumbent, rival, games) for rival in matchup.rivals]
    results = run.play("the incumbent against the rivals", matches)
    name = "incumbent" if version.challenge else run.workspace.store.baseline(version).label
    [row] = tabulate({name: results}, matchup.arena, context.guardrails)
    against = "the incumbent" if version.challenge else "the rivals"
    run.progress.show(score=f"{context.incumbent.name} scores {row.overall or 'nothing'} against {against}")
    scores = {each.match.opponent.name: each.score for each in results if not any(each.forfeits)}
    return _Measurement(say("scoreboard", rows=[row]), say("games_measured", rows=[row]), scores)
