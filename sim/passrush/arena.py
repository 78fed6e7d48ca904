"""The pass rush as the harness sees it. Importing this compiles nothing."""

import math
from collections.abc import Sequence

from sim.adjustable import rules_in
from sim.arena import Arena, Board, Games
from sim.passrush.adjustable import PassRushRules
from sim.passrush.roles import GUARD, TACKLE
from sim.passrush.rules import DT, STEPS, WINDOW
from sim.passrush.scenes import SCENES
from sim.passrush.tally import ALIGNMENT_NAMES, TACTIC_NAMES

REPS, DECISIONS = 50, math.ceil(WINDOW / (STEPS * DT))


def start(seeds: Sequence[int], ticks: int, boards: Sequence[Board], **changes: float) -> Games:
    from sim.passrush.referee import PassRushGames

    return PassRushGames(seeds, ARENA.trials(ticks), boards, PassRushRules(**changes))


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
