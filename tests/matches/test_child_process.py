"""A child process's environment, CPU time and end."""

import os
from multiprocessing.connection import Connection

import pytest

from harness.matches.child_process import ChildProcess

CHILD = """
import os, sys, time
from multiprocessing.connection import Connection

def spin():
    until = time.process_time() + 0.3
    while time.process_time() < until:
        pass

parent = Connection(int(sys.argv[1]))
if os.fork() == 0:
    spin()
    parent.send((os.getpid(), dict(os.environ)))
    time.sleep(60)
sys.stdin.read()
sys.exit(7)
"""


@pytest.fixture
def child(tmp_path, monkeypatch):
    (tmp_path / "forking_child.py").write_text(CHILD)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("A_SECRET", "canary")
    with ChildProcess("forking_child", patience_seconds=30) as process:
        yield process


def test_a_child_is_given_none_of_the_users_variables(child):
    _, environment = child.connection.recv()
    assert "A_SECRET" not in environment and environment["OMP_NUM_THREADS"] == "1"


def test_a_descendants_cpu_counts_only_in_the_tree(child):
    child.connection.recv()
    assert child.tree_cpu_seconds() - child.cpu_seconds() > 0.25


def test_waiting_closes_the_lifeline_and_keeps_the_last_cpu_reading(child):
    child.connection.recv()
    seconds = child.cpu_seconds()
    assert child.wait() == 7 and child.cpu_seconds() == seconds > 0


def test_killing_a_child_kills_its_descendants(child):
    child.connection.recv()
    with Connection(os.dup(child.connection.fileno())) as connection:
        child.kill()
        assert connection.poll(10)  # the descendant held the other end open
        with pytest.raises(EOFError):
            connection.recv()
