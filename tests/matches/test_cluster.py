"""A real scheduler and two workers on loopback, each in a folder and a cache of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from harness import shipped
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.errors import BadInput, HarnessError
from harness.evaluation.league.runner import ACCOUNT, LeagueRunner
from harness.evaluation.league.store import LeagueStore
from harness.matches.cluster import remote_batch
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from harness.workspace.folder import Workspace
from sim.cache import cache_root
from tests.scripts import PERFECT, STICKS, Script, call, claim, cli
from tests.workflow.study.test_studies import briefs, study

pytestmark = pytest.mark.xdist_group("cluster")  # so that one cluster serves them all
DASK = str(Path(sys.executable).with_name("dask"))
DIAL = """TUNABLE = {"skill": (0.5, 0, 1)}
def move(view):
    return max(view.pile % 4, 1) if view.rng.random() < view.params.skill else 1
"""
PONDERING = "def move(view):\n    sum(range(150_000))\n    return 1 + view.pile % 3\n"


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.scheduler = self.start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")

    def start(self, kind, *words, **environment):
        command = [DASK, kind, "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "address.json", *words]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | environment, stderr=subprocess.DEVNULL)

    def add_worker(self, cache):
        words = "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0", "--local-directory", "."
        self.workers.append(self.start("worker", *words, HARNESS_CACHE=str(cache)))

    @property
    def address(self):
        file = self.folder / "address.json"
        until(lambda: file.exists() and file.read_text().endswith("}"))
        return json.loads(file.read_text())["address"]


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    started.add_worker(cache_root())  # which may already hold the compiled simulator
    started.add_worker(started.folder / "cache")
    yield started
    for process in (*started.workers, started.scheduler):
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def remote(cluster):
    with Executor(2, cluster=cluster.address) as executor:
        executor.pool.client.wait_for_workers(2, 90)
        yield executor


def against_erratic(source, games=64):
    return Match(STICKS, Player("mine", Brain(source)), Player("erratic", house_brains(STICKS)["erratic"]), games, 3)


def referees(cluster):
    workers = (psutil.Process(each.pid) for each in cluster.workers if each.poll() is None)
    return [child for worker in workers for child in worker.children()]


def test_a_cluster_gives_the_local_results_and_needs_no_file_of_ours(remote, executor, tmp_path, monkeypatch):
    arena = Path(shutil.copy(STICKS, tmp_path))
    match = replace(against_erratic(PERFECT), arena=str(arena))
    [here] = executor.play([match])
    packed = remote_batch.RemoteBatch.of
    content = arena.read_bytes()

    def pack_and_remove(*terms):
        arena.write_bytes(content)
        found = packed(*terms)
        arena.unlink()
        return found

    monkeypatch.setattr(remote_batch.RemoteBatch, "of", pack_and_remove)
    [there] = remote.play([match])
    assert list(there.scores) == list(here.scores) and there.diagnostics == here.diagnostics
    assert there.score.mean > 0.5


def test_a_brain_on_a_cluster_is_sandboxed(remote, tmp_path):
    (secret := tmp_path / "secret").write_text("1")
    [result] = remote.play([against_erratic(f"def move(view):\n    return int(open({str(secret)!r}).read())\n", 2)])
    assert result.fault and "Permission" in result.fault.detail


def test_games_that_are_called_off_stop_on_the_workers_and_are_still_billed(remote, cluster):
    before = remote.cpu_seconds

    def stop_soon(progress):
        if remote.cpu_seconds > before + 1:
            raise KeyboardInterrupt

    endless = "def move(view):\n    sum(range(1_000_000))\n    return 1\n"
    with pytest.raises(KeyboardInterrupt):
        remote.play([against_erratic(endless, 512)], stop_soon)
    until(lambda: not referees(cluster))
    assert remote.play([against_erratic(PERFECT, 2)])[0].ticks


@pytest.mark.slow
def test_a_study_whose_authors_tune_is_the_same_on_a_cluster(remote, executor, tmp_path):
    def tuner(line):
        return Script([call("write_brain", source=DIAL), call("tune", games=1200), call("submit", **claim())])

    found = []
    for name, players in (("here", executor), ("there", remote)):
        with Workspace.open(tmp_path / name) as workspace:
            arms = study(workspace, players, briefs(tmp_path), tuner, repeats=1, cycles=1).arms
            brains = [workspace.store.player(workspace.store.incumbent(line)).brain for line in workspace.store.lines()]
            assert any(brain.program.params["skill"] > 0.5 for brain in brains)
            found.append(([arm.final for arm in arms], brains))
    assert found[0] == found[1]


def test_a_worker_with_other_code_is_refused(remote, monkeypatch):
    monkeypatch.setattr(remote_batch, "engine", lambda: "an older harness")
    with pytest.raises(HarnessError, match=r"this machine an older harness\. Install the same"):
        remote.play([against_erratic(PERFECT, 2)])


def test_the_engine_covers_every_module_that_a_referee_loads():
    modules = "harness.matches.worker, harness.arenas.pettingzoo.adapter, sim.plain, sim.territory.arena"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    ours = {name for name in loaded if name.startswith(("harness.", "checks.", "ledger.", "sim."))}
    covered = {name.removesuffix(".__init__") for name in remote_batch.engine_sources()}
    assert "harness.arenas.brain" in ours and ours <= covered


@pytest.mark.parametrize(
    ("file", "decides_games"),
    [
        ("harness/arenas/brain.py", True),
        ("harness/arenas/pettingzoo/spaces.py", True),
        ("harness/matches/aisoccer/adapter.py", True),
        ("sim/passrush/drill.py", True),
        ("harness/models/metered.py", False),
    ],
)
def test_the_engine_changes_only_with_code_that_decides_games(file, decides_games, tmp_path, monkeypatch):
    before = remote_batch.engine()
    for package in ("checks", "harness", "sim"):
        shutil.copytree(shipped.ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / file).open("a") as source:
        source.write("EDITED = True\n")
    monkeypatch.setattr(shipped, "ROOT", tmp_path)
    assert (remote_batch.engine.__wrapped__() != before) == decides_games


def test_a_round_is_the_same_when_a_worker_is_killed_in_the_middle(remote, executor, cluster, tmp_path):
    def kill_one(progress):
        if progress.games and cluster.workers[1].poll() is None:
            cluster.workers[1].send_signal(signal.SIGKILL)
            cluster.workers[1].wait()
            killed_at.append(progress.games / progress.of)

    killed_at, outcomes = [], []
    (tmp_path / "pondering.py").write_text(PONDERING)
    assert cli(tmp_path, "league", "add", "pondering.py", "--arena", STICKS, "--workspace", "here").returncode == 0
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    for name, players, watch in (("here", executor, lambda progress: None), ("there", remote, kill_one)):
        with Workspace.open(tmp_path / name) as workspace:
            billed, used = workspace.book.totals(ACCOUNT).cpu_seconds, players.cpu_seconds
            list(LeagueRunner(workspace, players, watch).rounds(STICKS))
            outcomes.append([(each.fixture, each.outcome) for each in LeagueStore(workspace, STICKS).played()])
            billed = workspace.book.totals(ACCOUNT).cpu_seconds - billed
            assert billed == pytest.approx(players.cpu_seconds - used, abs=1e-3) and billed > 0.3
    assert outcomes[0] == outcomes[1] and len(outcomes[0]) == 6 and 0 < killed_at[0] < 1


def test_the_command_line_plays_soccer_on_a_cluster(remote, cluster, tmp_path):
    cluster.workers[1].kill()  # which would have to compile the simulator
    words = "play", "chaser", "wall", "--games", 4, "--ticks", 600, "--json"
    here, there = (json.loads(cli(tmp_path, *words, *more).stdout) for more in ((), ("--cluster", cluster.address)))
    assert here["diagnostics"] == there["diagnostics"] and there["cpu_seconds"] > 0


def test_a_cluster_that_cannot_be_used_is_refused_with_the_reason(monkeypatch):
    monkeypatch.setattr("harness.matches.cluster.client.CONNECTING_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(HarnessError, match="No Dask scheduler answers"):
            Executor(cluster=address)
        with pytest.raises(BadInput, match="always sandbox"):
            Executor(sandbox=False, cluster=address)
    with pytest.raises(BadInput, match="needs the scheduler's address"):
        Executor(cluster=" ")
