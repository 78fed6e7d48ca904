"""Counts of behaviour, and the diagnostics that they give. Nearly all the work is done at touches and goals."""

import math

from sim.arena import Floats, ratio
from sim.compiled import inlined
from sim.soccer import bodies, flight
from sim.soccer.rules import BALL, MATCH_TICKS, PITCH_LENGTH, TEAM_SIZE, VX, VY, X

# tally[game, side, count]
GOALS, OWN_GOALS, LONG_GOALS, BANKED_GOALS, KICK_OFF_GOALS = range(5)
TOUCHES, FORWARD_TOUCHES, KEPT_TOUCHES, FORWARD_SPEED, SHOTS, MISHITS, SAVES, SPOILED = range(5, 13)
KICK_OFFS, KICK_OFFS_WON, KICK_OFFS_FORWARD, TICKS_IN_POSSESSION, TICKS_ATTACKING = range(13, 18)
DISTANCE, TICKS_AT_TOP_SPEED = range(18, 20)
COUNTS = 20
# spell[game, fact]: the ball's run since the last touch or kick-off. COURSE is the goal that it would enter, or 0.
SINCE, KICKED_OFF, TOUCHERS, SPEED, COURSE, FROM_X, FROM_VY = range(7)
SENDERS = 7  # the touchers who put it on its course
TOP_SPEED = 8  # the ball's, under this game's rules
FACTS = 9

TEAM_BITS = (1 << TEAM_SIZE) - 1
SHOT_TICKS = 240
LONG_RANGE = 600.0
KICK_OFF_TICKS = 200
NEARLY_TOP_SPEED = 0.95


@inlined
def has_touched(touchers: int, side: int) -> bool:
    return (touchers >> (side * TEAM_SIZE)) & TEAM_BITS != 0


@inlined
def start_spell(spell: Floats, states: Floats, game: int, touchers: int, tick: int) -> None:
    """Start the record of the ball's run from a touch or a kick-off."""
    ball = bodies.load(states[game], BALL)
    _, end = flight.to_an_end(ball, SHOT_TICKS)
    spell[game, SINCE], spell[game, TOUCHERS], spell[game, COURSE] = tick, touchers, bodies.goal_of(end)
    spell[game, SPEED] = min(math.sqrt(ball[VX] ** 2 + ball[VY] ** 2), spell[game, TOP_SPEED])
    spell[game, FROM_X], spell[game, FROM_VY] = ball[X], ball[VY]
    if not touchers:
        spell[game, KICKED_OFF], spell[game, SENDERS] = tick, 0


@inlined
def end_spell(tally: Floats, spell: Floats, game: int, tick: int) -> None:
    """Add the ball's run to the counts of possession and speed."""
    ticks, spell[game, SINCE] = tick - spell[game, SINCE], tick
    for side in range(2):
        tally[game, side, TICKS_IN_POSSESSION] += ticks * has_touched(int(spell[game, TOUCHERS]), side)
        tally[game, side, DISTANCE] += ticks * spell[game, SPEED]
        tally[game, side, TICKS_AT_TOP_SPEED] += ticks * (
            spell[game, SPEED] >= NEARLY_TOP_SPEED * spell[game, TOP_SPEED]
        )


@inlined
def count_tick(tally: Floats, states: Floats, game: int) -> None:
    tally[game, 0, TICKS_ATTACKING] += states[game, BALL, X] > PITCH_LENGTH / 2
    tally[game, 1, TICKS_ATTACKING] += states[game, BALL, X] < PITCH_LENGTH / 2


@inlined
def count_touch(tally: Floats, spell: Floats, states: Floats, game: int, touchers: int, tick: int) -> None:
    earlier, old_course = int(spell[game, TOUCHERS]), spell[game, COURSE]
    end_spell(tally, spell, game, tick)
    start_spell(spell, states, game, touchers, tick)
    if spell[game, COURSE] != old_course:
        spell[game, SENDERS] = touchers
    for side in range(2):
        counts, forwards = tally[game, side], 1 - 2 * side
        counts[KICK_OFFS] += earlier == 0
        if has_touched(touchers, side):
            vx = forwards * states[game, BALL, VX]
            before, after = forwards * old_course, forwards * spell[game, COURSE]
            counts[TOUCHES] += 1
            counts[FORWARD_TOUCHES] += vx > 0
            counts[KEPT_TOUCHES] += has_touched(earlier, side)
            counts[FORWARD_SPEED] += vx
            counts[SHOTS] += (after > 0) & (before <= 0)
            counts[MISHITS] += (after < 0) & (before >= 0)
            counts[SAVES] += (before < 0) & (after >= 0)
            counts[SPOILED] += (before > 0) & (after <= 0)
            counts[KICK_OFFS_WON] += earlier == 0
            counts[KICK_OFFS_FORWARD] += (earlier == 0) & (vx > 0)


@inlined
def count_goal(tally: Floats, spell: Floats, states: Floats, game: int, scorer: int, tick: int) -> None:
    senders, counts = int(spell[game, SENDERS]), tally[game, scorer]
    counts[GOALS] += 1
    counts[LONG_GOALS] += abs(states[game, BALL, X] - spell[game, FROM_X]) > LONG_RANGE
    counts[BANKED_GOALS] += states[game, BALL, VY] * spell[game, FROM_VY] < 0
    counts[KICK_OFF_GOALS] += tick - spell[game, KICKED_OFF] <= KICK_OFF_TICKS
    tally[game, 1 - scorer, OWN_GOALS] += has_touched(senders, 1 - scorer) > has_touched(senders, scorer)
    end_spell(tally, spell, game, tick)


def diagnostics(tally: Floats, ticks: int) -> dict[str, Floats]:
    def share(part: int, whole: int) -> Floats:
        return ratio(tally[..., part], tally[..., whole])

    mine = tally * (MATCH_TICKS / ticks)
    theirs = mine[:, ::-1]
    kinds = {"long": LONG_GOALS, "banked": BANKED_GOALS, "kick-off": KICK_OFF_GOALS}
    return {
        "goals for": mine[..., GOALS],
        "goals against": theirs[..., GOALS],
        "own goals": mine[..., OWN_GOALS],
        "their own goals": theirs[..., OWN_GOALS],
        **{
            f"{kind} goals {side}": counts[..., count]
            for kind, count in kinds.items()
            for side, counts in (("for", mine), ("against", theirs))
        },
        "touches": mine[..., TOUCHES],
        "% touches forward": 100 * share(FORWARD_TOUCHES, TOUCHES),
        "% touches kept": 100 * share(KEPT_TOUCHES, TOUCHES),
        "vx after a touch": share(FORWARD_SPEED, TOUCHES),
        "touches at own goal": mine[..., MISHITS],
        "shots on target": mine[..., SHOTS],
        "shots faced": theirs[..., SHOTS],
        "saves": mine[..., SAVES],
        "own shots spoiled": mine[..., SPOILED],
        "% possession": 100 * tally[..., TICKS_IN_POSSESSION] / ticks,
        "% territory": 100 * tally[..., TICKS_ATTACKING] / ticks,
        "ball speed": tally[..., DISTANCE] / ticks,
        "% at top speed": 100 * tally[..., TICKS_AT_TOP_SPEED] / ticks,
        "% kick-offs won": 100 * share(KICK_OFFS_WON, KICK_OFFS),
        "% won kick-offs sent forward": 100 * share(KICK_OFFS_FORWARD, KICK_OFFS_WON),
    }
