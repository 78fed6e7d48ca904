import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.arena import AFRESH, IllegalMove
from sim.passrush import rules as r
from sim.passrush import tally
from sim.passrush.adjustable import PassRushRules
from tests.sim.table import Table

pytestmark = pytest.mark.xdist_group("passrush")
ATTRIBUTES = ("strength", "technique", "speed", "weight")


def wanderer(seed):
    rng = np.random.default_rng(seed)

    def choose(seat, seen):
        aim = (seen.opp_pos + seen.qb_pos * 0.15 if seat else seen.qb_pos) + rng.normal(0, 0.8, seen.qb_pos.shape)
        return np.column_stack([rng.integers(3, size=len(aim)), aim])

    return choose


def locked(tactics=(r.POWER, r.POWER)):
    state = np.zeros(r.STATE_SIZE)
    state[[4 + r.Y, r.DROP, r.ENGAGED, r.TACKLE_TACTIC, r.GUARD_TACTIC]] = 0.9, 7, 1, *tactics
    return state


def play(state, moves, decisions, key=0, until=lambda state: False, **changes):
    from sim.passrush.drill import decide

    counts, path, rules = np.zeros(tally.COUNTS), np.zeros((r.STEPS, 4)), PassRushRules(**changes)
    for decision in range(decisions):
        if not until(state):
            decide(state, np.array(moves, float), rules, key, decision * r.STEPS, counts, path)
    return counts


def contests(count, decisions, **changes):
    """Of two players who only lean on each other."""
    still = [[0, 0, 0], [0, 0, 0.9]]
    ends = (
        play(locked(), still, decisions, key, lambda state: not state[r.ENGAGED], **changes) for key in range(count)
    )
    return sum(ends)[tally.CONTESTS_WON : tally.CONTESTS_WON + 2]


@pytest.mark.parametrize("check_every", [0.05, 0.2, 0.6, 1.2])
def test_the_total_risk_does_not_depend_on_how_often_it_is_checked(check_every):
    resolved = contests(4000, 4, check_every=check_every).sum() / 4000
    assert resolved == pytest.approx(1 - np.exp(-((1.2 / 1.8) ** 2)), abs=0.025)


@given(st.tuples(*[st.floats(1, 100)] * 3, st.floats(150, 450)), st.integers(0, 2), st.integers(0, 2))
def test_equal_attributes_give_even_odds_whatever_the_tactics(values, one, other):
    from sim.passrush.athletes import athlete, guards_odds

    rules = PassRushRules(
        **{f"{side}_{name}": v for side in ("tackle", "guard") for name, v in zip(ATTRIBUTES, values, strict=True)}
    )
    assert guards_odds.py_func(athlete.py_func(rules, r.TACKLE, one), athlete.py_func(rules, r.GUARD, other)) == 0.5


def test_contests_follow_the_weighted_attributes():
    weak = {"tackle_strength": 10.0, "tackle_technique": 20.0, "tackle_speed": 50.0, "tackle_weight": 180.0}
    tackle, guard = 3 + 8 + 5 + 10, 0.3 * 88 + 0.4 * 70 + 0.1 * 73 + 320 / 18
    wins = contests(5000, 1, timescale=0.1, **weak)
    assert wins[r.GUARD] / wins.sum() == pytest.approx(guard / (guard + tackle), abs=0.02)


def test_a_heavier_guard_gives_less_ground_and_starts_more_slowly():
    driven, ran = [], []
    for weight in (200.0, 320.0, 440.0):
        driven.append(
            play(locked(), [[0, 0, 9], [0, 0, -2]], 4, timescale=20.0, guard_weight=weight)[tally.COMPRESSION]
        )
        (free := locked())[[r.ENGAGED, r.X]] = 0, -7
        play(free, [[0, -7, 0], [0, 8, 0.9]], 1, guard_weight=weight)
        ran.append(free[4 + r.X])
    assert driven == sorted(set(driven), reverse=True) and ran == sorted(set(ran), reverse=True)


def test_a_collapsing_pocket_reaches_the_quarterback_with_no_contest():
    (state := locked((r.POWER, r.AGILITY)))[r.DROP] = 3.5
    counts = play(state, [[0, 0, 9], [0, 0, -2]], 17, timescale=20.0)
    assert state[r.RESULT] == state[r.ENGAGED] == 1 and not counts[tally.CONTESTS_WON : tally.CONTESTS_WON + 2].any()


def test_every_rep_keeps_to_the_state_machine():
    table, drops, before = Table("passrush", range(64)), [], None
    for _ in table.ticks(wanderer(0)):
        acting, state = table.boards[0].acting.copy(), table.seen[0].state.copy()
        on, apart = acting > 0, np.hypot(*(state[:, :2] - state[:, 4:6]).T)
        engaged, parting = state[:, r.ENGAGED] == 1, state[:, r.MUST_PART] == 1
        assert ((acting == AFRESH) == (state[:, r.TIME] == 0))[on].all() and state[:, r.TIME].max() < 5
        assert apart.min() > r.BODY - 1e-9 and apart[engaged | parting].max(initial=0) <= r.REACH + r.PARTING
        assert not (engaged & parting).any() and not state[~engaged, r.AGE].any()
        assert (state[:, r.AGE] - state[:, r.CHECKED]).max() < 0.2
        if before is not None:
            going = (acting == 1) & (before[:, r.TIME] > 0)
            assert (state[going][:, [r.DROP, 14, 15]] == before[going][:, [r.DROP, 14, 15]]).all()
        drops, before = [*drops, *state[acting == AFRESH, r.DROP]], state
    assert len(drops) == 64 * 50 and min(drops) >= 3.5 and max(drops) <= 7.5
    assert np.mean(drops) == pytest.approx(5.5, abs=0.05) and np.std(drops) == pytest.approx(0.764, abs=0.04)
    assert (table.games.scores().sum(axis=1) == 100).all() and 0 < table.games.scores()[:, 0].mean() < 100


def test_changed_rules_and_other_play_meet_the_same_line_ups():
    def line_ups(seed, **rules):
        table = Table("passrush", [7], 170, **rules)
        return [
            table.seen[0].state[0].tolist() for _ in table.ticks(wanderer(seed)) if table.boards[0].acting[0] == AFRESH
        ]

    assert line_ups(0) == line_ups(1, window=9.0) and len(line_ups(0)) == 10


def test_lookahead_foretells_a_decision_unless_a_contest_is_resolved():
    from sim.passrush.stepping import advance

    table, expected, was_engaged, exact, compared = Table("passrush", [1]), None, 0, 0, 0
    for _ in table.ticks(wanderer(1)):
        state = table.seen[0].state[0].copy()
        if expected is not None and state[r.TIME]:
            is_exact = (state == expected).all()
            assert is_exact or state[r.MUST_PART] or expected[r.MUST_PART] or was_engaged
            exact, compared = exact + is_exact, compared + 1
        was_engaged, expected = state[r.ENGAGED], state
        advance(expected, np.array([board.moves[0] for board in table.boards]), 0)
    assert 0.7 < exact / compared < 1


@pytest.mark.parametrize("move", [(3, 0, 0), (0.5, 0, 0), (0, np.nan, 0), (0, 0, np.inf)])
def test_an_unknown_tactic_or_place_is_illegal(move):
    with pytest.raises(IllegalMove, match="tactic of 0, 1 or 2") as caught:
        Table("passrush", [0]).finish(lambda seat, seen: move if seat else (0, 0, 0))
    assert caught.value.seat == r.GUARD
