"""Territory's three formats, as the harness sees them. Importing this compiles nothing."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from sim.adjustable import rules_in
from sim.arena import Arena, Board, Field, Games, Role
from sim.territory.adjustable import TerritoryRules
from sim.territory.rules import DISTRICTS, MOST_CELLS, MOST_OFFERS, SIGHT
from sim.territory.scenes import SCENES

FEATURES = ("kind", "x", "y", "direction", "land_owner", "attack_wins", "cut_size", "spend")

PLAYER = Role(
    name="player",
    view=(
        Field("count", whole=True),
        *(Field(name, (MOST_OFFERS,)) for name in (*FEATURES, "gain", "toward", "support", "contested")),
        *(Field(name, whole=True) for name in ("size", "my_land", "charges", "energy")),
        Field("centre", (2,)),
        Field("my_cells", (MOST_CELLS, 2)),
        *(Field(name, whole=True) for name in ("enemy_size", "enemy_land", "enemy_charges")),
        Field("enemy_distance"),
        Field("enemy_direction", (2,)),
        Field("enemy_cells", (MOST_CELLS, 2)),
        Field("land", (2 * SIGHT + 1, 2 * SIGHT + 1)),
        Field("districts", (DISTRICTS, DISTRICTS)),
        Field("alive", whole=True),
        Field("board", (2,)),
        Field("tick", whole=True),
        Field("time"),
    ),
    move_shape=(),
    starter="grazer",
    rivals=("grazer", "hunter", "hermit", "hoarder", "warlord"),
    yardsticks=("surveyor", "marauder"),
)


class Format(NamedTuple):
    players: int
    width: int
    height: int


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
