"""The pass rush's two roles: what each sees and answers, and its house brains."""

from dataclasses import replace

from sim.arena import Field, Role
from sim.passrush.rules import STATE_SIZE

TACKLE = Role(
    name="tackle",
    view=(
        *(Field(name, (2,)) for name in ("my_pos", "my_vel", "opp_pos", "opp_vel", "qb_pos")),
        Field("time"),
        Field("engaged", whole=True),
        Field("engaged_for"),
        Field("can_engage", whole=True),
        Field("my_tactic", whole=True),
        Field("opp_tactic", whole=True),
        Field("state", (STATE_SIZE,)),
    ),
    move_shape=(3,),
    starter="beeline",
    rivals=("greeter", "anchor", "mirror", "drifter", "gatekeeper"),
    yardsticks=("backpedaller", "shapeshifter"),
)
GUARD = replace(
    TACKLE,
    name="guard",
    starter="greeter",
    rivals=("beeline", "bull", "swimmer", "schemer"),
    yardsticks=("looper", "stutterer"),
)
