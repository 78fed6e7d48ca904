import json
import signal
import subprocess

import pytest

from tests.scripts import HARNESS, PERFECT, STICKS, cli, write_brief

WRITE = f'Hello \x1b[31m[bold]there.\n<tool name="write_brain">\n<source>\n{PERFECT}</source>\n</tool>'
SUBMIT = (
    '<tool name="note"><hypothesis><img src=x> mod four</hypothesis></tool><tool name="submit">'
    "<saw>Losses</saw><changed>All</changed><predicts>Wins</predicts><cites>m1</cites><gain>0.5</gain></tool>"
)


def start_relay(folder):
    command = [HARNESS, "run", "--brief", "line.md", "--model", "relay", "--cycles", "1"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)


def reported(folder, *words):
    return json.loads(cli(folder, *words, "--json").stdout)


pytestmark = pytest.mark.xdist_group("commands")  # so that their run is made once


@pytest.fixture(scope="module")
def relayed(tmp_path_factory):
    """A run through the relay, which is stopped once and killed once on the way."""
    folder = tmp_path_factory.mktemp("relayed")
    write_brief(folder)
    for ending in (signal.SIGINT, signal.SIGKILL):
        with start_relay(folder) as run:
            opening = cli(folder, "relay", "next", "--timeout", 120).stdout
            run.send_signal(ending)
            run.communicate(timeout=60)
        assert run.returncode == (130 if ending == signal.SIGINT else -9)
    with start_relay(folder) as run:
        assert cli(folder, "relay", "next", "--timeout", 120).stdout == opening
        refused = cli(folder, "relay", "reply", stdin=WRITE[:-20])
        (folder / "reply.txt").write_bytes(("\ufeff" + WRITE).replace("\n", "\r\n").encode())
        second = cli(folder, "relay", "reply", "reply.txt", "--next").stdout
        whole = cli(folder, "relay", "next", "--all").stdout
        last = cli(folder, "relay", "reply", "--next", stdin=SUBMIT).stdout
        output = run.communicate(timeout=120)[0]
    return {"folder": folder, "seen": (opening, second, whole, last), "refused": refused, "output": output}


def test_the_relay_prints_only_what_is_new(relayed):
    opening, second, whole, last = relayed["seen"]
    assert "Win more often." in opening and "`write_brain`" in opening
    assert "The draft is saved" in second and "Win more often." not in second
    assert whole.startswith(opening) and whole.endswith(second)
    assert "The run is over" in last and "v002 was: accepted" in last
    assert relayed["refused"].returncode == 2 and "</source>" in relayed["refused"].stderr


def test_a_run_prints_plain_lines_then_its_versions_and_next_steps(relayed):
    output = relayed["output"]
    assert "\x1b" not in output and "[bold]there" in output
    for words in ("Cycle 1 of 1: gate", "line/v002 accepted", "grabber", "line/v002 †", "~$0.0", "league table"):
        assert words in output


def test_the_reports_agree_with_the_run(relayed):
    folder = relayed["folder"]
    bill = reported(folder, "ledger", "show")
    assert (bill["calls"], bill["uncertain_usd"], bill["estimated"]) == (2, 0, True)
    assert bill["total_usd"] == pytest.approx(bill["tokens_usd"] + bill["cpu_usd"])
    assert "line/v002" in [row["name"] for row in reported(folder, "league", "table")]
    assert [row["name"] for row in reported(folder, "league", "yardsticks")][:2] == ["line/v001", "line/v002"]
    assert [entry["kind"] for entry in reported(folder, "notebook", "line", "--search", "MOD")] == ["note"]
    assert "\\<img" in (folder / "notebooks_llm/line.md").read_text()
    assert (folder / "brains/generated/line/v002.py").read_text() == PERFECT
    for words in (("ledger", "show", "--by", "stage"), ("league", "table"), ("league", "yardsticks")):
        assert "gate" in (text := cli(folder, *words).stdout) or "line/v002" in text


def test_a_line_is_played_by_name_from_any_folder(relayed, tmp_path):
    result = json.loads(cli(tmp_path, "play", "line", "timid", "--json", HARNESS_WORKSPACE=relayed["folder"]).stdout)
    assert result["ci95"][0] < result["score"] < result["ci95"][1]
    assert (result["games"], result["forfeits"]) == (64, [0, 0]) and result["cpu_seconds"] > 0


def test_a_saved_run_replays_elsewhere_and_says_so(relayed, tmp_path):
    cli(tmp_path, "record", "line", "--out", "run.json", "--workspace", relayed["folder"])
    output = cli(tmp_path, "run", "--brief", write_brief(tmp_path), "--model", "replay:run.json").stdout
    for words in ("REPLAY", "[recorded] write_brain", "demo-line/v002 accepted", "--model anthropic:ID"):
        assert words in output


def test_a_dry_run_shows_the_prompt_and_the_ceiling_and_stores_nothing(tmp_path):
    brief = write_brief(tmp_path, "budget_usd: 2.5")
    output = cli(tmp_path, "run", "--brief", brief, "--dry-run", "--model", "anthropic:claude-opus-5-6").stdout
    assert "Win more often." in output and "opponent | weight" in output and "at most $2.50" in output
    assert list(tmp_path.iterdir()) == [brief]


def test_init_never_overwrites(tmp_path):
    cli(tmp_path, "init")
    (tmp_path / "briefs/open.md").write_text("Mine.")
    assert "Kept your briefs/open.md" in cli(tmp_path, "init").stdout
    assert (tmp_path / "briefs/open.md").read_text() == "Mine."
    assert "max_step" in (tmp_path / "briefs/constrained.md").read_text()


def test_check_exits_1_with_the_measured_value_and_the_limit(tmp_path):
    (tmp_path / "b.py").write_text(PERFECT)
    brief = write_brief(tmp_path, "guardrails: {max_step: 1, max_lines: 2}")
    assert cli(tmp_path, "check", "b.py", "--brief", brief).returncode == 0
    (tmp_path / "b.py").write_text("ONE = 1\n" + PERFECT)
    failed = cli(tmp_path, "check", "b.py", "--brief", brief)
    assert failed.returncode == 1 and "3 lines, against a limit of 2" in failed.stdout


def test_the_users_own_modules_do_not_shadow_the_products(tmp_path):
    (tmp_path / "brains").mkdir()
    for name in ("sim.py", "numpy.py", "brain.py", "brains/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    assert "chaser against wall" in cli(tmp_path, "play", "chaser", "wall", "--ticks", 50).stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("play", "chasr", "daa"), "Did you mean `chaser`?"),
        (("play", "missing.py", "daa"), "missing.py: No such file"),
        (("play", "timid", "timid", "--arena", STICKS, "--role", "x"), "no role `x`"),
        (("run", "--brief", "briefs/opne.md"), "briefs/open.md"),
        (("run", "--brief", "briefs/open.md", "--model", "anthropic:claude-opus-5-6"), "ANTHROPIC_API_KEY"),
        (("run", "--brief", "briefs/open.md", "--model", "relay", "--line", "../x"), "cannot name a line"),
        (("run", "--brief", "briefs/open.md", "--budget", "nan"), "dollars above 0"),
        (("notebook", "open"), "no line `open`"),
        (("relay", "reply"), "No run is using the relay"),
    ],
)
def test_bad_input_exits_2_with_the_cause(tmp_path, words, complaint):
    result = cli(tmp_path, *words)
    assert result.returncode == 2 and complaint in result.stderr and "Traceback" not in result.stderr
