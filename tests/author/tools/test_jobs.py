"""Long calls in the background, and long calls that a stop has cut short."""

import pickle
import re
import threading
from decimal import Decimal
from types import SimpleNamespace

import pytest

from harness.matches.executor import Executor
from harness.run import forecast
from harness.run.journal import Journal
from harness.run.meter import Meter
from harness.workspace.audit import audit
from harness.workspace.recording import record_line, save_recording
from tests.author.tools.test_tools import DIAL, write
from tests.scripts import ALWAYS_TWO, PERFECT, Listener, Script, call, claim, run

SUBMIT = [call("submit", **claim())]
ENDLESS = call("experiment", code="import time\ntime.sleep(170)", background=True)
COLLECT = call("collect_job", job="j1")
PLAY = {"opponents": ["timid", "erratic", "expert"], "games": 64}


@pytest.fixture(autouse=True)
def no_wait_for_an_estimate(monkeypatch, request):
    if "estimate" not in request.node.name:
        monkeypatch.setattr("harness.author.tools.jobs.SECONDS_TO_ESTIMATE", 0)


@pytest.fixture
def played(monkeypatch):
    """The opponent of each match of `PLAY` that an executor has finished."""
    names, play = [], Executor.play

    def spy(self, matches, watch, done):
        def count(index, result):
            if done:
                done(index, result)
            if result.match.games == PLAY["games"] and result.match.player.name == "draft":
                names.append(result.match.opponent.name)
                if spy.stops_after == len(names):
                    raise KeyboardInterrupt

        return play(self, matches, watch, count)

    spy.stops_after, spy.names = None, names
    monkeypatch.setattr(Executor, "play", spy)
    return spy


def test_a_job_gives_an_estimate_and_then_the_same_result_for_the_draft_that_it_started_with(use, workspace):
    _, direct, started, refused, _, collected, again = use(
        write(PERFECT),
        call("play", **PLAY),
        call("play", **PLAY, background=True),
        call("play", brains=["nobody"], background="true"),
        write(ALWAYS_TWO),
        COLLECT,
        COLLECT,
    )
    assert re.fullmatch(r"Started. j1 \(`play`\) is running, with about \d+ s left.", started.text)
    assert refused.failed and "not available" in refused.text
    assert collected.text == direct.text.replace("[m2]", "[m3]") and "no such job" in again.text
    assert not list((workspace.state / "journals").rglob("*-*")) and not audit(workspace).problems


def test_a_jobs_draft_replaces_only_the_draft_that_it_started_with(use):
    tuning = call("tune", games=1500, background=True)
    *_, replaced, tuned, _, _, _, kept, read, aside = use(
        write(DIAL),
        tuning,
        COLLECT,
        call("read_brain"),
        write(DIAL),
        tuning,
        write(PERFECT),
        call("collect_job", job="j2"),
        call("read_brain"),
        call("play", brains=["d3", "d4"], games=2),
    )
    assert replaced.text.endswith("d2 is now the draft.") and tuned.text != DIAL
    assert "has changed since j2 started" in kept.text and "now the draft" not in kept.text
    assert read.text == PERFECT and not aside.failed


def test_jobs_are_listed_each_turn_and_can_be_cancelled_and_end_with_the_cycle(workspace, executor, brief):
    author = Script([ENDLESS] * 4, [call("cancel_job", job="j2"), write(PERFECT)], SUBMIT)
    assert run(workspace, executor, brief, author) is None
    assert "First collect or cancel one of j1, j2, j3" in author.results(1)[3]
    assert re.findall(r"(j\d) \(`experiment`\) is running", author.heard[2].message.reminder) == ["j1", "j3"]
    assert workspace.store.version("line", 2).accepted and not workspace.book.totals().uncertain_cpu_usd


def test_a_call_that_is_stopped_does_not_play_its_finished_matches_again(workspace, executor, brief, played):
    played.stops_after = 2
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, brief, Script([write(PERFECT), call("play", **PLAY)]))
    author = Script([call("play", **PLAY)], SUBMIT)
    run(workspace, executor, brief, author)
    assert sorted(played.names[:3]) == sorted(PLAY["opponents"]) and len(played.names) == 6
    assert author.results(0)[1].removeprefix("[m2]") == author.results(1)[0].removeprefix("[m3]")


def test_a_job_outlives_its_run_and_its_line_replays(workspace, executor, brief, played, tmp_path):
    class Interrupted(Script):
        def answer(self, conversation, max_output_tokens):
            if self.heard:
                assert user.has_ended.wait(120)
            return super().answer(conversation, max_output_tokens)

    user = WaitingUser()
    first = Interrupted([write(PERFECT), call("play", **PLAY, background=True)], KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, brief, first, user)
    author = Script([COLLECT], SUBMIT)
    run(workspace, executor, brief, author)
    assert author.results(1)[0].startswith("[m2] 64 games") and len(played.names) == 3
    assert any(each is not None for each in user.seconds_left)
    save_recording(record_line(workspace, "line"), tmp_path / "line.json")
    assert run(workspace, executor, brief, model=f"replay:{tmp_path / 'line.json'}") is None
    assert workspace.store.version("demo-line", 2).accepted


def test_a_job_that_was_held_up_for_money_is_finished_when_it_is_collected(workspace, executor, brief, monkeypatch):
    answers = iter([True])
    monkeypatch.setattr(Meter, "has_eaten_into_a_promise", lambda meter: next(answers, False))
    author = Script([call("play", **PLAY, background=True), COLLECT], SUBMIT)
    run(workspace, executor, brief, author, budget_usd=Decimal(5))
    assert author.results(1)[1].startswith("[m2] 64 games") and next(answers, None) is None


def test_a_journal_runs_no_code_and_gives_nothing_from_a_damaged_file(workspace, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (folder := workspace.state / "journals/line/v002/0-0").mkdir(parents=True)
    (folder / "trap").write_bytes(pickle.dumps(Trap()))
    (folder / "cut").write_bytes(pickle.dumps({"scores": [1.0] * 99})[:40])
    journal = Journal(workspace, SimpleNamespace(line="line", label="v002"), "0-0")
    assert journal.is_resumed and journal.read("trap", None) is journal.read("cut", None) is None
    assert not (tmp_path / "sprung").exists()


def test_a_forecast_moves_from_its_first_guess_to_the_real_pace(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: clock.now, now=0)
    monkeypatch.setattr(forecast, "time", clock)
    found = forecast.Forecast()
    found.announce(1000, 100)
    found.expect(50)  # a step within that plan
    found.skip(200)
    assert found.seconds_left() == 80
    clock.now = 400
    found.advance(400)
    assert 350 < found.seconds_left() < 400


class WaitingUser(Listener):
    def __init__(self):
        super().__init__()
        self.has_ended, self.seconds_left = threading.Event(), []

    def background(self, name, status):
        if status:
            self.seconds_left.append(status.seconds_left)
        else:
            self.has_ended.set()
