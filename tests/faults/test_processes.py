"""`harness run` as a process that is interrupted, shares its workspace, holds a key or runs out of disk."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from pathlib import Path

import psutil
import pytest

from harness.workspace.audit import audit
from harness.workspace.folder import Workspace
from tests.faults.runs import RUN, author, read_until, start
from tests.models.loopback import listening
from tests.models.wire import AnthropicServer, ChatServer, Fail, Say
from tests.scripts import cli, write_brief

KEY = "sk-test-0123456789abcdef"
SLOW = "def move(view):\n    sum(range(10**6))\n    return 1\n"
OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def sound_bill(folder):
    with Workspace.open(folder) as workspace:
        assert not audit(workspace).problems
        return workspace.book.totals()


def ctrl_c(run):
    family = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(signal.SIGINT)
    output = run.communicate(timeout=60)[0]
    assert run.returncode == 130 and "same command carries on" in output and "Traceback" not in output
    for process in psutil.wait_procs(family, timeout=1)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_ctrl_c_in_a_back_off_and_in_a_call_stops_cleanly_and_the_run_resumes(tmp_path):
    asked, released = threading.Event(), threading.Event()

    def script(body):
        if len(server.requests) == 2:
            asked.set()
            released.wait(120)
        return Fail(429, retry_after="200") if len(server.requests) == 1 else author(body)

    write_brief(tmp_path, "cycles: 1")
    with listening(server := ChatServer(script)) as model:
        with start(tmp_path, *model) as run:
            read_until(run, "Trying again in 200 s")
            ctrl_c(run)
        assert sound_bill(tmp_path).tokens_usd == 0
        with start(tmp_path, *model) as run:
            assert asked.wait(120)
            second = cli(tmp_path, *RUN, *model)
            ctrl_c(run)
        released.set()
        assert second.returncode == 2 and f"process {run.pid}" in second.stderr
        assert cli(tmp_path, *RUN, *model).returncode == 0
    bill = sound_bill(tmp_path)
    assert (bill.calls, len(server.charges)) == (4, 4) and bill.tokens_usd - bill.uncertain_usd < server.bill_usd


@pytest.mark.parametrize("presses", [1, 2])
def test_at_a_terminal_one_ctrl_c_keeps_the_call_that_is_being_paid_for(tmp_path, presses):
    asked, released = threading.Event(), threading.Event()

    def script(body):
        asked.set()
        released.wait(120)
        return author(body)

    write_brief(tmp_path, "cycles: 1")
    keyboard, terminal = os.openpty()
    with listening(server := ChatServer(script)) as model, start(tmp_path, *model, stdin=terminal) as run:
        assert asked.wait(120)
        run.send_signal(signal.SIGINT)
        read_until(run, "Ctrl-C again")
        if presses == 2:
            ctrl_c(run)
        released.set()
        assert run.wait(120) == 130
    os.close(keyboard), os.close(terminal)
    bill = sound_bill(tmp_path)
    assert bill.calls == 1 and (bill.uncertain_usd > 0 if presses == 2 else bill.tokens_usd == server.bill_usd)


@pytest.mark.slow
def test_games_stay_on_the_bill_after_ctrl_c_as_measured_and_after_a_kill_as_uncertain(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    write_brief(tmp_path, "start_from: slow.py")

    def playing(run):
        read_until(run, "the incumbent against its pool")
        while sum(sum(each.cpu_times()[:2]) for each in psutil.Process(run.pid).children(recursive=True)) < 0.3:
            time.sleep(0.02)
        return run

    with start(tmp_path, "--model", "relay") as run:
        ctrl_c(playing(run))
    stopped = sound_bill(tmp_path)
    assert stopped.cpu_seconds >= 0.3 and not stopped.estimated
    with start(tmp_path, "--model", "relay") as run:
        playing(run).kill()
    killed = sound_bill(tmp_path)
    assert killed.estimated and killed.cpu_usd - stopped.cpu_usd == killed.uncertain_cpu_usd > Decimal("0.0001")


@pytest.mark.slow
def test_lines_and_readers_work_side_by_side(tmp_path):
    write_brief(tmp_path, "cycles: 1")
    with (
        listening(server := ChatServer(author)) as model,
        start(tmp_path, *model, "--line", "a") as one,
        start(tmp_path, *model, "--line", "b") as other,
    ):
        while one.poll() is None or other.poll() is None:
            with Workspace.open(tmp_path, create=False) as reader:
                assert not audit(reader).problems
            time.sleep(0.05)
        assert (one.returncode, other.returncode) == (0, 0), one.stdout.read() + other.stdout.read()
    bill = sound_bill(tmp_path)
    assert (bill.calls, bill.tokens_usd) == (6, server.bill_usd)


@pytest.mark.slow
def test_a_key_that_the_server_echoes_reaches_no_file_and_no_output(tmp_path):
    echoes = [Fail(500, f"Failed for {KEY}"), Say(f"Your key is {KEY}.")]
    write_brief(tmp_path, "cycles: 1")
    with listening(server := ChatServer(lambda body: echoes.pop(0) if echoes else author(body))):
        (tmp_path / "harness.toml").write_text(
            f'[models.m]\nmodel = "{server.model}"\nbase_url = "{server.url}"\nprice = 0\nkey_variable = "TEST_KEY"'
        )
        commands = [(*RUN, "--model", "m"), ("record", "line"), ("ledger", "export")]
        ended = [cli(tmp_path, *words, TEST_KEY=KEY) for words in commands]
    assert [each.returncode for each in ended] == [0, 0, 0] and KEY in server.requests[0].headers["authorization"]
    kept = [each.stdout + each.stderr for each in ended]
    kept += [file.read_text("latin-1") for file in tmp_path.rglob("*") if file.is_file()]
    assert "Your key is [key]" in (tmp_path / "line.recording.json").read_text()
    assert not any(KEY[-12:] in text for text in kept)


@pytest.mark.slow
def test_a_full_disk_stops_the_run_without_losing_the_answer_that_it_paid_for(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("A small disk of its own needs Linux user namespaces")
    code = f"from tests.faults.test_processes import on_a_small_disk; on_a_small_disk({str(tmp_path)!r})"
    command = [*OWN_MOUNTS, sys.executable, "-c", code]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def on_a_small_disk(path):
    folder = Path(path)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "small", folder], check=True)

    def fill():
        with contextlib.suppress(OSError), (folder / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))

    def filling(body):
        if len(server.requests) == 2:
            fill()
        return author(body)

    write_brief(folder, "cycles: 1")
    with listening(server := AnthropicServer(filling)) as model:
        for _ in range(2):  # the second finds no room to start, and sends nothing
            ended = cli(folder, *RUN, *model)
            assert ended.returncode == 1 and "disk has no room" in ended.stderr, ended.stderr
            assert "Traceback" not in ended.stderr and len(server.requests) == 2, (ended.stderr, server.requests)
            fill()
        (folder / "filler").unlink()
        assert cli(folder, *RUN, *model).returncode == 0
    bill = sound_bill(folder)
    assert (bill.calls, bill.tokens_usd, bill.estimated) == (3, server.bill_usd, False), bill
