"""Soccer as the harness sees it. Importing this compiles nothing."""

from collections.abc import Sequence

from sim.adjustable import rules_in
from sim.arena import Arena, Board, Games
from sim.soccer.adjustable import SoccerRules
from sim.soccer.roles import TEAM
from sim.soccer.rules import BODIES, MATCH_TICKS
from sim.soccer.scenes import SCENES

__all__ = ["ARENA", "TEAM"]


def start(seeds: Sequence[int], ticks: int, boards: Sequence[Board], **changes: float) -> Games:
    from sim.soccer.referee import SoccerGames

    return SoccerGames(seeds, ticks, boards, SoccerRules(**changes))


ARENA = Arena(
    name="soccer",
    rules_version=1,
    seats=(TEAM, TEAM),
    unit="goals per 9,000 ticks",
    ticks=MATCH_TICKS,
    smallest_gain=0.5,
    forfeit_loss=200.0,  # a goal from every kick-off at the ball's top speed comes to about 150
    patience=0.005,
    start=start,
    adjustable=rules_in(SoccerRules),
    kernels=("sim.soccer.referee",),
    sealed=("planner",),
    modules={
        "none": ("sim.soccer.rules",),
        "step": ("sim.soccer.rules", "sim.soccer.physics"),
        "full": ("sim.soccer.rules", "sim.soccer.physics", "sim.soccer.lookahead", "sim.soccer.toolkit", "sim.simd"),
    },
    diagnostic_groups={
        "goals": ("goals for", "goals against"),
        "scoring": (
            *("own goals", "their own goals"),
            *(f"{kind} goals {side}" for kind in ("long", "banked", "kick-off") for side in ("for", "against")),
        ),
        "touches": ("touches", "% touches forward", "% touches kept", "vx after a touch", "touches at own goal"),
        "shots": ("shots on target", "shots faced", "saves", "own shots spoiled"),
        "possession": ("% possession",),
        "territory": ("% territory",),
        "ball": ("ball speed", "% at top speed"),
        "kick_offs": ("% kick-offs won", "% won kick-offs sent forward"),
    },
    scoreline=("goals for", "goals against"),
    state_shape=(BODIES, 4),
    scenes=SCENES,
)
