"""Soccer as the harness sees it. Importing this compiles nothing."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from sim.adjustable import Span, rules_in
from sim.arena import Arena, Board, Field, Games, Role
from sim.soccer.rules import (
    BALL_TOP_SPEED,
    BODIES,
    KICK_OFF_DRIFT,
    MATCH_TICKS,
    PLAYER_TOP_SPEED,
    TEAM_SIZE,
    TOP_ACCELERATION,
)
from sim.soccer.scenes import SCENES

TEAM = Role(
    name="team",
    view=(
        *(Field(name, (TEAM_SIZE, 2)) for name in ("my_pos", "my_vel", "opp_pos", "opp_vel")),
        Field("ball_pos", (2,)),
        Field("ball_vel", (2,)),
        Field("my_score", whole=True),
        Field("opp_score", whole=True),
        Field("time"),
    ),
    move_shape=(TEAM_SIZE, 2),
    starter="chaser",
    rivals=("chaser", "column", "swarm", "sweepers", "bruiser", "wall", "snooker", "planner"),
    yardsticks=("daa", "deepblock", "bankshot", "passmaster"),
)


class SoccerRules(NamedTuple):
    player_top_speed: Annotated[float, Span(1, 20, "pixels a tick")] = PLAYER_TOP_SPEED
    ball_top_speed: Annotated[float, Span(1, 30, "pixels a tick")] = BALL_TOP_SPEED
    top_acceleration: Annotated[float, Span(0.01, 20, "a player's, in pixels a tick a tick")] = TOP_ACCELERATION
    kick_off_drift: Annotated[float, Span(0, 20, "the range of the ball's first velocity")] = KICK_OFF_DRIFT


STANDARD = SoccerRules()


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
        "full": ("sim.soccer.rules", "sim.soccer.physics", "sim.soccer.lookahead"),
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
