import sys
from pathlib import Path

import pytest

from harness.author.choice import live_author
from harness.author.command.parsing import parse_command
from harness.errors import BadInput
from harness.workflow.study.arms import variations
from harness.workspace.folder import Workspace
from tests.scripts import cli, write_brief


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "agent.py").touch()
    (tmp_path / "agent.sh").touch(0o755)
    (tmp_path / "exec").mkdir()
    return tmp_path


def test_paths_are_made_absolute_and_other_words_are_left_alone(folder):
    prompt = "Read a/b. " * 100
    command = parse_command(f"A='b c' ./agent.sh exec . agent.py --config=agent.py ./exec '{prompt}' ''", folder)
    file = str(folder / "agent.py")
    assert command.words == (f"{folder}/agent.sh", "exec", ".", file, f"--config={file}", f"{folder}/exec", prompt, "")
    assert command.variables == {"A": "b c"}


def test_a_program_on_the_path_keeps_its_link(folder):
    python = Path(sys.executable)
    assert parse_command(f"PATH={python.parent} {python.name} agent.py", folder).words[0] == sys.executable


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "Name the program"),
        ("no-such-agent --token hunter2", "`no-such-agent` was not found on the PATH"),
        ("./gone.sh", "`./gone.sh` was not found from"),
        ("agent.sh", "write command:./agent.sh"),
        ("./agent.py", "chmod"),
        ("sh gone.sh", "script `gone.sh` was not found"),
        ("./agent.sh hunter2 | tee log", "No shell reads"),
        ("./agent.sh 'hunter2", "no closing quotation"),
    ],
)
def test_a_command_that_could_not_work_is_refused_with_the_fix(folder, text, complaint):
    with pytest.raises(BadInput, match=complaint) as refusal:
        parse_command(text, folder)
    assert "hunter2" not in str(refusal.value)


def test_a_command_can_be_named_in_the_settings(folder):
    tables = '[models.mine]\nmodel = "command:./agent.sh"\nprice = "1,7"\n[models.command]\nmodel = "compatible:x"'
    (folder / "harness.toml").write_text(tables)
    with Workspace.open(folder) as workspace:
        found = live_author(workspace, "mine")
        assert (found.name, found.command.words, found.prices().rates().output) == (
            "command",
            (f"{folder}/agent.sh",),
            7,
        )
        assert live_author(workspace, "command").name == "compatible:x"


def test_a_quoted_comma_stays_in_a_varied_command():
    assert variations(["model=command:a --tools 'x,y', relay"]) == {"model": ["command:a --tools 'x,y'", "relay"]}


@pytest.mark.parametrize(
    "words",
    [
        "run --brief a.md",
        "run --brief a.md --dry-run",
        *(pytest.param(f"compare a.md b.md {flag}", marks=pytest.mark.slow) for flag in ("", "--dry-run")),
    ],
)
def test_a_missing_program_is_refused_before_anything_is_stored(tmp_path, words):
    briefs = {write_brief(tmp_path, name=name) for name in "ab"}
    refused = cli(tmp_path, *words.split(), "--model", "command:no-such-agent")
    assert refused.returncode == 2 and "`no-such-agent` was not found" in refused.stderr
    assert set(tmp_path.iterdir()) == briefs
