"""The calls that `import harness` offers."""

import json
import re
import shlex
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import harness
from harness.errors import BadInput
from harness.reports.as_json import to_json
from tests.scripts import PERFECT, STICKS, cli, write_brief

MANUAL = Path(__file__).parents[1] / "docs/running.md"
REPLY = (
    f'<tool name="write_brain">\n<source>\n{PERFECT}</source>\n</tool><tool name="submit">'
    "<saw>Losses</saw><changed>All</changed><predicts>Wins</predicts><cites>m1</cites></tool>"
)


def test_importing_the_package_loads_nothing_else():
    script = "import sys, harness; print([name for name in sys.modules if name.startswith(('harness.', 'numpy'))])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
    assert set(harness.__all__) < set(dir(harness)) and not hasattr(harness, "Workspace")


@pytest.mark.slow
def test_the_manuals_example_runs_and_gives_what_the_commands_give(tmp_path, monkeypatch, capsys):
    (tmp_path / "briefs").mkdir()
    for name in ("open", "constrained"):
        write_brief(tmp_path / "briefs", "max_gate_games: 400", f"Win, {name}.", name=name)
    (tmp_path / "reply.txt").write_text(REPLY)
    answer = f"harness relay next && harness relay reply {shlex.quote(str(tmp_path / 'reply.txt'))}"
    example = re.search(r"(?s)## From Python.*?```python\n(.*?)```", MANUAL.read_text())[1]
    example = re.sub(r'"anthropic:[^"]*"', lambda _: repr(f"command:sh -c {shlex.quote(answer)}"), example)
    monkeypatch.chdir(tmp_path)
    exec(example.replace('"planner"', '"timid"').replace("repeats=3", "repeats=1"), names := {})

    run, match, study = names["run"], names["match"], names["study"]
    assert "open/v002 accepted" in capsys.readouterr().out and run.history.incumbent.version.name == "open/v002"
    assert [(arm.name, arm.accepted) for arm in study.findings.arms] == [("constrained", 1), ("open", 1)]
    assert json.loads(to_json(study)) == json.loads(cli(tmp_path, "compare", study.findings.study, "--json").stdout)
    bill = json.loads(cli(tmp_path, "ledger", "show", "--line", "open", "--json").stdout)
    assert json.loads(to_json(harness.line_bill("open"))) == bill and bill["calls"] == 1
    played = json.loads(cli(tmp_path, "play", "open", "timid", "--games", match.score.count, "--json").stdout)
    assert (played["score"], played["ci95"]) == (match.score.mean, list(match.score.interval))


@pytest.mark.parametrize(
    ("name", "words", "options", "complaint"),
    [
        ("run_line", ["briefs/open.md"], {"budget_usd": Decimal("NaN")}, "`budget_usd` must be a number above 0"),
        ("run_line", ["briefs/opne.md"], {}, "briefs/open.md"),
        ("play_match", ["timid", "timid"], {"arena": STICKS, "games": 0}, "`games` must be a number above 0"),
        ("play_match", ["chaser", "wall"], {"rules": {"gravity": 2}}, "no rule `gravity`"),
        ("compare_briefs", ["briefs/open.md", "briefs/constrained.md"], {"games": 3}, "must be even"),
        ("compare_briefs", [], {}, "arms"),
        ("line_history", ["open"], {}, "no line `open`"),
        ("line_bill", ["open"], {"by": "colour"}, "cannot be grouped by `colour`"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(tmp_path, name, words, options, complaint):
    with pytest.raises(BadInput, match=complaint):
        getattr(harness, name)(*words, **options, workspace=tmp_path)
    assert not list(tmp_path.iterdir())
