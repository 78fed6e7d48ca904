"""A workspace keeps each array once, and its readable copies overwrite nobody's work."""

import os
import shutil

import pytest

from harness.arenas.brain import Brain, read_brain
from harness.errors import BadInput
from harness.workspace import notebook, recording
from harness.workspace.brief import Brief
from harness.workspace.folder import STATE, Workspace
from harness.workspace.recording import read_recording, record_line, save_recording
from harness.workspace.records import Line, Note, Opening, Verdict, Version

SIZE = 300_000
WEIGHTS, OTHER_WEIGHTS = os.urandom(SIZE), os.urandom(SIZE)
ARRAYS = (b"", WEIGHTS, WEIGHTS, b"", OTHER_WEIGHTS, WEIGHTS)


def add_line(workspace, arrays=(b"",)):
    """Store a line with a version and a draft for each of the arrays, and return the versions' brains."""
    store = workspace.store
    store.add_line(Line(name="line", arena="soccer", role="team", seed=1))
    brains = [Brain(f"def move(view):\n    return {number}\n", each) for number, each in enumerate(arrays)]
    for cycle, brain in enumerate(brains):
        workspace.artifacts("line").add_draft(store.add_brain(Brain(f"{brain.source}# A draft\n", brain.arrays)))
        version = Version(line="line", number=cycle + 1, cycle=cycle, brief=Brief(goal="Win."), proposed="submitted")
        store.save(version, brain=store.add_brain(brain), verdict=Verdict(outcome="accepted", reason="Better."))
        store.save_opening(version, Opening(system="", tools=()))
    return brains


def publish_note(workspace, text, **more):
    workspace.store.add_note("line", Note(version=1, text=text, **more))
    notebook.publish(workspace, "line")


def moved_aside(workspace):
    return [path.read_bytes() for path in workspace.root.rglob("*.replaced-*")]


def test_a_notebook_that_outlived_its_workspace_is_moved_aside_once(tmp_path):
    with Workspace.open(tmp_path) as workspace:
        add_line(workspace)
        publish_note(workspace, "Hard won.")
    only_copy = workspace.notebook_file("line").read_bytes()
    shutil.rmtree(tmp_path / STATE)
    with Workspace.open(tmp_path) as workspace:
        add_line(workspace)
        publish_note(workspace, "A fresh start.")
        publish_note(workspace, "And more.")
    assert moved_aside(workspace) == [only_copy]
    assert "And more." in workspace.notebook_file("line").read_text()


def test_the_harness_updates_its_own_notebook_in_place_and_keeps_an_edited_one(workspace):
    add_line(workspace)
    publish_note(workspace, "First.")
    publish_note(workspace, "Second.", replaces=("n1",))  # which rewords the first
    assert moved_aside(workspace) == []
    edited = workspace.notebook_file("line").read_bytes() + b"My own remark.\n"
    workspace.notebook_file("line").write_bytes(edited)
    notebook.publish(workspace, "line")
    assert moved_aside(workspace) == [edited]


def test_the_database_holds_each_array_once(workspace):
    brains = add_line(workspace, ARRAYS)
    assert [workspace.store.brain(each.id) for each in brains] == brains
    assert 2 * SIZE < len(workspace.connection.serialize()) < 3 * SIZE


def test_generated_brains_share_their_arrays_and_are_restored(workspace):
    brains = add_line(workspace, ARRAYS)
    files = [workspace.brain_file(each) for each in workspace.store.versions("line")]
    notebook.publish(workspace, "line")
    first, second = (each.with_suffix(".npz") for each in files[1:3])
    assert not second.stat().st_mode & 0o222
    first.unlink()
    second.unlink()
    second.write_bytes(b"Mine.")
    notebook.publish(workspace, "line")
    assert [read_brain(each) for each in files] == brains
    assert len({each.stat().st_ino for each in first.parent.glob("v???.npz")}) == 2
    assert moved_aside(workspace) == [b"Mine."]


def test_a_recording_holds_each_array_once(workspace, tmp_path):
    brains = add_line(workspace, ARRAYS)
    save_recording(record_line(workspace, "line"), path := tmp_path / "run.json")
    assert path.stat().st_size < 3 * SIZE  # two arrays, in base 64
    assert [cycle.brain for cycle in read_recording(path).cycles] == brains[1:]


@pytest.mark.parametrize("cycle", [0, -1, 2, 99])
def test_a_recording_cannot_take_arrays_from_a_cycle_that_does_not_come_before(workspace, tmp_path, cycle):
    add_line(workspace, ARRAYS)
    save_recording(record_line(workspace, "line"), path := tmp_path / "run.json")
    path.write_text(path.read_text().replace('"arrays_of_cycle": 1', f'"arrays_of_cycle": {cycle}'))
    with pytest.raises(BadInput, match=f"cycle 2 takes its arrays from cycle {cycle}"):
        read_recording(path)


def test_a_recording_too_large_to_replay_is_not_written(workspace, tmp_path, monkeypatch):
    add_line(workspace, ARRAYS)
    monkeypatch.setattr(recording, "MAX_BYTES", SIZE)
    (path := tmp_path / "run.json").write_text("An earlier one.")
    with pytest.raises(BadInput, match="Nothing was written"):
        save_recording(record_line(workspace, "line"), path)
    assert path.read_text() == "An earlier one."
