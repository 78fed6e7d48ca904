"""Only what a brain did counts against it, and its faults are told in words that help."""

import io
import sys
from dataclasses import replace

import numpy as np
import pytest

from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains, load_arena
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from harness.matches.staging import stage
from harness.prompts import say
from sim.cache import cache_folder
from tests.scripts import STICKS

TIMID = Player("timid", house_brains(STICKS)["timid"])
ARENA = load_arena(STICKS)


def sticks(source, arrays=b"", **options):
    return Match(STICKS, Player("mine", Brain(source, arrays)), TIMID, 4, 0, **options)


def staged(player):
    return stage(player, ARENA, ARENA.seats[0], sandbox=True)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    cache_folder.cache_clear()
    yield tmp_path / "cache"
    cache_folder.cache_clear()


def test_a_brain_whose_cached_files_are_damaged_plays_as_before(own_cache):
    np.savez(arrays := io.BytesIO(), two=2)
    source = """
import numpy as np
from numba import njit
TWO = int(np.load(__file__.replace(".py", ".npz"))["two"])
@njit
def move(view):
    return TWO
"""
    match = sticks(source, arrays.getvalue())
    with Executor(1) as executor:
        [before] = executor.play([match])
        executor.pool.stop_idle()
        plan = staged(match.player)
        files = [*plan.folder.glob("*.*"), *plan.compiled.iterdir()]
        for file in files:
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        [after] = executor.play([match])
    assert len(files) > 4 and after.forfeits == (0, 0) and (after.scores == before.scores).all()


KERNEL = """
from numba import types
from sim.compiled import kernel
@kernel(types.int64)
def double(number):
    return 2 * number
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-40], lambda data: data[:99] + bytes(200) + data[299:]]
)
def test_a_kernel_whose_cache_is_damaged_is_compiled_and_kept_again(own_cache, tmp_path, suffix, damage):
    (file := tmp_path / "doubling.py").write_text(KERNEL)

    def load():
        names = {"__name__": __name__}
        exec(compile(KERNEL, file, "exec"), names)
        return names["double"](21), sum(names["double"].stats.cache_hits.values())

    assert load() == (42, 0)
    [cached] = own_cache.rglob(f"*.{suffix}")
    cached.write_bytes(damage(cached.read_bytes()))
    assert [load(), load()] == [(42, 0), (42, 1)]


@pytest.mark.slow
def test_a_damaged_simulator_is_compiled_again_and_is_no_stall(own_cache):
    house = house_brains("soccer")
    match = Match("soccer", Player("a", house["chaser"]), Player("b", house["chaser"]), 1, 0, 300)
    notices = []
    with Executor(1, stall_seconds=8) as executor:
        [before] = executor.play([match])
        executor.pool.stop_idle()
        for file in own_cache.rglob("*.nb?"):
            file.write_bytes(b"")
        [after] = executor.play([match], lambda progress: notices.append(progress.notice))
    assert after.forfeits == (0, 0) and after.diagnostics == before.diagnostics
    assert {notice[:9] for notice in notices} == {"", "Compiling"}


SHORT_LIMITS = """
import sys
from multiprocessing.connection import Connection
from harness.matches import seat_handle, worker
seat_handle.SILENT_SECONDS, seat_handle.LOADING_SECONDS, seat_handle.POLL_MS = 0.5, 1, 20
worker.main(Connection(int(sys.argv[1])), True, sys.argv[3])
"""
PRETENDS_TO_COMPILE = "from numba.core import event\ndef move(view):\n    event.start_event('numba:compiler_lock')\n"


def test_only_importing_and_compiling_get_the_longer_limit(tmp_path, monkeypatch):
    (tmp_path / "impatient_worker.py").write_text(SHORT_LIMITS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("harness.matches.worker_handle.WORKER_MODULE", "impatient_worker")
    sources = [
        "def move(view):\n    while True: pass\n",
        "import time\nmove = time.sleep(99)\n",
        f"import time\n{PRETENDS_TO_COMPILE}    time.sleep(99)\n",
    ]
    with Executor(1) as executor:
        faults = [result.fault for result in executor.play([replace(sticks(each), games=1) for each in sources])]
    assert [(each.kind, each.tick) for each in faults] == [("hung", 0)] * 3
    assert ["Compiling" in say("forfeit", fault=each) for each in faults] == [False, True, True]


def test_a_parallel_brain_plays_on_one_thread(executor):
    source = """
from numba import njit, prange
@njit(parallel=True)
def count(most):
    total = 0
    for _ in prange(most):
        total += 1
    return total
@njit
def move(view):
    return count(2)
"""
    parallel, plain = executor.play([sticks(source), sticks("def move(view):\n    return 2\n")])
    assert parallel.fault is None and (parallel.scores == plain.scores).all()


@pytest.mark.parametrize("decorator", ["", "@njit\n"])
def test_a_brain_that_reads_its_table_is_pointed_to_its_params(executor, decorator):
    source = (
        f"from numba import njit\nTUNABLE = {{'a': (1, 0, 2)}}\n{decorator}def move(view):\n    return TUNABLE['a']\n"
    )
    [result] = executor.play([sticks(source)])
    assert "`view.params`" in say("forfeit", fault=result.fault)


def test_a_brain_that_uses_a_global_generator_is_named_once(executor):
    match, notices = sticks("import random as dice\ndef move(view):\n    return dice.choice([1, 2])\n"), []
    for _ in range(2):
        executor.play([match], lambda progress: notices.append(progress.notice))
    [warning] = filter(None, notices)
    assert warning.startswith("`mine` calls `random.choice`")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only psutil's clock")
def test_a_few_moves_are_timed_finer_than_the_systems_ticks(executor):
    match = replace(sticks("def move(view):\n    return 1\n", ticks=1), games=1)
    readings = [executor.play([match])[0].think_us for _ in range(6)]
    assert any(round(each) % 10_000 for each in readings)


def test_setting_up_a_batch_is_billed_but_is_not_thinking(executor):
    source = """
import time
from harness.matches import drivers
for_batch = drivers.for_batch
def slowly(*arguments):
    until = time.process_time() + 0.1
    while time.process_time() < until:
        pass
    return for_batch(*arguments)
drivers.for_batch = slowly
def move(view):
    return 1
"""
    match = replace(sticks(source, ticks=1), games=1)
    *_, warm = (executor.play([match])[0] for _ in range(2))
    assert warm.fault is None and warm.cpu_seconds >= 0.1 > warm.think_us / 1e6
