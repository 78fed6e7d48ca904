"""A workspace works wherever it and its arena are: renamed, read-only, or under a name that is not UTF-8."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.errors import BadInput
from harness.evaluation.league.store import LeagueStore
from harness.workflow.plan import Request, create_line, make_plan
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.store import StudyStore
from harness.workspace.brief import read_brief
from harness.workspace.folder import Workspace
from harness.workspace.players import find_pairing
from tests.released.data import DATABASE, REPORTS
from tests.released.reports import reported
from tests.scripts import HARNESS, PERFECT, Script, cli, run, submitting, write_brief

TABLE = REPORTS["league table --arena sticks/game.py"]
TOTAL_USD = REPORTS["ledger show --by version"]["total_usd"]


def rename_arena(folder):
    """Rename the arena's folder and correct the briefs, as a user would. Returns the arena's new reference."""
    (folder / "sticks").rename(folder / "twigs")
    for brief in folder.glob("*.md"):
        brief.write_text(brief.read_text().replace("sticks/", "twigs/"))
    return str(folder / "twigs/game.py")


def plan(workspace, name):
    return make_plan(workspace, Request(workspace.root / f"{name}.md", "relay"))


def test_all_that_is_stored_follows_a_brief_to_its_renamed_arena(folder):
    arena = rename_arena(folder)
    with Workspace.open(folder) as workspace:
        assert plan(workspace, "api").line.arena == arena
        assert workspace.store.version("api", 3).brief == read_brief(folder / "api.md")
        assert workspace.store.members(arena) and LeagueStore(workspace, arena).played()
        assert [row for row in workspace.connection.iterdump() if "sticks/" in row] == []


def test_a_line_goes_on_in_its_renamed_arena_with_no_change_of_brief(folder, executor):
    rename_arena(folder)
    with Workspace.open(folder) as workspace:
        run(workspace, executor, folder / "heir.md", Script(submitting(PERFECT)), seed=None, cycles=2)
        assert workspace.store.version("heir", 3).finished
        assert "new_brief" not in [note.kind for note in workspace.store.notes("heir")]


def test_the_arena_option_finds_a_renamed_arena(folder):
    arena = rename_arena(folder)
    assert find_pairing("api", "timid", arena, root=folder).player.name == "api/v002"
    (folder / "twigs").rename(folder / "logs")
    assert len(reported(folder, "league table --arena logs/game.py")) == len(TABLE) > 0


def test_a_study_is_resumed_in_its_renamed_arena(folder):
    with Workspace.open(folder) as workspace:
        brief = write_brief(folder, arena="sticks/game.py")
        request = StudyRequest([brief], vary=["max_turns=7,8"], model="relay", repeats=1)
        StudyStore(workspace).save(study := design_study(workspace, request).study)
        rename_arena(folder)
        assert design_study(workspace, request).study.name == study.name


def test_a_line_with_no_games_yet_follows_with_its_own_brains(folder, tmp_path):
    root = shutil.copytree(folder / "sticks", tmp_path / "new/sticks").parent
    (root / "sticks/mine.py").write_text("def move(view):\n    return 1 + view.pile % 2\n")
    keys = "start_from: sticks/mine.py\nguardrails: {sealed: sticks/brains/grabber.py}"
    brief = write_brief(root, keys, arena=root / "sticks/game.py")
    with Workspace.open(root) as workspace:
        first = plan(workspace, "line")
        create_line(workspace, first.line, first.brief, first.starter)
        arena = rename_arena(root)
        assert plan(workspace, "line").line.arena == arena
        assert workspace.store.version("line", 1).brief == read_brief(brief)


@pytest.mark.parametrize("difference", ["the original is still there", "the rules differ"])
def test_another_arena_file_takes_over_no_line(folder, difference):
    arena = rename_arena(folder)
    if difference == "the rules differ":
        with Path(arena).open("a") as file:
            file.write("VARIANT = 2\n")
    else:
        (folder / "sticks").mkdir()
        (folder / "sticks/game.py").write_text("raise SystemExit('A file that nobody named was loaded.')\n")
    with Workspace.open(folder) as workspace, pytest.raises(BadInput, match=r"plays player in .*sticks/game\.py"):
        plan(workspace, "api")


def test_a_workspace_works_in_a_folder_whose_name_is_not_utf_8(folder, executor):
    odd = folder.rename(folder.with_name(os.fsdecode(b"caf\xe9")))
    assert reported(odd, "ledger show")["total_usd"] == TOTAL_USD
    with Workspace.open(odd) as workspace:
        run(workspace, executor, odd / "heir.md", Script(submitting(PERFECT)), seed=None, cycles=2)
        assert workspace.store.version("heir", 3).finished
    done = cli(odd, "report", "--no-games", "--out", "site")
    assert done.returncode == 0, done.stderr
    with Workspace.open(odd.rename(folder)) as workspace:
        assert workspace.store.line("heir").arena == str(folder / "sticks/game.py")


def read_only_cli(folder, *words):
    """Run a command that may not write in the folder. Root first gives up its right to ignore permissions."""
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        return subprocess.run([*as_a_user, HARNESS, *words], cwd=folder, capture_output=True, text=True, timeout=120)
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def test_a_read_only_workspace_of_the_released_schema_is_read_and_left_as_it_was(folder):
    rename_arena(folder)
    before = (folder / DATABASE).read_bytes()
    assert json.loads(read_only_cli(folder, "ledger", "show", "--json").stdout)["total_usd"] == TOTAL_USD
    table = read_only_cli(folder, "league", "table", "--arena", "twigs/game.py", "--json")
    assert len(json.loads(table.stdout)) == len(TABLE)
    assert (folder / DATABASE).read_bytes() == before


def test_a_reader_who_may_not_write_sees_what_a_running_writer_has_stored(folder):
    with Workspace.open(folder) as workspace:
        workspace.store.add_trespass("api", 2, "Still in the log.")
        assert "Still in the log." in read_only_cli(folder, "notebook", "api").stdout


@pytest.mark.parametrize("command", ["steer heir Hurry.", "league retire timid"])
def test_a_command_that_must_write_says_that_the_workspace_is_read_only(folder, command):
    done = read_only_cli(folder, *command.split())
    assert done.returncode == 1 and "is read-only, and this command has to write in it" in done.stderr
