"""What a released workspace or recording lacks is worked out when it is opened."""

import contextlib
import json
import sqlite3

from harness import shipped
from harness.arenas.brain import Brain
from harness.workspace import notebook
from harness.workspace.folder import Workspace
from harness.workspace.recording import read_recording
from harness.workspace.records import Note
from tests.released.data import DATABASE, RELEASE, query

# As the release worded them.
REFUSAL = "It breaks `max_step`: 9 lines.\nIt breaks `max_lines`: 40.\nIt is a near copy of a sealed brain."
BREACHES = ("max_step", "max_lines", "near_copy")


def change(folder, statement, *values):
    with contextlib.closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
        connection.execute(statement, values)


def test_each_version_gets_its_cycle_parent_and_baseline_and_each_line_its_incumbent(folder):
    with Workspace.open(folder) as workspace:
        store = workspace.store
        found = {line: [(v.cycle, v.parent, v.baseline) for v in store.versions(line)] for line in store.lines()}
        incumbents = {line: store.incumbent(line).number for line in store.lines()}
        assert list(store.version("api", 3).baseline_scores) == ["timid", "erratic", "expert"]
    one_cycle = [(0, None, None), (1, 1, 1)]
    assert found.pop("api") == found.pop("demo-api") == [*one_cycle, (2, 2, 2)]
    assert list(found.values()) == [one_cycle] * 6
    assert incumbents == dict.fromkeys(incumbents, 2) | {"interrupted": 1}


def test_a_version_that_went_on_from_a_losing_draft_has_it_as_its_parent(folder):
    change(
        folder,
        """INSERT INTO versions SELECT line, 4, json_set(record, '$.number', 4, '$.kept_draft', 3)
           FROM versions WHERE line = 'api' AND number = 3""",
    )
    with Workspace.open(folder) as workspace:
        version = workspace.store.version("api", 4)
    assert (version.cycle, version.parent, version.baseline) == (3, 3, 2)


def test_verdicts_and_steps_get_the_breaches_that_their_words_named(folder):
    verdict = "json_set(record, '$.verdict.reason', ?) WHERE line = 'api' AND number = 3"
    change(folder, f"UPDATE versions SET record = {verdict}", REFUSAL)
    step = "json_set(record, '$.results[0].text', ?, '$.turn.calls[0].name', ?) WHERE line = ? AND number = 0"
    change(folder, f"UPDATE steps SET record = {step}", REFUSAL, "write_brain", "heir")
    change(folder, f"UPDATE steps SET record = {step}", REFUSAL, "search_notes", "relayed")  # which only quotes
    with Workspace.open(folder) as workspace:
        versions = [each for line in workspace.store.lines() for each in workspace.store.versions(line)]
        verdicts = {each.name: each.verdict.breaches for each in versions if each.verdict and each.verdict.breaches}
        steps = [(each.name, step.breaches) for each in versions for step in workspace.store.steps(each)]
    assert verdicts == {"api/v003": BREACHES}
    assert [(name, breaches) for name, breaches in steps if breaches] == [("heir/v002", BREACHES)]


def test_brains_with_the_same_arrays_come_to_share_them(folder):
    arrays = [each for (each,) in query(folder / DATABASE, "SELECT DISTINCT arrays FROM brains WHERE length(arrays)")]
    twin = Brain("def move(view):\n    return 0\n", arrays[0])
    change(folder, "INSERT INTO brains VALUES (?, ?, ?)", twin.id, twin.source, twin.arrays)
    with Workspace.open(folder) as workspace:
        assert workspace.store.brain(twin.id) == twin
    assert query(folder / DATABASE, "SELECT COUNT(*) FROM arrays") == [(len(arrays),)]


def test_the_released_notebooks_are_updated_in_place(folder):
    with Workspace.open(folder) as workspace:
        for line in workspace.store.lines():
            workspace.store.add_note(line, Note(version=2, text="Since the upgrade."))
            notebook.publish(workspace, line)
            assert "Since the upgrade." in workspace.notebook_file(line).read_text()
    assert list(folder.rglob("*.replaced-*")) == []


def test_a_recording_of_format_1_gets_its_breaches(tmp_path):
    cycles = read_recording(shipped.RECORDINGS / "study/constrained-1.json").cycles
    assert [breach for cycle in cycles for step in cycle.steps for breach in step.breaches] == ["max_step"] * 2

    data = json.loads((RELEASE / "recording.json").read_text())
    assert data["format"] == 1
    data["cycles"][1]["reason"] = data["cycles"][1]["verdict"]["reason"] = REFUSAL
    (path := tmp_path / "run.json").write_text(json.dumps(data))
    assert [cycle.verdict.breaches for cycle in read_recording(path).cycles] == [(), BREACHES]
