import io
from dataclasses import replace

import numpy as np
import pytest

from harness.arenas.brain import BadBrain, Brain, read_brain
from harness.arenas.registry import house_brains
from harness.matches.compile_locks import CompileLocks
from harness.matches.match import Match, Player
from tests.scripts import STICKS

CHASE = "def move(view):\n    return view.ball_pos - view.my_pos\n"


def house(name, arena="soccer"):
    return Player(name, house_brains(arena)[name])


def soccer(source, games=4, ticks=600, arrays=b""):
    return Match("soccer", Player("mine", Brain(source, arrays)), house("chaser"), games, 5, ticks)


def compiled(source):
    return "from numba import njit\n" + source.replace("def ", "@njit\ndef ")


def test_chaser_scores_the_peers_figure_against_daa(executor):
    [result] = executor.play([Match("soccer", house("chaser"), house("daa"), 1000, 0)])
    assert result.score.mean == pytest.approx(-10.7, abs=0.5)
    assert result.diagnostics["goals for"] == pytest.approx(2.5, abs=0.3)
    assert result.ticks == 9_000_000


def test_seats_alternate(executor):
    [result] = executor.play([Match(STICKS, house("expert", STICKS), house("expert", STICKS), 200, 1)])
    moving_first, moving_second = (result.scores[::2] > 0).mean(), (result.scores[1::2] > 0).mean()
    assert moving_first > 0.6 and moving_second < 0.4


USES_EVERYTHING = """
import numpy as np
TUNABLE = {"lead": (3.0, 0, 9)}
def move(view):
    view.memory[999] += 1
    assert view.memory[999] == round(view.time * 600) + 1
    noise = view.rng.normal(0.0, 30.0) * (1 + view.my_score + 2 * view.opp_score)
    return view.ball_pos + view.params.lead * view.ball_vel + noise - view.my_pos + view.opp_vel
"""


def test_a_brain_plays_the_same_plain_and_compiled(executor):
    plain, fast = executor.play([soccer(USES_EVERYTHING), soccer(compiled(USES_EVERYTHING))])
    assert plain.fault is None
    assert plain.diagnostics == fast.diagnostics


def test_a_new_tunable_value_changes_play_but_not_the_program(executor):
    one, other = compiled(USES_EVERYTHING), compiled(USES_EVERYTHING).replace("3.0", "8")
    assert Brain(one).program.code == Brain(other).program.code
    first, second = executor.play([soccer(one), soccer(other)])
    assert first.diagnostics != second.diagnostics


def test_each_side_gets_the_generator_that_the_rules_name(executor):
    blue, red = (generator.random() for generator in np.random.default_rng(5 << 32).spawn(2))
    source = "def move(view):\n    assert view.rng.random() == {!r}\n    return view.my_vel\n"
    match = replace(soccer(source.format(blue), 1, 1), opponent=Player("red", Brain(source.format(red))))
    assert executor.play([match])[0].forfeits == (0, 0)


def test_a_brain_can_load_its_arrays_and_use_the_simulator(executor):
    file = io.BytesIO()
    np.savez(file, weights=np.eye(2))
    source = """
from pathlib import Path
import numpy as np
from numba import njit
from sim.soccer import step
WEIGHTS = np.load(Path(__file__).with_suffix(".npz"))["weights"]
@njit
def move(view):
    step(np.zeros((1, 11, 4)), np.zeros((1, 10, 2)))
    return (view.ball_pos - view.my_pos) @ WEIGHTS
"""
    loaded, plain = executor.play([soccer(source, arrays=file.getvalue()), soccer(CHASE)])
    assert loaded.fault is None and loaded.diagnostics == plain.diagnostics


def test_a_brain_saved_on_windows_is_the_same_brain(tmp_path):
    (tmp_path / "b.py").write_bytes(b"\xef\xbb\xbf" + CHASE.replace("\n", "\r\n").encode())
    assert read_brain(tmp_path / "b.py").id == Brain(CHASE).id


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("def moev(view): pass", "no `move"),
        ("x = 1\ndef move(view) pass", "line 2"),
        ("TUNABLE = {'a': (9, 0, 1)}\n" + CHASE, "low <= value <= high"),
        ("TUNABLE = dict(a=1)\n" + CHASE, "must be a literal"),
        ("x = " + "(" * 5000, "line 1"),
    ],
)
def test_what_cannot_be_a_brain_is_refused_by_name(tmp_path, source, complaint):
    (tmp_path / "b.py").write_text(source)
    with pytest.raises(BadBrain, match=rf"b\.py: .*{complaint}"):
        read_brain(tmp_path / "b.py")


@pytest.mark.parametrize(
    ("source", "kind", "detail"),
    [
        ("def move(view):\n    return view.my_vel if view.time < 0.5 else 1 / 0\n", "raised", "line 2, in move"),
        ("def move(view):\n    pass\n", "raised", "shape (5, 2), not None"),
        ("def move(view):\n    return view.ball_pos\n", "raised", "shape (5, 2)"),
        (compiled("def move(view):\n    return view.my_pos[:4]\n"), "raised", "shape (5, 2)"),
        (compiled("def move(view):\n    return view.my_pos * view.my_pos[5, 0]\n"), "raised", "IndexError"),
        (compiled("def move(view):\n    return view.my_poss\n"), "raised", "my_poss"),
        ("import os\ndef move(view):\n    os._exit(3)\n", "exited", "exit code 3"),
        ("import ctypes\ndef move(view):\n    ctypes.string_at(0)\n", "exited", "Segmentation fault"),
    ],
)
def test_a_broken_brain_forfeits_every_game(executor, source, kind, detail):
    match = soccer(source)
    own, reverse = executor.play([match, replace(match, player=match.opponent, opponent=match.player)])
    assert (own.fault.kind, own.forfeits, own.score.mean) == (kind, (4, 0), -200)
    assert detail in own.fault.detail and "drive" not in own.fault.detail and "/" not in own.fault.detail[:20]
    assert reverse.forfeits == (0, 4)


def test_an_illegal_move_forfeits(executor):
    cheat = Player("cheat", Brain("def move(view):\n    return view.pile\n"))
    [result] = executor.play([Match(STICKS, cheat, house("timid", STICKS), 2, 0)])
    assert result.fault.kind == "illegal" and result.score.mean == -10


def test_plain_code_can_call_lookahead_and_its_own_compiled_helpers(executor):
    source = """
import numpy as np
from numba import njit
from sim.soccer.lookahead import ball_path
@njit
def towards(target, players):
    return target - players
def move(view):
    path = np.empty((2, 4))
    ball_path(view.ball_pos, view.ball_vel, path)
    return towards(path[0, :2], view.my_pos)
"""
    looking, plain = executor.play([soccer(source), soccer(CHASE)])
    assert looking.fault is None and looking.diagnostics == plain.diagnostics


def test_a_compiled_brains_error_names_its_line(executor):
    source = "def share(a):\n    return 1 / a\ndef move(view):\n    return view.my_pos * share(view.my_vel[0, 0])\n"
    detail = executor.play([soccer(compiled(source))])[0].fault.detail
    assert "line 4, in share" in detail and detail.endswith("ZeroDivisionError: division by zero")


def test_a_new_brain_is_first_loaded_by_one_referee_at_a_time(tmp_path):
    one, other, waits = CompileLocks(), CompileLocks(), []
    one.claim([tmp_path / "new"], lambda: waits.append("one"))
    other.claim([tmp_path / "new"], lambda: (waits.append("other"), one.release_all()))
    other.claim([tmp_path / "new"], lambda: waits.append("again"))
    assert waits == ["other"]
