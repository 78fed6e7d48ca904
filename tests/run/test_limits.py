"""What bounds a run, and what it keeps when it is cut short."""

import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from types import SimpleNamespace

import pytest

from harness.matches.executor import Executor
from harness.run.progress import Watcher
from harness.workspace.audit import audit
from harness.workspace.folder import Workspace
from harness.workspace.store import Store
from tests.faults.runs import author
from tests.models.talk import model_for
from tests.models.wire import AnthropicServer, ChatServer, Fail
from tests.scripts import ALWAYS_TWO, PERFECT, Script, call, claim, run, submitting, write_brief


@pytest.mark.parametrize(
    "circle",
    [
        [[call("read_brain")]],
        [[call("play", games=4), call("note", hypothesis="Hmm.")]],
        [[call("write_brain", source=ALWAYS_TWO)], [call("write_brain", source=PERFECT)]],
    ],
)
def test_an_author_that_repeats_calls_that_work_is_warned_and_then_stopped(workspace, executor, brief, circle):
    script = Script(*circle * 40)
    run(workspace, executor, brief, script)
    assert ["nothing new" in each.message.reminder for each in script.heard] == [False] * (len(circle) + 2) + [True] * 2
    assert workspace.store.version("line", 2).proposed == "left"


def test_playing_again_after_each_edit_is_not_a_circle(workspace, executor, brief):
    edits = [
        [[call("write_brain", source=f"{PERFECT}# {n}\n")], [call("play")], [call("read_brain")]] for n in range(3)
    ]
    run(workspace, executor, brief, Script(*(turn for edit in edits for turn in edit), submitting(PERFECT)))
    assert workspace.store.version("line", 2).proposed == "submitted"


def test_a_back_off_ends_when_the_minutes_are_up(workspace, executor, tmp_path, monkeypatch):
    server, slept = ChatServer(lambda body: Fail(429, retry_after="300")), []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(slept), sleep=slept.append)
    monkeypatch.setattr("harness.run.deadline.time", clock)
    assert "minutes are up" in run(workspace, executor, write_brief(tmp_path, "max_minutes: 9"), model_for(server))
    assert len(server.requests) == 2 and slept[0] == 300 and sum(slept) <= 9 * 60


def test_an_answer_that_reached_only_the_journal_is_used(workspace, executor, brief):
    def crash(*arguments):
        raise KeyboardInterrupt

    server = AnthropicServer(author)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "save_step", crash)
        run(workspace, executor, brief, model_for(server))
    found = audit(workspace)
    assert len(found.awaiting) == 1 and not found.problems
    run(workspace, executor, brief, model_for(server))
    assert len(server.charges) == audit(workspace).matched_turns == 3


def test_a_batch_that_is_stopped_is_billed_for_what_it_had_not_reported(workspace, tmp_path):
    reports = []

    class Stopper(Watcher):
        def status(self, status):
            if executor.cpu_seconds and not reports:
                reports.append(executor.cpu_seconds)
                time.sleep(0.5)  # the games go on, unheard
                raise KeyboardInterrupt

    (tmp_path / "slow.py").write_text("def move(view):\n    sum(range(10**7))\n    return 1\n")
    with Executor(workers=1) as executor, pytest.raises(KeyboardInterrupt):
        run(workspace, executor, write_brief(tmp_path, "start_from: slow.py"), Script(), Stopper())
    totals = workspace.book.totals()
    assert totals.cpu_seconds == pytest.approx(executor.cpu_seconds, abs=1e-5) and totals.cpu_seconds > reports[0]
    assert not totals.estimated


def test_games_stop_at_the_budget(tmp_path, executor, brief):
    (tmp_path / "harness.toml").write_text("cpu_usd_per_hour = 1000")
    with Workspace.open(tmp_path) as workspace:
        assert "Raise --budget" in run(workspace, executor, brief, Script())
        assert workspace.book.totals().total_usd == 0


def test_a_long_tool_call_cannot_spend_the_money_that_is_kept_for_the_gate(tmp_path, executor, brief, monkeypatch):
    monkeypatch.setattr("harness.run.meter.SECONDS_AN_ENTRY", 0.2)
    monkeypatch.setattr("harness.run.meter.UNREPORTED_SECONDS", 1)
    monkeypatch.setattr("harness.run.meter.UNREPORTED_SECONDS_PER_WORKER", 0)
    (tmp_path / "harness.toml").write_text("cpu_usd_per_hour = 360")
    script = Script(
        [call("write_brain", source=PERFECT), call("experiment", code="while True: pass")], [call("submit", **claim())]
    )
    with Workspace.open(tmp_path) as workspace:
        run(workspace, executor, brief, script, budget_usd=Decimal("0.7"))
        assert "money that is left is needed" in script.results(1)[1]
        assert workspace.store.version("line", 2).accepted and workspace.book.spent_usd("line") <= Decimal("0.7")


def test_a_long_tool_call_cannot_use_the_time_that_is_kept_for_the_gate(workspace, executor, brief, monkeypatch):
    class Clock(Watcher):
        skipped = 0

        def status(self, status):
            self.skipped = 110 * 60 if status.activity == "experiment" else self.skipped

    clock = Clock()
    monkeypatch.setattr(
        "harness.run.deadline.time", SimpleNamespace(monotonic=lambda: time.monotonic() + clock.skipped)
    )
    script = Script([call("experiment", code="while True: pass")], [call("write_brain", source=PERFECT)])
    assert run(workspace, executor, brief, script, clock) is None
    assert (
        "time that is left is needed" in script.results(1)[0] and "time is nearly" in script.heard[1].message.reminder
    )
    assert workspace.store.incumbent("line").proposed == "left"


def test_many_commands_can_create_a_workspace_at_once(tmp_path):
    def create(number):
        with Workspace.open(tmp_path / str(number // 4)) as workspace:
            return workspace.store.lines()

    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(create, range(40))] == [{}] * 40
