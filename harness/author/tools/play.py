"""The `play` tool: several brains against several opponents, on the same seeds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from checks.racing import looks
from harness.arenas.registry import ALIASES, formats_of
from harness.author.tools import schemas
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.race import race
from harness.author.tools.thinking import judged_think_us
from harness.evaluation.guardrails import too_slow
from harness.evaluation.scoreboard import ScoreRow, groups_shown, tabulate
from harness.prompts import say


def play(context: ToolContext, call: schemas.PlayArguments) -> ToolEffect:
    arena = context.matchup.arena
    groups = ("all", "none", *groups_shown(arena, context.guardrails))
    if not set(call.diagnostics) <= set(groups):
        raise ToolError(say("unknown_choice", argument="diagnostics", known=groups))
    reference, formats = (
        ALIASES.get(call.format, call.format) or context.matchup.reference,
        formats_of(context.matchup.reference),
    )
    if reference not in formats:
        raise ToolError(say("unknown_choice", argument="format", known=formats if len(formats) > 1 else ["nothing"]))
    opponents, ticks = context.opponents(call.opponents), context.length(call.ticks)
    games = arena.whole_rotations(call.games, context.matchup.role.name)
    starts = context.starts(call.start) if call.start else None
    players = {context.label(player): player for player in map(context.contender, call.brains)}
    matches = {
        name: [
            replace(context.match(player, each, games), arena=reference, ticks=ticks, starts=starts)
            for each in opponents
        ]
        for name, player in players.items()
    }
    context.require_time([match for each in matches.values() for match in each])
    stages = [games]
    if call.drop_losers and len(players) > 1:
        stages = looks(games, len(opponents), arena.whole_rotations(1, context.matchup.role.name))
    raced = race(matches, stages, partial(context.play, "the author's games"))
    rows = tabulate(dict(raced.series), arena, context.guardrails, call.diagnostics)
    measured = say("games_measured", rows=rows)
    context.run.progress.show(score=measured)
    parts = say("scoreboard", rows=rows), _thinking(context, rows), say("dropped", dropped=raced.dropped)
    return ToolEffect("\n".join(filter(None, parts)), measured=measured)


def _thinking(context: ToolContext, rows: Sequence[ScoreRow]) -> str:
    """Each brain's thinking time, with a warning for any that is over the brief's limit."""
    rules, play_again = context.guardrails, partial(context.run.play, "timing the draft")
    if not rules.max_think_us:
        return ""
    times = {row.name: judged_think_us(row.results, rules, play_again) for row in rows}
    breaches = {name: breach for name, think_us in times.items() if (breach := too_slow(think_us, rules))}
    context.breaches.extend(breaches.values())
    return say("thinking", times=times, limit=rules.max_think_us, too_slow=list(breaches))
