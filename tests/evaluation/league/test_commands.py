import json
import signal
import subprocess

import psutil
import pytest

from tests.scripts import HARNESS, PERFECT, STICKS, cli


@pytest.mark.slow
def test_a_user_adds_a_brain_plays_rounds_unattended_and_reads_every_report(tmp_path):
    def league(*words, code=0):
        done = cli(tmp_path, "league", *words)
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    (tmp_path / "my brain.py").write_text(PERFECT)
    assert "`my-brain` joins" in league("add", "my brain.py", "--arena", STICKS)
    (tmp_path / "my brain.py").unlink()
    with subprocess.Popen([HARNESS, "league", "round", "--continuous", "--json"], cwd=tmp_path, stdout=-1) as runner:
        assert json.loads(runner.stdout.readline())["matches"] == 6
        for child in psutil.Process(runner.pid).children(recursive=True):
            child.kill()
        while json.loads(runner.stdout.readline())["round"] < 20:
            pass
        runner.send_signal(signal.SIGINT)
        runner.communicate(timeout=30)
    assert runner.returncode == 130
    assert "* holds the title" in league("round")
    rows = json.loads(league("table", "--json"))
    assert {row["played"] for row in rows} == {216} and sum(row["holds_title"] for row in rows) == 1
    assert "Round 3: " in league("title") and "No cycle is significant" in league("matrix")
    assert "my-brain@" in league("matches") and "Held out" in league("yardsticks")
    assert not any(any(each["faults"]) for each in json.loads(league("matches", "--all", "--json")))
    assert "2 of 2 matches" in league("verify", 1, 9)
    assert "even number" in league("round", "--games", 5, code=2)
    assert "The audit passed" in cli(tmp_path, "ledger", "audit").stdout
