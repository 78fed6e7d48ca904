"""The `look` tool: chosen moments of real games, as a contact sheet or as text."""

from dataclasses import dataclass, replace

import numpy as np

from harness import prompts
from harness.arenas.registry import SHIPPED_ARENAS, game_of
from harness.author.tools import limits, schemas
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.prompts import say
from harness.workspace.artifacts import Artifact
from sim.scenes import Tape

GAMES = 4
PLAIN_MOMENTS = ("end", "start")  # of an arena that has no scenes of its own
MAX_PLAIN_ROWS = 8


@dataclass(frozen=True)
class Moment:
    game: int
    tape: Tape
    rows: range


def look(context: ToolContext, call: schemas.LookArguments, sees_images: bool) -> ToolEffect:
    scenes = context.matchup.arena.scenes
    known = scenes.moments if scenes else PLAIN_MOMENTS
    kind = call.moment or known[0]
    if kind not in known:
        raise ToolError(say("unknown_choice", argument="moment", known=known))
    [opponent], player = context.opponents([call.opponent]), context.contender(call.brain)
    match = replace(context.match(player, opponent, GAMES), record=True, pictured=bool(scenes and sees_images))
    [result] = context.play("games to look at", [match])
    if any(result.forfeits):
        raise ToolError(say("nothing_played", result=result))
    find = scenes.find if scenes else _find_plainly
    found = [
        Moment(game, tape, rows) for game, tape in enumerate(result.tapes) for rows in find(tape, kind, call.ticks)
    ]
    chosen = _spread(found, call.count)
    measured = say("moments_measured", name=context.label(player), result=result, kind=kind, count=len(found))
    artifacts: tuple[Artifact, ...] = ()
    if call.save_as and found and context.matchup.arena.state_shape:
        states = np.array([each.tape["state"][each.rows.start] for each in _spread(found, limits.MAX_STATES)])
        artifacts = (context.saved_states(call.save_as, np.random.default_rng(0).permutation(states)),)
    heading = f"{measured} {say('states_saved', name=call.save_as, ticks=call.ticks) if artifacts else ''}".strip()
    if scenes and sees_images and chosen:
        from harness.author.tools.contact_sheet import contact_sheet

        panels = {say("moment_title", moment=each): scenes.sketch(each.tape, each.rows) for each in chosen}
        text, image = say("sheet_legend", sketch=next(iter(panels.values()))), contact_sheet(panels)
    else:
        reference = context.matchup.reference
        template = f"arenas/{game_of(reference)}_moments" if reference in SHIPPED_ARENAS else "moments"
        text, image = prompts.render(template, moments=chosen, scenes=scenes)[: limits.MAX_OUTPUT], b""
    return ToolEffect(f"{heading}\n{text}".strip(), image=image, measured=measured, artifacts=artifacts)


def _spread(moments: list[Moment], count: int) -> list[Moment]:
    """Evenly, so that what is shown is typical."""
    return (
        moments if len(moments) <= count else [moments[(2 * n + 1) * len(moments) // (2 * count)] for n in range(count)]
    )


def _find_plainly(tape: Tape, moment: str, ticks: int) -> list[range]:
    rows, count = range(len(tape["move"])), min(ticks, MAX_PLAIN_ROWS)
    return [rows[:count] if moment == "start" else rows[-count:]] if rows else []
