"""The ways in which a line goes through the graph, and what is billed and stored on the way."""

import contextlib
import sqlite3

import pytest

from harness.errors import HarnessError
from harness.history import history
from harness.workflow import graph, stages
from harness.workspace import notebook
from harness.workspace.audit import audit
from harness.workspace.folder import DATABASE, STATE, Workspace
from tests.scripts import ALWAYS_TWO, PERFECT, Listener, Script, call, claim, run, submitting, write_brief

GIVE_UP = [call("submit", **claim())]
CYCLE = ["brief", "pool", "candidate", "measure", "propose", "gate"]
END = ["league", "finish"]


@pytest.fixture
def visited(monkeypatch):
    """The name of each node that the graph goes through."""
    names = []

    def spy_on(stage):
        def spy(state):
            names.append(stage.__name__)
            return stage(state)

        spy.__name__ = stage.__name__
        return spy

    for name in graph.build_graph().nodes:
        monkeypatch.setattr(stages, name, spy_on(getattr(stages, name)))
    return names


def test_only_an_accepted_version_goes_to_the_league(workspace, executor, brief, visited):
    assert run(workspace, executor, brief, Script(GIVE_UP, submitting(PERFECT)), cycles=2) is None
    second = [*CYCLE[:4], "league_in_background", *CYCLE[4:]]
    assert visited == ["review", *CYCLE, "close", "review", *second, "enrol", "close", "review", *END]
    assert workspace.store.incumbent("line").number == 3


@pytest.mark.parametrize(("rule", "ending"), [("stop", ["plateau"]), ("pause", ["plateau", "pause"])])
def test_a_plateau_is_an_edge(workspace, executor, tmp_path, visited, rule, ending):
    brief = write_brief(tmp_path, f"plateau: {{after: 1, then: {rule}}}")
    assert "at a plateau" in run(workspace, executor, brief, Script(GIVE_UP), cycles=2)
    assert visited == ["review", *CYCLE, "close", "review", *ending, *END]


def test_an_unfinished_cycle_resumes_without_a_new_brief(workspace, executor, brief, visited):
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, brief, Script(KeyboardInterrupt()))
    visited.clear()
    run(workspace, executor, brief, Script(GIVE_UP))
    assert visited == ["review", "measure", "propose", "gate", "close", "review", *END]


def test_a_database_restored_in_mid_cycle_is_the_truth(executor, brief, tmp_path):
    database, backup = tmp_path / STATE / DATABASE, sqlite3.connect(":memory:")
    with Workspace.open(tmp_path) as workspace:
        run(workspace, executor, brief, Script(GIVE_UP))
        workspace.connection.backup(backup)
        with pytest.raises(KeyboardInterrupt):
            run(workspace, executor, brief, Script(KeyboardInterrupt()), cycles=2)
    with contextlib.closing(sqlite3.connect(database)) as restored:
        backup.backup(restored)
    with Workspace.open(tmp_path) as workspace:
        assert run(workspace, executor, brief, Script(submitting(PERFECT)), cycles=2) is None
        assert [each.version.accepted for each in history(workspace, "line")] == [True, False, True]
        assert not audit(workspace).problems


def test_the_trial_of_a_rival_that_an_edit_adds_is_on_the_lines_account(workspace, executor, brief, tmp_path):
    class Editor(Listener):
        def verdict(self, version):
            (tmp_path / "two.py").write_text(ALWAYS_TWO)
            write_brief(tmp_path, "rivals: [timid, two.py]")

    run(workspace, executor, brief, Script(GIVE_UP, GIVE_UP), Editor(), cycles=2)
    trials = workspace.book.grouped("stage", "line", 2)["brief"]
    assert "two.py" in workspace.store.pinned_rivals("line")
    assert trials.cpu_usd > 0 and trials.overhead_usd == 0


def test_an_error_in_a_stored_tool_call_is_told_to_the_author_and_the_line_goes_on(
    workspace, executor, brief, monkeypatch
):
    def fail(*arguments):
        raise HarnessError("The house brain grabber broke.")

    monkeypatch.setattr(notebook, "search", fail)
    author, user = Script([call("search_notes", words="pile")], submitting(PERFECT)), Listener()
    assert run(workspace, executor, brief, author, user) is None
    [told] = author.results(1)
    assert "could not carry out that call" in told and "grabber" not in told
    assert any("grabber broke" in each for each in user.notices) and workspace.store.version("line", 2).accepted
