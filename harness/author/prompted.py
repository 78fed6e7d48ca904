"""What all authors that read prompts share: a cycle's system prompt, and the measurement behind its report."""

from harness.author.opening_prompt import blind_report, opening_report, system_prompt
from harness.author.tools.context import ToolContext
from harness.author.tools.experiment.metrics import read_metrics
from harness.author.tools.schemas import MEASURED_GAMES
from harness.evaluation.scoreboard import tabulate
from harness.prompts import say
from harness.run.author import Author
from harness.run.context import Run
from harness.workspace.records import Version


class PromptedAuthor(Author):
    """An author whose cycles open with a prompt: a model now, or a model that was recorded."""

    def prepare(self, run: Run, version: Version) -> None:
        run.workspace.store.save_opening(version, system_prompt(version.brief, run.matchup(version.brief)))

    def measure(self, run: Run, version: Version) -> None:
        store = run.workspace.store
        if (opening := store.opening(version)).report:
            return
        context = ToolContext.of(run, version)
        if context.guardrails.one_shot:
            store.save_opening(version, opening.model_copy(update={"report": blind_report(context)}))
            return
        games = context.matchup.arena.whole_rotations(MEASURED_GAMES, context.matchup.role.name)
        matches = [context.match(context.incumbent, rival, games) for rival in context.matchup.rivals]
        results = run.play("the incumbent against the rivals", matches)
        [row] = tabulate({store.baseline(version).label: results}, context.matchup.arena, context.guardrails)
        run.progress.show(score=f"{context.incumbent.name} scores {row.overall or 'nothing'} against the rivals")
        scores = {each.match.opponent.name: each.score for each in results if not any(each.forfeits)}
        scripts = {} if "experiment" in context.guardrails.withheld else context.artifacts.kept("metric")
        report = opening_report(context, row, read_metrics(context, context.incumbent, scripts))
        with run.workspace.transaction():
            context.artifacts.add_measurement(say("games_measured", rows=[row]))
            store.save(version, baseline_scores=scores)
            store.save_opening(version, opening.model_copy(update={"report": report}))
