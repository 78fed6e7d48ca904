import time
from multiprocessing.connection import Connection
from types import SimpleNamespace

import psutil
import pytest

from harness import shipped
from harness.author.tools import limits
from tests.scripts import PERFECT, call

READS_ARRAYS = """\
from pathlib import Path
import numpy as np
TABLE = np.load(Path(__file__).with_suffix(".npz"))["table"]
def move(view):
    return TABLE[view.pile]
"""


def experiment(code, **options):
    return call("experiment", code=code, **options)


def test_an_experiment_plays_a_sealed_rival_saves_arrays_and_is_billed(use, workspace):
    code = f"""
import numpy as np, scipy.optimize, numba
games = lab.play("expert", brain={PERFECT!r}, games=4)
print(all((game.move == np.maximum(game.pile % 4, 1)).all() for game in games), len(games), games[0].taken.ndim)
lab.save_arrays(table=np.maximum(np.arange(40) % 4, 1))
"""
    ran, _, played = use(experiment(code), call("write_brain", source=READS_ARRAYS), call("play", brains=["draft"]))
    assert ran.text.startswith("[m2] True 4 2") and not played.failed
    assert workspace.store.incumbent("line").number == 2
    assert workspace.brain_file(workspace.store.incumbent("line")).with_suffix(".npz").exists()
    query = "SELECT SUM(cpu_microseconds) FROM ledger_bill WHERE purpose = 'an experiment'"
    assert workspace.connection.execute(query).fetchone()[0] > 100_000


def test_an_experiment_reaches_no_secret_and_no_yardstick(use, workspace, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "hunter2")
    code = f"""
import os, socket, subprocess
for attempt in (
    lambda: open({str(shipped.BRAINS / "soccer/planner.py")!r}).read(),
    lambda: open({str(workspace.state / "workspace.sqlite")!r}, "rb").read(),
    lambda: socket.socket(),
    lambda: subprocess.run("true"),
    lambda: os.environ["MY_SECRET"],
    lambda: lab.source("expert"),
    lambda: lab.play("grabber"),
    lambda: lab.play("timid", brain="grabber"),
    lambda: lab.play("timid", games=10**9),
    lambda: lab.save_arrays(things=[object()]),
):
    try:
        print("LEAKED", attempt())
    except Exception as error:
        print(type(error).__name__)
"""
    [ran] = use(experiment(code))
    assert ran.text.split()[1:] == ["PermissionError"] * 4 + ["KeyError"] + ["LabError"] * 5
    attempts = " ".join(note.text for note in workspace.store.trespasses("line"))
    assert all(words in attempts for words in ("planner.py", "read expert", "yardstick grabber"))


def test_an_experiment_that_fails_saves_nothing_and_leaves_no_process(use, workspace, monkeypatch):
    monkeypatch.setattr(limits, "EXPERIMENT_SECONDS", 6)
    failures = {
        "line 3": "print('x' * 10**6)\nlab.save_arrays(a=[1])\n1 / 0",
        "broke off": "import os; os._exit(3)",
        "stopped after 6 s": "while True: pass",
    }
    results = use(*(experiment(code, module="tools") for code in failures.values()))
    for words, result in zip(failures, results, strict=True):
        assert result.failed and words in result.text and len(result.text) < 7000
    assert not workspace.artifacts("line").kept("module")
    assert not [child for child in psutil.Process().children() if "experiment" in " ".join(child.cmdline())]


def test_time_for_which_the_machine_was_suspended_is_not_the_experiments(use, monkeypatch):
    suspensions, poll = [], Connection.poll

    def poll_through_a_suspension(connection, seconds):
        suspensions.append(limits.EXPERIMENT_SECONDS + 10)
        return poll(connection, seconds)

    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(suspensions))
    monkeypatch.setattr("harness.author.tools.experiment.script.time", clock)
    monkeypatch.setattr(Connection, "poll", poll_through_a_suspension)
    [ran] = use(experiment("lab.source('timid'); print('finished')"))
    assert len(suspensions) > 1 and not ran.failed and "finished" in ran.text


def test_modules_and_metrics_outlast_their_cycle(use):
    metric = "from mine import mean\ndef measure(game):\n    return mean(game.move)\n"
    _, kept, broken, _ = use(
        experiment("def mean(values):\n    return values.mean()\n", module="mine"),
        experiment(metric, metric="greed"),
        experiment("x = 1", metric="empty"),
        call("write_brain", source=PERFECT),
    )
    assert "`greed` is 1 ± 0" in kept.text and broken.failed
    use(call("read_brain"))
    line = next(line for line in use.opening.message.text.splitlines() if line.startswith("greed (your metric)"))
    assert float(line.split(" | ")[1].split()[0]) == pytest.approx(2, abs=0.5)
    assert "empty" not in use.opening.message.text


def test_a_script_plays_its_new_arrays_and_fresh_seeds_and_shows_its_warnings(use):
    code = """
import numpy as np, warnings
lab.save_arrays(table=np.full(40, 3))
first, again, fresh = (lab.play("timid", games=1, seed=seed)[0] for seed in (0, 0, 1))
print(set(first.move.tolist()), first.bonus[0] == again.bonus[0] != fresh.bonus[0])
warnings.warn("Mind.")
"""
    saving = experiment("lab.save_arrays(table=[1] * 40)")
    *_, ran = use(saving, call("write_brain", source=READS_ARRAYS), experiment(code))
    assert "{3.0} True" in ran.text and "Mind." in ran.text
