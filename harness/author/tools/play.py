"""The `play` tool: several brains against several opponents, on the same seeds."""

from dataclasses import replace

from harness.arenas.registry import ALIASES, formats_of
from harness.author.tools import schemas
from harness.author.tools.context import Shelf
from harness.author.tools.effect import Effect, Misuse
from harness.evaluation.scoreboard import groups_shown, tabulate
from harness.prompts import say


def play(shelf: Shelf, call: schemas.Play) -> Effect:
    arena = shelf.cast.arena
    groups = ("all", "none", *groups_shown(arena, shelf.rules))
    if not set(call.diagnostics) <= set(groups):
        raise Misuse(say("unknown_choice", argument="diagnostics", known=groups))
    reference, formats = ALIASES.get(call.format, call.format) or shelf.cast.reference, formats_of(shelf.cast.reference)
    if reference not in formats:
        raise Misuse(say("unknown_choice", argument="format", known=formats if len(formats) > 1 else ["nothing"]))
    opponents, ticks = shelf.opponents(call.opponents), shelf.length(call.ticks)
    games = arena.whole_rotations(call.games, shelf.cast.role.name)
    starts = shelf.starts(call.start) if call.start else None
    players = {shelf.label(player): player for player in map(shelf.contender, call.brains)}
    matches = [
        replace(shelf.match(player, opponent, games), arena=reference, ticks=ticks, starts=starts)
        for player in players.values()
        for opponent in opponents
    ]
    results, count = shelf.play("the author's games", matches), len(opponents)
    series = {name: tuple(results[n * count : (n + 1) * count]) for n, name in enumerate(players)}
    rows = tabulate(dict(series), arena, shelf.rules, call.diagnostics)
    measured = say("games_measured", rows=rows)
    shelf.run.show(score=measured)
    limit = shelf.rules.max_think_us
    thinking = say("thinking", rows=rows, limit=limit) if limit else ""
    return Effect(f"{say('scoreboard', rows=rows)}\n{thinking}".strip(), measured=measured)
