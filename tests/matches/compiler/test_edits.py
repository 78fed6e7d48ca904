"""An edit recompiles what it changed and no more, and never leaves stale code behind."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains, load_arena
from harness.matches import cache_pruning
from harness.matches.match import Match, Player
from harness.matches.staging import stage
from sim.cache import cache_folder
from sim.npz import packed
from tests.scripts import STICKS

PROGRAM = Path(__file__).with_name("edited_program.py").read_text()
RUN = """
import json, sys
from pathlib import Path
from harness.matches.channel import SeatPlan
from harness.matches.compiler import dispatcher
dispatcher.install(SeatPlan(Path(sys.argv[1]), Path(sys.argv[2]), None, (), (), False))
sys.path.insert(0, sys.argv[1])
import brain
from numba import njit
results = {"same": brain.untouched()}
for name, function in brain.CALLERS.items():
    print(name, file=sys.stderr)
    results[name] = float(njit(function)())
print(json.dumps(results))
"""


def results_of(source, folder, compiled):
    folder.mkdir(exist_ok=True)
    (folder / "brain.py").write_text(source)
    run = subprocess.run([sys.executable, "-c", RUN, folder, compiled], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.slow
def test_no_kind_of_edit_leaves_stale_code(tmp_path):
    (compiled := tmp_path / "compiled").mkdir()
    for edit in (1, 2, 2):  # compiled, edited, and then loaded
        results = results_of(PROGRAM.replace("EDIT = 1", f"EDIT = {edit}"), tmp_path / f"draft{edit}", compiled)
        assert results.pop("same") == 14 and results == dict.fromkeys(results, edit)


CHAIN = """
from numba import njit
@njit
def leaf():
    return 1
@njit
def other():
    return 0
@njit
def move(view):
    return leaf() + other() + int(view.arrays.more[0])
"""


def sticks(player):
    return Match(STICKS, player, Player("timid", house_brains(STICKS)["timid"]), 8, 0)


def staged(player):
    arena = load_arena(STICKS)
    return stage(player, arena, arena.seats[0], sandbox=True)


def translations(executor, player):
    """Play, and return the scores and how many functions had to be translated."""
    before = set(staged(player).compiled.glob("*.function"))
    [result] = executor.play([sticks(player)])
    assert not result.fault
    return result.scores.tolist(), len(set(staged(player).compiled.glob("*.function")) - before)


def test_a_draft_translates_only_the_function_that_was_edited_and_nothing_for_new_arrays(executor, tmp_path):
    def draft(source, more):
        return Player("draft", Brain(source, packed({"more": np.array([more])})), drafts=str(tmp_path))

    def plain(taken):
        return translations(executor, Player("plain", Brain(f"def move(view):\n    return {taken}\n")))[0]

    assert plain(1) != plain(2)
    assert translations(executor, draft(CHAIN, 0)) == (plain(1), 4)
    assert translations(executor, draft("\n\n" + CHAIN.replace("return 1", "return 2"), 0)) == (plain(2), 1)
    assert translations(executor, draft(CHAIN, 1)) == (plain(2), 0)


def test_only_drafts_of_one_series_share_compiled_code():
    player = Player("a", Brain(CHAIN), drafts="a")
    edited = replace(player, brain=Brain(CHAIN + "\nMORE = 1\n"))
    others = [replace(player, drafts="b"), replace(player, drafts=""), replace(edited, drafts="")]
    assert staged(player).compiled == staged(edited).compiled
    assert len({staged(each).compiled for each in (player, *others)}) == 4


OUT_OF_BOUNDS = """
from numba import njit
TUNABLE = {{"index": (0, 0, 5)}}
@njit(boundscheck={checks})
def read(view, index):
    return view.memory[:2][index]
@njit
def move(view):
    return 1 + read(view, {index})
"""


@pytest.mark.parametrize(("checks", "is_caught"), [(None, True), (False, False)])
def test_a_function_that_has_passed_a_checked_trial_may_skip_bounds_checks(executor, checks, is_caught):
    player = Player("a", Brain(OUT_OF_BOUNDS.format(checks=checks, index="int(view.params.index)")))
    [result] = executor.play([replace(sticks(player), variants=((4.0,),))])  # past the slice, but within the memory
    assert bool(result.fault) == is_caught


def test_a_function_that_fails_its_checked_trial_keeps_its_checks(executor):
    [result] = executor.play([sticks(Player("a", Brain(OUT_OF_BOUNDS.format(checks=False, index=4))))])
    assert result.fault and "IndexError" in result.fault.detail


def test_the_cache_loses_what_is_old_or_too_much_but_nothing_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path))
    monkeypatch.setattr(cache_pruning, "cache_folder", cache_folder.__wrapped__)
    monkeypatch.setattr(cache_pruning, "MAX_CACHE_BYTES", 2500)
    hours = {"a/now": 0, "a/recent": 2, "a/surplus": 3, "b/forgotten": 1000}
    for name, age in hours.items():
        (folder := tmp_path / (name[0] * 16) / "brains" / name[2:]).mkdir(parents=True)
        (folder / "brain.py").write_bytes(bytes(1000))
        for each in (folder, folder.parents[1]):
            os.utime(each, (time.time() - 3600 * age,) * 2)
    (tmp_path / "someone else's").mkdir()
    cache_pruning.prune_cache_daily()
    assert sorted(each.name for each in tmp_path.glob("*/brains/*")) == ["now", "recent"]
    assert not (tmp_path / ("b" * 16)).exists() and (tmp_path / "someone else's").exists()


def test_drafts_keep_only_their_newest_functions(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_pruning, "MAX_FUNCTION_FILES", 2)
    for number in range(4):
        (tmp_path / str(number)).write_text("code")
        os.utime(tmp_path / str(number), (number, number))
    cache_pruning.prune_functions(tmp_path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["2", "3"]
