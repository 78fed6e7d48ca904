import json
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

import psutil
import pytest

from harness.author.command import author
from harness.author.command.author import CommandFailed
from harness.author.command.output import MAX_LOG_BYTES
from harness.author.relay.mailbox import find_mailbox
from harness.run.progress import Watcher
from harness.workflow.study.design import StudyRequest, design_study
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.recording import record_line, save_recording
from tests.scripts import HARNESS, PERFECT, cli, run, write_brief

AGENT = Path(__file__).with_name("agent.py")
DONE = "Your work is done"


class Agent(Watcher):
    """Names the scripted agent as a model, reads what its starts saw, and collects the run's notices."""

    def __init__(self, notes):
        self.notes, self.notices = notes, []

    def notice(self, text):
        self.notices.append(text)

    def model(self, *plans):
        return "command:" + shlex.join([sys.executable, str(AGENT), str(self.notes), *plans])

    @property
    def starts(self):
        return [json.loads(file.read_text()) for file in sorted(self.notes.glob("*.json"))]

    def leftovers(self):
        pids = [pid for start in self.starts for pid in start["pids"] if is_alive(pid)]
        return pids + [start["folder"] for start in self.starts if Path(start["folder"]).parent.exists()]


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.fixture
def agent(tmp_path_factory):
    return Agent(tmp_path_factory.mktemp("hunter2"))  # so that the command line holds a secret


@pytest.fixture
def line(workspace, executor, tmp_path, agent):
    def start(*plans, keys="", settings=None, **request):
        workspace.use_settings(workspace.settings.model_copy(update=settings))
        brief = write_brief(tmp_path, f"rivals: [timid]\n{keys}")
        return run(workspace, executor, brief, watcher=agent, model=agent.model(*plans), **request)

    return start


def stored(workspace):
    return "\n".join(workspace.connection.iterdump())


@pytest.mark.slow
def test_each_candidate_gets_a_new_process_that_is_never_handed_the_next(line, agent, workspace, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert line("next+write+submit+pause+next+both", "next+pry+rerun+both", cycles=2) is None
    first, second = agent.starts
    opening, saved, *afterwards = first["heard"]
    assert "Win more often." in opening and "draft is saved" in saved and "Win more often." not in saved
    assert [DONE in text and "v002" not in text for text in afterwards] == [True] * 3
    assert "v002 was: accepted" in second["heard"][0]
    assert "No such command 'league'" in second["heard"][1] and "No such command 'run'" in second["heard"][2]
    assert first["folder"] != second["folder"] and "harness relay next" in first["task"]
    assert first["files"] == [] and not Path(first["folder"]).is_relative_to(workspace.root)
    assert [each.proposed for each in workspace.store.versions("line")[1:]] == ["submitted"] * 2
    assert sum("Started the command" in text and ".harness/logs/line/v00" in text for text in agent.notices) == 2
    assert not agent.leftovers()


def test_it_is_an_outside_author_whose_command_line_is_not_stored(line, workspace, executor, tmp_path):
    line("both")
    assert workspace.store.latest("line").model == "command" and workspace.book.totals("line").estimated
    save_recording(record_line(workspace, "line"), file := tmp_path / "run.json")
    assert "hunter2" not in stored(workspace) + file.read_text()
    run(workspace, executor, tmp_path / "line.md", model=f"replay:{file}")
    assert Lineages(workspace).outside_lines == {"line", "demo-line"}


@pytest.mark.slow
def test_it_gets_the_users_environment_without_keys_or_the_workspace(line, agent, tmp_path, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HARNESS_WORKSPACE", "MY_SETTING"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    line("both", settings={"command_keys": ("OPENAI_API_KEY",)})
    [start] = agent.starts
    assert {name for name, value in start["environment"].items() if value == "made-up"} == {
        "OPENAI_API_KEY",
        "MY_SETTING",
    }
    assert "PYTHONPATH" not in start["environment"] and not Path(start["folder"]).is_relative_to(tmp_path)
    assert "not given $ANTHROPIC_API_KEY," in agent.notices[0]


def test_two_failures_stop_the_run_with_the_commands_own_words_as_plain_text(line, agent):
    with pytest.raises(CommandFailed) as failure:
        line("fail")
    assert "status 3" in str(failure.value) and "  | Not logged in. Token: hunter2\n" in str(failure.value)
    assert len(agent.starts) == 2 and "hunter2" not in failure.value.summary


@pytest.mark.slow
def test_a_run_that_carries_on_after_failures_gets_the_whole_cycle(line, agent, workspace):
    with pytest.raises(CommandFailed):
        line("write+fail", "fail")
    assert len(agent.starts) == 3  # the first made progress
    assert sum("Starting it again" in text for text in agent.notices) == 2
    line("next+submit")
    so_far = agent.starts[-1]["heard"][0]
    assert all(words in so_far for words in ("Win more often.", PERFECT.strip(), "draft is saved"))
    assert workspace.store.latest("line").accepted


def test_an_mcp_client_needs_no_options_and_gets_the_whole_cycle(line, agent, workspace):
    line("write+fail", "mcp")
    briefing, draft, submitted, again = agent.starts[1]["heard"]
    assert all(words in briefing for words in ("Win more often.", PERFECT.strip(), "draft is saved"))
    assert draft.startswith(PERFECT.strip()) and DONE in submitted and DONE in again
    assert workspace.store.latest("line").accepted


@pytest.mark.slow
def test_the_draft_of_a_command_that_just_exits_is_judged_and_its_log_is_bounded(line, agent, workspace):
    line("write+flood")
    version, log = workspace.store.latest("line"), workspace.state / "logs/line/v002.log"
    assert (version.proposed, version.accepted, len(agent.starts)) == ("left", True, 1)
    assert log.stat().st_size <= MAX_LOG_BYTES and log.read_text().endswith("chatter\nThe end.\n")


def test_a_silent_command_is_ended_at_its_limit(line, agent):
    with pytest.raises(CommandFailed, match=r"no reply for 0\.01 minutes.*printed nothing"):
        line("hang", settings={"command_reply_minutes": 0.01})
    assert sum("Started the command" in text for text in agent.notices) == 2 and not agent.leftovers()


def test_a_script_with_no_interpreter_line_is_told_so(workspace, executor, tmp_path):
    (script := tmp_path / "agent").write_text("echo hello\n")
    script.chmod(0o755)
    with pytest.raises(CommandFailed, match="#!/bin/sh"):
        run(workspace, executor, write_brief(tmp_path), model=f"command:{script}")


@pytest.mark.slow
def test_a_command_that_lingers_is_ended_with_its_orphans(line, agent, monkeypatch):
    monkeypatch.setattr(author, "GRACE_SECONDS", 0.5)
    line("daemon+both+hang")
    assert len(agent.starts[0]["pids"]) == 2 and not agent.leftovers()


@pytest.mark.slow
def test_a_command_does_not_outlive_a_killed_supervisor(line, agent):
    line("kill-parent+hang", "both")
    assert "ended by signal 9" in agent.notices[1] and eventually(lambda: not agent.leftovers(), 5)


@pytest.mark.slow
@pytest.mark.parametrize("last_step", ["hang", "spin+hang"])
def test_when_time_is_up_the_gate_still_judges_the_draft(line, agent, workspace, last_step):
    line(f"write+{last_step}", minutes=0.4)
    assert workspace.store.latest("line").accepted and not agent.leftovers()
    assert "time is up" in agent.notices[-1]


@pytest.mark.slow
def test_with_no_draft_when_time_is_up_the_cycle_stays_open(line, agent, workspace):
    assert "minutes are up" in line("hang", minutes=0.1)
    assert not workspace.store.latest("line").proposed and not agent.leftovers()


@pytest.mark.slow
def test_the_budget_ends_the_command(line, agent):
    notes = "+".join(["note"] * 30)
    assert "as good as spent" in line(f"daemon+{notes}+hang", budget_usd=Decimal("0.05"))
    assert len(agent.starts[0]["pids"]) == 2 and not agent.leftovers()


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("words", "lines"), [("run --brief a.md", 1), ("compare a.md b.md --repeats 1", 2)])
def test_no_process_outlives_the_harness(tmp_path, agent, ending, words, lines):
    for name in "ab":
        write_brief(tmp_path, name=name)
    command = [HARNESS, *words.split(), "--model", agent.model("daemon+hang")]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as harness:
        try:
            assert eventually(lambda: [len(start["pids"]) for start in agent.starts] == [2] * lines)
            with Workspace.open(tmp_path) as workspace:
                assert find_mailbox(workspace, None) is None  # so a person's `relay next` cannot take its turn
        finally:
            harness.send_signal(ending)
        assert harness.wait(30) == (130 if ending == signal.SIGINT else -ending)
    assert eventually(lambda: not agent.leftovers(), 5)


@pytest.mark.slow
def test_a_study_compares_commands_side_by_side_and_stores_none_of_them(tmp_path, agent):
    vary = f"model={agent.model('next+write+mcp')},{agent.model('fail')}"
    done = cli(tmp_path, "compare", write_brief(tmp_path), "--vary", vary, "--repeats", 2, "--cycles", 1, "--json")
    good, bad = json.loads(done.stdout)["arms"]
    assert done.returncode == 1 and (good["accepted"], bad["accepted"]) == (2, 0) and "Not logged in." in done.stderr
    assert all(each["outside_author"] for each in good["lines"]) and "status 3" in bad["lines"][0]["ending"]["reason"]
    with Workspace.open(tmp_path) as workspace:
        assert "hunter2" not in stored(workspace) + done.stdout
    assert "The arms differ in" in cli(tmp_path, "compare", "study1").stdout and not agent.leftovers()


def test_a_command_names_the_same_arm_wherever_it_is_listed(workspace, tmp_path):
    def arms(models):
        study = design_study(workspace, StudyRequest([write_brief(tmp_path)], [f"model={models}"])).study
        assert "hunter2" not in study.model_dump_json()
        return {arm.command: arm.name for arm in study.arms}

    named = arms("command:sh hunter2,command:sh other")
    assert named == arms("command:sh other,command:sh hunter2") and len(set(named.values())) == 2
