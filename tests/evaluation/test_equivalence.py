import pytest

from harness.arenas.brain import Brain
from harness.errors import HarnessError
from harness.evaluation.equivalence import compare_moves
from harness.matches.match import Player
from harness.workspace.players import Pairing
from tests.scripts import STICKS

DICE = "def move(view):\n    view.memory[0] += 1\n    return view.rng.integers(1, 4)\n"
CHASE = "def move(view):\n    return view.ball_pos - view.my_pos\n"


def compared(executor, one, other, arena=STICKS, role="player", states=3000):
    return compare_moves(Pairing(arena, role, Player("a", Brain(one)), Player("b", Brain(other))), executor, states)


def test_a_compiled_rewrite_is_the_same_brain_chance_and_all(executor):
    found = compared(executor, DICE, f"from numba import njit\n@njit\n{DICE}")
    assert found.difference is None and found.states >= 3000


def test_the_first_difference_is_shown_with_its_view(executor):
    found = compared(executor, DICE, DICE.replace("return", "return 9 if view.memory[0] == 3 else"))
    assert found.difference.tick == 4 and sum(found.difference.view["taken"]) == 2
    assert found.difference.moves[1] == 9


def test_the_last_bit_of_a_late_move_is_noticed(executor):
    found = compared(executor, CHASE, f"{CHASE.rstrip()} * (1 + 1e-15 * (view.time >= 0.1))\n", "soccer", "team")
    assert found.difference.tick == 900


def test_a_second_brain_that_breaks_is_not_called_the_same(executor):
    with pytest.raises(HarnessError, match=r"(?s)b could not be compared.*ZeroDivisionError"):
        compared(executor, DICE, DICE.replace("+= 1", "+= 1 // (view.pile - 9)"))
