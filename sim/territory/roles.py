"""Territory's one role: what a player sees and answers, and its house brains."""

from sim.arena import Field, Role
from sim.territory.rules import DISTRICTS, MOST_CELLS, MOST_OFFERS, SIGHT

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
