import json
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness import shipped
from harness.arenas.brain import Brain, read_brain
from harness.arenas.bundle import unpack
from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.matches.aisoccer.export import export
from harness.matches.match import Match, Player
from harness.workspace.players import find_pairing
from sim.network_format import pack
from sim.npz import packed
from tests.scripts import cli

CHASER = Player("chaser", house_brains("soccer")["chaser"])
CHASE = "self.ball_pos - self.my_players_pos"


@pytest.fixture
def checkout(tmp_path):
    return shutil.copytree(Path(__file__).with_name("checkout"), tmp_path / "their checkout")


@pytest.fixture
def aisoccer_brain(checkout, tmp_path):
    def written(body, top="", file="elsewhere/brain.py"):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        heading = (
            f"import numpy as np\nfrom aisoccer.abstractbrain import AbstractBrain\n{top}\nclass Mine(AbstractBrain):\n"
        )
        path.write_text(heading + textwrap.indent(textwrap.dedent(body), "    "))
        return find_pairing(f"{path}:Mine", "chaser", import_paths=[checkout]).player

    return written


def match(player, games=4, ticks=300, **options):
    return Match("soccer", player, CHASER, games, 1, ticks, **options)


def test_an_aisoccer_brain_is_called_as_its_own_engine_would(executor, aisoccer_brain):
    player = aisoccer_brain(f"""
        def __init__(self):
            self.ticks, self.kept, self.heard = 0, None, (0, 0)
        def on_goal_scored(self, colour, info):
            self.heard = (1 + ["blue", "red"].index(colour), info["ticks_elapsed"])
        def on_goal_conceded(self, colour, info):
            self.heard = (-1 - ["blue", "red"].index(colour), info["ticks_elapsed"])
        def do_move(self):
            assert type(self.my_score) is int and self.game_time == self.ticks / 3000
            assert self.kept is None or (self.kept[0] == self.kept[1]).all()
            self.kept, self.ticks = (self.ball_pos, self.ball_pos.copy()), self.ticks + 1
            return [*({CHASE} + self.rng.normal(size=(5, 2)))[:4].tolist(), self.heard]
    """)
    [result] = executor.play([match(player, ticks=3000, record=True)])
    assert result.fault is None and player.brain.id not in executor.isolated
    goals = 0
    for game, tape in enumerate(result.tapes):
        ticks = tape["goal"].nonzero()[0] + 1
        for tick, elapsed in zip(ticks, np.diff(ticks, prepend=0), strict=True):
            sign, goals = tape["goal"][tick - 1], goals + 1
            scorer = game % 2 if sign > 0 else 1 - game % 2
            assert tape["move"][tick, 4].tolist() == [sign * (1 + scorer), elapsed]
    assert goals > 3


@pytest.mark.parametrize(
    ("top", "statement"),
    [
        ("CALLS = [0]", "CALLS[0] += 1; n = CALLS[0]"),
        ("", "Mine.calls = n = getattr(Mine, 'calls', 0) + (self.game_time > 0.95)"),
        ("import random", "n = 99 * random.random()"),
        ("", "n = np.random.normal(0, 99)"),
        ("import itertools; COUNT = itertools.count()", "n = next(COUNT)"),
        ("def bump(seen=np.zeros(1)):\n    seen += 1\n    return seen[0]", "n = bump()"),
    ],
)
def test_an_aisoccer_brain_with_state_outside_its_instance_plays_one_game_a_process(
    executor, aisoccer_brain, top, statement
):
    player = aisoccer_brain(f"def do_move(self):\n    {statement}\n    return {CHASE} + n % 97", top)
    [whole] = executor.play([match(player, record=True)])
    [last] = executor.play([match(player, 1, record=True, first_game=3)])
    assert player.brain.id in executor.isolated and (whole.tapes[3]["move"] == last.tapes[0]["move"]).all()


def test_only_what_an_aisoccer_brain_needs_is_copied_and_it_is_sandboxed(executor, aisoccer_brain, checkout):
    files = {
        "aisoccer/maths.py": "from .tables import K",
        "aisoccer/tables.py": "K = 2",
        "models/w_1.json": "[3]",
        "sim/__init__.py": "K = 1",
        "best.ckpt": "",
    }
    for name, text in (files | {".env": "KEY", "private.json": "{}", "aisoccer/graphics.py": "import pyglet"}).items():
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text(text)
    top = "from sim import K; F = {'private.json': 'best.ckpt'}; import json, yaml"
    top += "\nfrom aisoccer import maths\nW = json.load(open(f'models/w_{1}.json'))"
    player = aisoccer_brain(f"def do_move(self):\n    open({str(checkout / '.env')!r} * (W[0] - maths.K))", top)
    copied = {path.as_posix().partition("/")[2] for path in unpack(player.brain.arrays)[2]}
    assert copied == {*files, "brain.py", "aisoccer/__init__.py", "aisoccer/abstractbrain.py"}
    detail = executor.play([match(player)])[0].fault.detail
    assert 'File "brain.py", line 8' in detail and "PermissionError" in detail


def test_an_aisoccer_brain_cannot_carry_off_a_sealed_brain(checkout, tmp_path):
    (tmp_path / "thief.py").write_text("from brains.soccer import planner\nclass Mine: pass")
    player = find_pairing(f"{tmp_path}/thief.py:Mine", "chaser", import_paths=[checkout, shipped.ROOT]).player
    assert [path.name for path in unpack(player.brain.arrays)[2]] == ["thief.py"] and player.grants.packages == ()


@pytest.mark.parametrize(
    ("name", "paths", "complaint"),
    [
        ("b.py:Mien", ["their checkout"], "Did you mean `Mine`"),
        ("b.py:Mine", [], "Pass --import-path"),
        ("b.py:Mine", ["nowhere"], "no folder"),
        ("b.py", [], "FILE.py:Mine"),
    ],
)
def test_an_aisoccer_brain_that_cannot_be_found_says_why(checkout, tmp_path, name, paths, complaint):
    (tmp_path / "b.py").write_text("from aisoccer.abstractbrain import AbstractBrain\nclass Mine(AbstractBrain): pass")
    with pytest.raises(BadInput, match=complaint):
        find_pairing(f"{tmp_path}/{name}", "chaser", import_paths=[tmp_path / each for each in paths])


@pytest.mark.slow
def test_an_aisoccer_brain_in_a_package_needs_no_import_path_and_outlives_its_checkout(
    aisoccer_brain, checkout, tmp_path
):
    aisoccer_brain(f"def do_move(self):\n    return {CHASE}", file="their checkout/aisoccer/Runner.py")
    added = cli(tmp_path, "league", "add", checkout / "aisoccer/Runner.py:Mine")
    assert "`Mine` joins" in added.stdout, added.stderr
    shutil.rmtree(checkout)
    played = [
        cli(tmp_path, "play", a, "chaser", "--games", 4, "--ticks", 900, "--json").stdout for a in ("Mine", "chaser")
    ]
    assert json.loads(played[0])["diagnostics"] == json.loads(played[1])["diagnostics"]


TRAVELLER = """\
from pathlib import Path
import numpy as np
from numba import njit
import sim.soccer.rules
from sim.soccer.lookahead import ball_path
TUNABLE = {"lead": (3.5, 0, 9)}
OFFSET = np.load(Path(__file__).with_suffix(".npz"))["offset"]
@njit
def move(view):
    view.memory[0] += view.rng.random()
    path = np.empty((9, 4))
    ball_path(view.ball_pos, view.ball_vel, path)
    aim = path[int(view.params.lead), :2] + OFFSET * np.sin(view.memory[0] + view.time)
    return aim - view.my_pos + view.my_score / sim.soccer.rules.TEAM_SIZE
"""


@pytest.mark.slow
def test_an_export_makes_the_same_moves_with_nothing_of_ours_installed(executor, checkout, tmp_path):
    (tmp_path / "mine.py").write_text(TRAVELLER)
    np.savez(tmp_path / "mine.npz", offset=[9.0, 20.0])
    player = Player("mine.py", read_brain(tmp_path / "mine.py"))
    done = export(player, checkout / "Mine.py")
    returned = find_pairing(f"{done.files[0]}:{done.kind}", "chaser").player
    [result] = executor.play([replace(match(player, 2, 2000), shadow=returned)])
    assert (result.comparison.states, result.comparison.difference, result.comparison.fault) == (4000, None, None)
    script = "import sys; sys.modules.update(sim=None, harness=None); from Mine import Mine; import numpy as np\n"
    script += "print(Mine().move(*np.ones((4, 5, 2)), [1, 2], (0, 0), 0, 0, 0.0).shape)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=checkout, text=True) == "(5, 2)\n"
    with pytest.raises(BadInput, match="not an earlier export"):
        export(Player("mine.py", Brain(TRAVELLER)), tmp_path / "mine.py")


WITH_ALL_PARTS = """
import numpy as np
from sim.network import evaluate
STATE = {"ticks": int}
LOG = {"ball": 2, "unlearned": 1}
def move(view):
    view.state.ticks += 1
    view.log.ball[:] = view.ball_vel
    evaluate(view.arrays.ball, view.log.ball[None], lead := np.empty((1, 2), np.float32))
    return view.ball_pos + lead[0] + view.state.ticks % 7 + len(view.arrays.unlearned) - view.my_pos
"""


def test_an_export_has_its_state_its_log_and_its_networks(executor, checkout):
    player = Player("mine.py", Brain(WITH_ALL_PARTS, packed({"ball": pack([(5 * np.eye(2), np.ones(2))])})))
    done = export(player, checkout / "Mine.py")
    returned = find_pairing(f"{done.files[0]}:{done.kind}", "chaser").player
    [result] = executor.play([replace(match(player, 1, 300), shadow=returned)])
    assert (result.comparison.states, result.comparison.difference, result.comparison.fault) == (300, None, None)


@pytest.mark.slow
def test_the_export_command_writes_a_class_that_plays_the_same_games(checkout, tmp_path):
    def reported(*words):
        done = cli(tmp_path, *words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    written = reported("export", "chaser", "--format", "ai-soccer", "--out", checkout / "Ours.py")
    original, exported = (
        reported("play", name, "wall", "--games", 2, "--ticks", 600, "--seed", 1, "--workers", 1)
        for name in ("chaser", f"{written['files'][0]}:{written['class']}")
    )
    assert not any(exported["faults"]) and original["diagnostics"]
    assert (exported["score"], exported["diagnostics"]) == (original["score"], original["diagnostics"])
