"""The pass rush as the harness sees it. Importing this compiles nothing."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sim.adjustable import rules_in
from sim.arena import Arena, Board, Field, Games, Role
from sim.passrush.adjustable import PassRushRules
from sim.passrush.rules import DT, STATE_SIZE, STEPS, WINDOW
from sim.passrush.scenes import SCENES
from sim.passrush.tally import ALIGNMENT_NAMES, TACTIC_NAMES

REPS, DECISIONS = 50, math.ceil(WINDOW / (STEPS * DT))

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


def start(seeds: Sequence[int], ticks: int, boards: Sequence[Board], **changes: float) -> Games:
    from sim.passrush.referee import PassRushGames

    return PassRushGames(seeds, ticks, boards, PassRushRules(**changes))


ARENA = Arena(
    name="passrush",
    rules_version=1,
    seats=(TACKLE, GUARD),
    unit="% of reps won",
    ticks=REPS * DECISIONS,
    ticks_a_trial=DECISIONS,
    smallest_gain=1.5,
    forfeit_loss=100.0,
    patience=0.02,
    start=start,
    adjustable=rules_in(PassRushRules),
    kernels=("sim.passrush.referee",),
    sealed=("gatekeeper", "schemer"),
    modules={
        "none": ("sim.passrush.rules",),
        "step": ("sim.passrush.rules", "sim.passrush.stepping"),
        "full": ("sim.passrush.rules", "sim.passrush.stepping", "sim.passrush.lookahead"),
    },
    diagnostic_groups={
        "sacks": ("% of the window protected", "seconds to a sack", "% of sacks by collapse"),
        "engagements": ("engagements a rep", "% of time engaged", "% of engagements slipped", "% of contests won"),
        "contact": ("yards of compression a rep", "% shoulder leverage"),
        "tactics": tuple(f"% {name}" for name in TACTIC_NAMES),
        "alignments": tuple(f"% won {name}" for name in ALIGNMENT_NAMES),
    },
    scenes=SCENES,
)
