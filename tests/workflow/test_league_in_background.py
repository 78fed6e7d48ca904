"""League and yardstick games are played while the author writes, and change nothing else."""

import time
from decimal import Decimal

import pytest

from harness.evaluation.league.store import LeagueStore
from harness.history import history
from harness.matches import worker_pool
from harness.matches.worker_pool import Priority, WorkerPool
from harness.run.background import Background
from harness.run.context import Run
from harness.run.limits import OutOfMoney
from harness.run.progress import Watcher
from harness.workflow import league_games
from harness.workspace.audit import audit
from harness.workspace.records import Line, LineLimits
from tests.scripts import PERFECT, STICKS, Listener, Script, call, claim, run, submitting

GIVE_UP = [call("submit", **claim())]


class SlowWriter(Script):
    """Takes its second cycle's turn only once a condition holds."""

    def __init__(self, is_ready, *turns):
        super().__init__(*turns)
        self.is_ready = is_ready

    def answer(self, conversation, max_output_tokens):
        given_up_at = time.monotonic() + 120
        while conversation.version == 3 and not self.is_ready():
            assert time.monotonic() < given_up_at
            time.sleep(0.02)
        return super().answer(conversation, max_output_tokens)


def assert_all_played_and_billed(workspace):
    assert not any(each.owed for each in workspace.store.versions("line"))
    assert [each.finished for each in LeagueStore(workspace, workspace.store.line("line").arena).rounds()] == [True]
    assert all(each.yardsticks for each in history(workspace, "line") if each.version.accepted)
    assert workspace.book.grouped("stage", "line", 2)["league"].overhead_usd > 0
    assert not workspace.book.totals().uncertain_cpu_usd and not audit(workspace).problems


def test_a_version_whose_games_end_late_does_not_become_the_newest(workspace, executor, brief):
    run(workspace, executor, brief, Script(submitting(PERFECT)))
    workspace.store.save(workspace.store.version("line", 1), owed=())
    assert [each.number for each in workspace.store.accepted_versions()] == [2, 1]


def test_they_are_played_during_the_next_turn_and_only_the_user_hears_the_score(workspace, executor, brief):
    class User(Listener):
        scores, has_ended = set(), False

        def background(self, name, status):
            self.has_ended = status is None
            self.scores |= {status.score} if status else set()

    user = User()
    author = SlowWriter(lambda: user.has_ended, submitting(PERFECT), [call("search_notes", words="v002")], GIVE_UP)
    assert run(workspace, executor, brief, author, user, cycles=2) is None
    assert_all_played_and_billed(workspace)
    assert any("against the yardstick grabber" in each for each in user.scores)
    assert not any("grabber" in each.model_dump_json() for each in author.heard)


def test_the_gate_waits_for_a_round_that_a_quick_author_left_no_time_for(workspace, executor, brief, monkeypatch):
    monkeypatch.setattr(worker_pool, "GIVE_WAY_SECONDS", 1e6)

    class User(Listener):
        def verdict(self, version):
            self.owed = workspace.store.version("line", 2).owed

    user = User()
    assert run(workspace, executor, brief, Script(submitting(PERFECT), GIVE_UP), user, cycles=2) is None
    assert "round" not in user.owed
    assert_all_played_and_billed(workspace)


def test_ctrl_c_stops_them_with_a_settled_bill_and_the_next_run_plays_the_rest(workspace, executor, brief, monkeypatch):
    monkeypatch.setattr(worker_pool, "GIVE_WAY_SECONDS", 1e6)
    has_reserved = lambda: workspace.book.totals().uncertain_cpu_usd > 0  # noqa: E731
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, brief, SlowWriter(has_reserved, submitting(PERFECT), KeyboardInterrupt()), cycles=2)
    assert workspace.store.version("line", 2).owed == ("round", "yardsticks") and not has_reserved()
    assert run(workspace, executor, brief, Script(GIVE_UP), cycles=2) is None
    assert_all_played_and_billed(workspace)


def test_a_run_that_stops_early_still_plays_them(workspace, executor, tmp_path, brief):
    brief.write_text(brief.read_text().replace("\n\n", "\nplateau: {after: 1, gain: 9, then: stop}\n", 1))
    assert "plateau" in run(workspace, executor, brief, Script(submitting(PERFECT)), cycles=3)
    assert_all_played_and_billed(workspace)


def test_what_fails_in_the_background_is_played_again_in_the_open(workspace, executor, brief, monkeypatch):
    failures, play_debut = [OSError("No room.")], league_games.play_debut

    def fail_once(*arguments):
        if failures:
            raise failures.pop()
        play_debut(*arguments)

    monkeypatch.setattr(league_games, "play_debut", fail_once)
    assert run(workspace, executor, brief, Script(submitting(PERFECT), GIVE_UP), cycles=2) is None
    assert_all_played_and_billed(workspace)


@pytest.mark.parametrize(("promised", "is_stopped"), [("0.5", False), ("0.99", True)])
def test_background_work_leaves_the_money_for_an_outside_authors_turn(workspace, executor, promised, is_stopped):
    line, limits = (
        Line(name="line", arena=STICKS, role="player", seed=1),
        LineLimits(budget_usd=1, cycles=1, max_minutes=9),
    )
    started = Run.start(workspace, line, limits, executor, Watcher())
    started.meter.promise.usd = Decimal(promised)
    work = Background(started, "league", Priority.LEAGUE, lambda own: own.deadline.check())
    work.wait(started)
    assert isinstance(work.error, OutOfMoney) == is_stopped


def test_urgent_games_get_a_spare_referee_at_once_and_then_every_one_that_comes_free(monkeypatch):
    monkeypatch.setattr(worker_pool, "GIVE_WAY_SECONDS", 1e6)
    pool = WorkerPool(2, object, has_spare=True)
    held = pool.acquire("league", 2, priority=Priority.LEAGUE)
    assert len(held) == 2 and len(pool.acquire("gate", 2)) == 1 and not pool.acquire("gate", 1)
    for worker in held:
        pool.release(worker)
    assert not pool.acquire("league", 1, 0.01, priority=Priority.LEAGUE) and len(pool.acquire("gate", 2)) == 1
