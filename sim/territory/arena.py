"""Territory's three formats, as the harness sees them. Importing this compiles nothing."""

from collections.abc import Sequence
from functools import partial

from sim.adjustable import rules_in
from sim.arena import Arena, Board, Games
from sim.territory.adjustable import Format, TerritoryRules
from sim.territory.roles import PLAYER
from sim.territory.scenes import SCENES


def start(form: Format, seeds: Sequence[int], ticks: int, boards: Sequence[Board], **changes: int) -> Games:
    from sim.territory.referee import TerritoryGames

    return TerritoryGames(form, seeds, ticks, boards, TerritoryRules(**changes))


def _arena(name: str, form: Format, ticks: int, smallest_gain: float) -> Arena:
    return Arena(
        name=name,
        rules_version=1,
        seats=(PLAYER, PLAYER),
        crowd=form.players - 1,
        unit="% of the board",
        ticks=ticks,
        smallest_gain=smallest_gain,
        forfeit_loss=100.0,
        patience=0.005,
        start=partial(start, form),
        adjustable=rules_in(TerritoryRules),
        kernels=("sim.territory.referee",),
        sealed=("warlord",),
        modules={
            "none": ("sim.territory.rules",),
            "step": ("sim.territory.rules", "sim.territory.stepping"),
            "full": ("sim.territory.rules", "sim.territory.stepping", "sim.territory.lookahead"),
        },
        diagnostic_groups={
            "body": ("% survived", "% of ticks alive", "body size", "cells lost to splits", "cells lost to enemies"),
            "land": ("% of moves onto own land", "% towards the enemy", "enemy land taken", "land lost"),
            "attacks": ("attacks won", "attacks failed", "clashes"),
            "strikes": ("strikes", "charges a strike", "land from strikes", "charges unspent"),
            "start": ("neighbours at the start",),
        },
        scenes=SCENES,
    )


ARENA = _arena("territory", Format(6, 40, 40), 1000, 1.5)
DUEL = _arena("territory:duel", Format(2, 25, 25), 600, 3.0)
CROWD = _arena("territory:crowd", Format(30, 200, 100), 1500, 0.3)
