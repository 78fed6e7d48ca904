"""Soccer's rules that can be changed."""

from typing import Annotated, NamedTuple

from sim.adjustable import Span
from sim.soccer.rules import BALL_TOP_SPEED, KICK_OFF_DRIFT, PLAYER_TOP_SPEED, TOP_ACCELERATION


class SoccerRules(NamedTuple):
    player_top_speed: Annotated[float, Span(1, 20, "pixels a tick")] = PLAYER_TOP_SPEED
    ball_top_speed: Annotated[float, Span(1, 30, "pixels a tick")] = BALL_TOP_SPEED
    top_acceleration: Annotated[float, Span(0.01, 20, "a player's, in pixels a tick a tick")] = TOP_ACCELERATION
    kick_off_drift: Annotated[float, Span(0, 20, "the range of the ball's first velocity")] = KICK_OFF_DRIFT
