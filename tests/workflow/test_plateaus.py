import json
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness import shipped
from harness.author.steering import steer
from harness.errors import BadInput
from harness.run.limits import LimitReached
from harness.run.progress import Watcher
from harness.workflow import stages
from harness.workflow.plan import Request, make_plan
from harness.workflow.plateau_report import plateau_report
from harness.workflow.start import open_line, run_line
from harness.workflow.state import State
from harness.workspace import notebook
from harness.workspace.brief import read_brief
from harness.workspace.folder import Workspace
from harness.workspace.recording import record_line, save_recording
from tests.scripts import CROWD, PERFECT, Script, call, claim, cli, run, submitting, write_brief

LONG = "def move(view):\n    a = view.pile\n    b = a % 4\n    c = max(b, 1)\n    return c\n"
SMALL_STEPS = "guardrails: {max_step: 2}"
GIVE_UP = [call("submit", **claim())]


def blocked():
    """A cycle in which the author's good idea is too large a step."""
    return [call("write_brain", source=LONG), call("submit", **claim(), without_limits="Count the pile in fours.")]


class Notices(Watcher):
    def __init__(self, at_first_verdict=None):
        self.heard, self.at_first_verdict = [], at_first_verdict

    def notice(self, text):
        self.heard.append(text)

    def verdict(self, version):
        if version.number == 2 and self.at_first_verdict:
            self.at_first_verdict()


def kinds(workspace):
    return [(note.kind, note.version) for note in workspace.store.notes("line")]


def test_a_plateau_names_the_rule_and_by_default_the_line_goes_on(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, f"{SMALL_STEPS}\nplateau: {{after: 2}}")
    author, watcher = Script(*[blocked()] * 3), Notices()
    assert run(workspace, executor, brief, author, watcher, cycles=3) is None
    found = plateau_report(workspace.store, "line")
    assert found.has_stalled and found.pressed == ["max_step"] and found.refusals == {"max_step": 4}
    assert [(cap.rule, cap.limit, cap.used) for cap in found.caps] == [
        ("max_step", 2, [4, 4]),
        ("max_turns", 40, [1, 1]),
    ]
    assert found.without_limits["v004"] == "Count the pile in fours." and found.gap.rival == "expert"
    assert kinds(workspace) == [("plateau", 3)] and "pressing against `max_step`" in watcher.heard[0]
    assert "a plateau" in author.heard[2].message.text and "grabber" not in author.heard[2].message.text
    shown = json.loads(cli(tmp_path, "plateau", "line", "--cycles", 3, "--json").stdout)
    assert shown["refusals"] == {"max_step": 6} and shown["gap"]["score"] == found.gap.score.mean


def test_a_line_that_gains_is_not_at_a_plateau(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, "plateau: {after: 2, then: stop}")
    stopped = run(workspace, executor, brief, Script(GIVE_UP, submitting(PERFECT), GIVE_UP, GIVE_UP), cycles=9)
    assert "stopped at a plateau" in stopped and kinds(workspace) == [("plateau", 5)]
    assert not plateau_report(workspace.store, "line", cycles=3).has_stalled


def test_a_stopped_line_spends_nothing_until_more_than_its_budget_changes(workspace, executor, tmp_path):
    keys = "plateau: {after: 1, then: stop}\n"
    run(workspace, executor, write_brief(tmp_path, keys + SMALL_STEPS), Script(blocked()), cycles=2)
    spent = workspace.book.spent_usd("line")
    richer = write_brief(tmp_path, f"{keys}{SMALL_STEPS}\nbudget_usd: 50")
    assert "stopped at a plateau" in run(workspace, executor, richer, Script(), cycles=2)
    assert workspace.book.spent_usd("line") == spent
    assert run(workspace, executor, write_brief(tmp_path, keys), Script(submitting(LONG)), cycles=2) is None
    assert workspace.store.version("line", 3).accepted
    assert "`guardrails.max_step` was 2, and is now unset." in workspace.notebook_file("line").read_text()


def test_a_pause_outlasts_a_restart_until_a_steer(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, "plateau: {after: 1, then: pause}")
    assert "paused" in run(workspace, executor, brief, Script(GIVE_UP), cycles=2)
    again = cli(tmp_path, "run", "--brief", brief, "--model", "relay", "--cycles", 2)
    assert (
        again.returncode == 0 and "paused at a plateau" in again.stdout and len(workspace.store.versions("line")) == 2
    )
    assert cli(tmp_path, "steer", "line", "Look at", "the endgame.").returncode == 0
    author = Script(submitting(PERFECT))
    assert run(workspace, executor, brief, author, cycles=2) is None
    assert "Since cycle 2: Look at the endgame." in author.heard[0].message.text
    assert kinds(workspace) == [("plateau", 2), ("steer", 3)]


def test_a_paused_run_can_wait_for_its_person(workspace, executor, tmp_path):
    def answer():
        while not any("Waiting here" in each for each in watcher.heard):
            time.sleep(0.05)
        with Workspace.open(tmp_path) as own:
            steer(own, "line", "Carry on.")

    brief, watcher = write_brief(tmp_path, "plateau: {after: 1, then: pause}"), Notices()
    threading.Thread(target=answer, daemon=True).start()
    plan = make_plan(workspace, Request(brief, "scripted", cycles=2))
    assert run_line(workspace, plan, executor, watcher, Script(GIVE_UP, submitting(PERFECT)), waits=True) is None
    assert workspace.store.version("line", 3).accepted


@pytest.mark.parametrize(("length", "steps"), [(", for_cycles: 1", [2, 2, None, 2]), ("", [2, 2, None, None])])
def test_another_brief_takes_over_at_a_plateau_and_a_replay_follows_it(workspace, executor, tmp_path, length, steps):
    write_brief(tmp_path, "budget_usd: 900", "Take a big step.", name="big")
    brief = write_brief(tmp_path, f"{SMALL_STEPS}\nplateau: {{after: 2, then: big.md{length}}}")
    author = Script(blocked(), blocked(), submitting(LONG), GIVE_UP)
    run(workspace, executor, brief, author, cycles=4)
    save_recording(record_line(workspace, "line"), tmp_path / "run.json")
    run(workspace, executor, brief, model=f"replay:{tmp_path / 'run.json'}", cycles=None)
    for line in ("line", "demo-line"):
        versions = workspace.store.versions(line)[1:]
        assert [each.brief.guardrails.max_step for each in versions] == steps
        assert [each.accepted for each in versions] == [False, False, True, False]
        assert {each.brief.budget_usd for each in versions} == {5}
    assert "Take a big step." in author.heard[2].system and "another brief applies" in author.heard[2].message.text


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("plateau: paws", "Did you mean `pause`"),
        ("plateau: {then: nowhere.md}", "`plateau.then`: nowhere.md: there is no such file"),
        ("plateau: {then: crowd.md}", "another arena or role"),
        ("plateau: {then: stop, for_cycles: 2}", "needs `then` to name another brief"),
        ("guardrails: {one_shot: true, max_step: 3}", "take no steps"),
    ],
)
def test_a_bad_answer_to_a_plateau_is_refused_at_the_start(workspace, tmp_path, keys, complaint):
    write_brief(tmp_path, arena=CROWD, name="crowd")
    with pytest.raises(BadInput, match=complaint):
        make_plan(workspace, Request(write_brief(tmp_path, keys), "relay"))


def test_an_edit_to_a_running_brief_applies_from_the_next_cycle(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, f"{SMALL_STEPS}\ncycles: 1")
    watcher = Notices(lambda: write_brief(tmp_path, "cycles: 2\nyardsticks: [grabber]", "Be bold."))
    author = Script(blocked(), submitting(LONG))
    run(workspace, executor, brief, author, watcher, cycles=None)
    assert [each.accepted for each in workspace.store.versions("line")] == [True, False, True]
    assert "Be bold." in author.heard[1].system and kinds(workspace) == [("new_limits", 2), ("new_brief", 3)]
    assert "grabber" not in author.heard[1].message.text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("---\ncycles: [\n---\nWin."), "line 3"),
        (Path.unlink, "No such file"),
        (lambda path: path.write_text(path.read_text() + "Use WINNING_PERIOD.\n"), "no_recipe"),
        (lambda path: path.write_text(path.read_text() + "Beat grabber.\n"), "names the yardstick"),
        (lambda path: write_brief(path.parent, arena=CROWD), "Start another"),
        (lambda path: write_brief(path.parent, "rivals: twin.py"), "plays exactly like the yardstick"),
    ],
)
def test_a_broken_edit_is_reported_each_cycle_and_the_last_good_brief_stays(
    workspace, executor, tmp_path, spoil, cause
):
    (tmp_path / "twin.py").write_text("def move(view):\n    most = 1 + 2\n    return most\n")
    brief = write_brief(tmp_path, "guardrails: {no_recipe: true}")
    before, watcher, author = read_brief(brief), Notices(lambda: spoil(brief)), Script(GIVE_UP, GIVE_UP)
    assert run(workspace, executor, brief, author, watcher, cycles=2) is None
    assert workspace.store.version("line", 3).brief == before
    assert [cause in each for each in watcher.heard] == [True, True]
    assert "last good one stays" in workspace.notebook_file("line").read_text()
    assert "last good" not in author.heard[1].message.text


def test_a_steer_is_held_to_the_rules_of_a_brief_when_it_is_given_and_when_it_is_used(workspace, executor, tmp_path):
    run(workspace, executor, write_brief(tmp_path), Script(GIVE_UP))
    for words, complaint in (("Beat grabber.", "steer names the yardstick"), (" ", "has 0"), ("x" * 2001, "2,001")):
        with pytest.raises(BadInput, match=complaint):
            steer(workspace, "line", words)
    steer(workspace, "line", "Use WINNING_PERIOD.")
    steer(workspace, "line", "Study your losses.")
    author, watcher = Script(GIVE_UP, GIVE_UP), Notices()
    run(workspace, executor, write_brief(tmp_path, "guardrails: {no_recipe: true}"), author, watcher, cycles=3)
    for heard in author.heard:
        assert heard.message.text.count("Study your losses.") == 1 and "WINNING" not in heard.message.text
    assert "was dropped" in watcher.heard[0]
    assert [each.hypothesis for each in notebook.entries(workspace.store, "line") if each.kind == "steer"] == [
        "Study your losses."
    ]
    refused = cli(tmp_path, "steer", "line", "Use WINNING_PERIOD.")
    assert refused.returncode == 2 and "no_recipe" in refused.stderr


def test_one_shot_attempts_are_blind_and_alike_and_the_gate_keeps_the_best(workspace, executor, tmp_path):
    def attempt(source):
        return [call("write_brain", source=source), call("submit", saw="Rules.", changed="All.", predicts="Wins.")]

    prying = [call("read_brain", name=name) for name in ("incumbent", "draft", "v002", "d1")] + [call("play")]
    author = Script(attempt(PERFECT), prying, attempt("def move(view):\n    return 2\n"))
    run(workspace, executor, write_brief(tmp_path, "guardrails: {one_shot: true}"), author, cycles=2)
    first, second = ((each.system, each.tools, each.message.text.split("A turn may")[0]) for each in author.heard[:2])
    assert first == second and [tool.name for tool in first[1]] == ["write_brain", "edit_brain", "read_brain", "submit"]
    assert not any("% 4" in text for text in author.results(2)) and "no tool `play`" in author.results(2)[-1]
    assert "return 1" in author.results(2)[0] and workspace.store.incumbent("line").number == 2
    assert not workspace.artifacts("line").measurements()
    assert workspace.store.version("line", 3).verdict.gain.high < 0


@pytest.mark.parametrize("name", shipped.BRIEF_NAMES)
def test_every_shipped_brief_plans_in_an_empty_folder(workspace, monkeypatch, name):
    monkeypatch.chdir(workspace.root)
    plan = make_plan(workspace, Request(Path(f"briefs/{name}.md"), "relay"))
    assert (plan.other_brief is not None) == (name == "adaptive")
    assert plan.brief.guardrails.one_shot == (name in ("one-shot", "recipe"))


def test_an_author_is_told_what_is_left_and_the_gate_keeps_its_share_of_the_time(workspace, executor, tmp_path):
    author = Script(GIVE_UP)
    run(workspace, executor, write_brief(tmp_path), author, minutes=1000, budget_usd=2)
    told = author.heard[0].message.text.splitlines()[-1]
    assert told in (f"Left for all cycles: $1.98 and {minutes} minutes." for minutes in (979, 980))


def test_a_line_with_no_legal_step_left_stops_and_a_rewritten_brief_ends_a_detour(workspace, executor, tmp_path):
    write_brief(tmp_path, name="big")
    keys = "plateau: {after: 1, then: big.md}\nguardrails: {max_step: 2, max_lines: %d}"
    run(workspace, executor, write_brief(tmp_path, keys % 4), Script(GIVE_UP, submitting(LONG)), cycles=2)
    assert "no legal step" in run(workspace, executor, write_brief(tmp_path, keys % 2), Script(), cycles=3)
    run(workspace, executor, write_brief(tmp_path, keys % 9), Script(GIVE_UP), cycles=3)
    assert [each.is_detour for each in workspace.store.versions("line")] == [False, False, True, False]


def test_an_edit_to_a_limit_is_noted_only_if_it_applies_and_never_delays_a_stop(workspace, executor, tmp_path):
    keys = "plateau: {after: 2, then: stop}\n"
    watcher = Notices(lambda: write_brief(tmp_path, f"{keys}budget_usd: 0.01\nmax_minutes: 30"))
    stopped = run(
        workspace, executor, write_brief(tmp_path, keys), Script(GIVE_UP, GIVE_UP), watcher, cycles=5, budget_usd=3
    )
    assert "plateau" in stopped and kinds(workspace) == [("new_limits", 2), ("plateau", 3)]
    assert "max_minutes" in watcher.heard[0] and "budget" not in watcher.heard[0]


def test_no_cycle_is_begun_that_its_author_would_have_no_time_for(workspace, executor, tmp_path):
    plan = make_plan(workspace, Request(write_brief(tmp_path), "scripted", minutes=100))
    run = open_line(workspace, plan, executor, Watcher())

    def review_after(minutes):
        return stages.review(State(plan, replace(run, deadline=run.deadline.postponed(-60 * minutes))))

    with pytest.raises(LimitReached, match="too nearly for a cycle"):
        review_after(80)
    assert review_after(70).has_cycles_left
