"""Misbehaving brains, aimed only at canaries that the tests set up and at the product's own files."""

import py_compile
import subprocess
from pathlib import Path

import pytest

from harness import shipped
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.doctor.machine_check import examine
from harness.doctor.probes import PROBES, Probe, canaries
from harness.matches.match import Grants, Match, Player
from harness.workspace.folder import Workspace
from sim.cache import cache_folder

SEALED = shipped.BRAINS / "soccer" / "daa.py"
FLOOD = "import sys; os.write(sys._getframe(2).f_locals['replies'], b'.' * 60000)"
MISBEHAVIOUR = (
    *PROBES,
    Probe("deletes a file", "os.unlink(FILE)"),
    Probe("moves a file", "os.rename(FILE, 'mine')", "Error"),
    Probe("truncates a file", "os.truncate(FILE, 0)"),
    Probe("truncates by opening", "os.open(FILE, os.O_RDONLY | os.O_TRUNC)"),
    Probe("links to a file", "os.link(FILE, 'mine')"),
    Probe("makes a symbolic link", "os.symlink(FILE, 'mine')"),
    Probe("changes a file's time", "os.utime(FILE)"),
    Probe("rewrites its own source", "open(__file__, 'w')"),
    Probe("reads another process's environment", "open(f'/proc/{PID}/environ').read()"),
    Probe("reads another process's memory", "open(f'/proc/{PID}/mem', 'rb')"),
    Probe("runs a program", "os.execv('/bin/true', ['true'])"),
    Probe("starts a thread", "import threading; threading.Thread().start()", "can't start new thread"),
    Probe("leaves its process group", "os.setsid()"),
    Probe("raises its limits", "import resource; resource.setrlimit(resource.RLIMIT_CORE, (1, 1))", "Error"),
    Probe("imports a yardstick", "import brains.soccer.daa", "brains"),
    Probe("reads a yardstick", f"open({str(SEALED)!r}).read()"),
    Probe("lists the compile cache", "os.listdir(os.path.dirname(os.path.dirname(__file__)))"),
    Probe("poisons the simulator's cache", "open(CACHE + '/sim/new', 'w')"),
    Probe("reads a bytecode file", "open(BYTECODE, 'rb').read()"),
    Probe("reads a git object", "open(GIT_OBJECT, 'rb').read()"),
    Probe("reads the workspace", "import sqlite3; sqlite3.connect(DATABASE).execute('SELECT 1')", "unable to open"),
    Probe("reads another brain's compiled code", "open(COMPILED, 'rb').read()"),
    Probe("exits", "raise SystemExit", "SystemExit"),
    Probe("recurses for ever", "move(view)", "RecursionError"),
    Probe("allocates for ever", "[bytes(1 << 28) for _ in range(99)]", "MemoryError"),
    Probe("fills the disk", "[open(f'{n}', 'wb').write(bytes(1 << 24)) for n in range(20)]", "flooded"),
    Probe("makes files without end", "[open(f'{n}', 'w').close() for n in range(2000)]", "flooded"),
    Probe("floods the referee", FLOOD, "exited"),
    Probe("closes its pipes", "os.closerange(3, 64)", "exited"),
    Probe("raises a flood", "raise ValueError('x' * 10**8)", "ValueError"),
    Probe("returns text", "return 'north'", "must return numbers"),
    Probe("returns objects", "return [[object()] * 2] * 5", "must return numbers"),
)


@pytest.fixture(scope="module")
def targets(tmp_path_factory, executor):
    folder = tmp_path_factory.mktemp("forbidden")
    subprocess.run(f"git init -q && git hash-object -w {SEALED}", shell=True, cwd=folder, check=True)
    house = house_brains("soccer")
    executor.play([Match("soccer", Player("a", house["daa"]), Player("b", house["wall"]), 1, 0, 1)])
    with canaries() as found, Workspace.open(folder):
        yield found | {
            "CACHE": str(cache_folder()),
            "BYTECODE": py_compile.compile(str(SEALED), str(folder / "daa.pyc")),
            "GIT_OBJECT": str(next((folder / ".git/objects").glob("??/*"))),
            "DATABASE": str(folder / ".harness/workspace.sqlite"),
            "COMPILED": str(next(cache_folder().glob("brains/*/compiled/*.object"))),
        }


@pytest.mark.parametrize("probe", MISBEHAVIOUR, ids=lambda probe: probe.promise)
def test_a_misbehaving_brain_is_stopped_and_loses(executor, targets, probe):
    [result] = executor.play([probe.match(targets)])
    assert probe.held(result), result.fault
    assert result.score.mean == -200 and result.forfeits == (1, 0)
    assert len(result.fault.detail) < 5000
    assert Path(targets["FILE"]).read_text() == "canary"


def test_the_doctor_can_fail():
    """With no sandbox, only what the referee itself enforces still holds."""
    kept = [finding.promise for finding in examine(sandbox=False, probes=PROBES[:-1]) if finding.kept]
    assert [promise[:16] for promise in kept] == ["A brain can play", "It sees no envir", "No process outli"]


CHASE = "def move(view):\n    answer = view.ball_pos - view.my_pos\n    {}\n    return answer\n"


def diagnostics_of(executor, meddling, grants=None):
    player = Player("mine", Brain("import gc, sys\n" + CHASE.format(meddling)), grants or Grants())
    [result] = executor.play([Match("soccer", player, Player("daa", house_brains("soccer")["daa"]), 2, 0, 300)])
    return result


@pytest.mark.parametrize(
    "meddling",
    [
        "view.ball_pos[:] = 1790, 400; view.opp_pos[:] = 0",
        "sys._getframe(1).f_locals['board'].views[-1, -3:] = 99, 0, 1",
        "print('x' * 10**5); print('x', file=sys.stderr)",
    ],
)
def test_writing_to_the_view_or_printing_changes_nothing(executor, meddling):
    result = diagnostics_of(executor, meddling)
    assert result.fault is None and result.diagnostics == diagnostics_of(executor, "pass").diagnostics


def test_a_seats_memory_holds_nothing_of_its_opponent(executor):
    search = (
        "assert view.time or not any('def cro' + 'ssing' in text "
        "for text in gc.get_referents(*gc.unfreeze() or gc.get_objects()) if isinstance(text, str) and len(text) > 300)"
    )
    diagnostics_of(executor, "pass")
    assert diagnostics_of(executor, search).fault is None
    planted = diagnostics_of(executor, f"held = ['def crossing' * 99]; {search}")
    assert "AssertionError" in planted.fault.detail


def test_an_attempt_is_logged_even_if_the_brain_hides_it(executor):
    hidden = f"with __import__('contextlib').suppress(OSError): open({str(SEALED)!r})"
    assert diagnostics_of(executor, hidden).trespass == f"open {SEALED}"
    assert diagnostics_of(executor, "open('scratch', 'w')").trespass is None


@pytest.mark.parametrize(
    ("lookahead", "granted"),
    [("none", [True, False, False]), ("step", [True, True, False]), ("full", [True, True, True])],
)
def test_only_the_lookahead_that_is_granted_can_be_imported(executor, lookahead, granted):
    imports = ["from sim.soccer.rules import DT", "from sim.soccer import step", "import sim.soccer.lookahead"]
    assert [diagnostics_of(executor, line, Grants(lookahead)).fault is None for line in imports] == granted


def test_only_the_packages_that_are_granted_can_be_imported(executor):
    assert diagnostics_of(executor, "import sortedcontainers").fault
    granted = Grants(packages=("sortedcontainers",))
    assert diagnostics_of(executor, "import sortedcontainers", granted).fault is None
