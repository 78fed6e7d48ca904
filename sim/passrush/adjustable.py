"""The pass rush's rules that can be changed."""

from typing import Annotated, NamedTuple

from sim.adjustable import Span
from sim.passrush.rules import REACH, WINDOW

Rating = Annotated[float, Span(1, 100, "a rating")]
Pounds = Annotated[float, Span(150, 450, "pounds")]


class PassRushRules(NamedTuple):
    window: Annotated[float, Span(0.3, 15, "the seconds that the guard must hold")] = WINDOW
    check_every: Annotated[float, Span(0.05, 2, "the seconds between an engagement's checks")] = 0.2
    timescale: Annotated[float, Span(0.1, 20, "the seconds by which 63% of engagements would resolve")] = 1.8
    reach: Annotated[float, Span(0.85, 2, "yards")] = REACH
    tackle_strength: Rating = 74.0
    tackle_technique: Rating = 70.0
    tackle_speed: Rating = 87.0
    tackle_weight: Pounds = 285.0
    guard_strength: Rating = 88.0
    guard_technique: Rating = 70.0
    guard_speed: Rating = 73.0
    guard_weight: Pounds = 320.0


STANDARD = PassRushRules()
