from decimal import Decimal

import pytest

from harness.errors import BadInput
from harness.evaluation.league.field import field
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.league.table import table
from harness.history import history
from harness.models.conversation import ToolCall, Turn
from harness.models.model import ContextFull
from harness.models.naming import open_model
from harness.run.progress import Watcher
from harness.settings import Settings
from harness.workspace import notebook
from harness.workspace.lineage_cost import Lineages
from tests.models.wire import SERVERS, Say, Use
from tests.scripts import ALWAYS_TWO, CROWD, PERFECT, STICKS, Script, call, claim, run, submitting, write_brief


def test_a_better_brain_reaches_the_league_with_its_file_notebook_and_bill(workspace, executor, brief):
    author = Script(
        [call("write_brain", source=PERFECT), call("play", games=16)],
        [call("note", hypothesis="Multiples of four matter."), call("submit", **claim("Counts the pile."))],
    )
    assert run(workspace, executor, brief, author) is None
    first, second = history(workspace, "line")
    assert second.version.accepted and second.version.verdict.gain.low > 0
    assert second.yardsticks["grabber"].mean > first.yardsticks["grabber"].mean
    assert (workspace.root / "brains/generated/line/v002.py").read_text() == PERFECT
    assert "Multiples of four matter." in (workspace.root / "notebooks_llm/line.md").read_text()
    assert "opponent | d1" in author.results(1)[1] and "turns | " in author.results(1)[1]
    row = next(row for row in table(LeagueStore(workspace, STICKS)).rows if row.name == "line/v002")
    assert row.record.played == 24 and row.record.won > row.record.lost
    whole, overhead = workspace.book.totals(), workspace.book.totals(overhead=True)
    assert whole.calls == 2 and overhead.cpu_usd > 0
    assert row.lineage.total_usd + overhead.total_usd == whole.total_usd


def test_a_rejected_version_is_kept_and_its_author_is_told_why(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, "guardrails: {max_lines: 2}")
    long = "def move(view):\n    a = 1; b = 1\n    return a + b\n"
    author = Script(submitting(long), submitting(PERFECT))
    run(workspace, executor, brief, author, cycles=2)
    _, rejected, accepted = history(workspace, "line")
    assert rejected.version.verdict.reason == "It breaks `max_lines`: 4 lines, against a limit of 2."
    assert rejected.version.verdict.games == 0
    assert workspace.brain_file(rejected.version).read_text() == long
    assert rejected.version.verdict.reason in author.heard[1].message.text
    assert (accepted.version.cycle, accepted.version.parent, accepted.version.baseline) == (2, 2, 1)
    assert accepted.lineage.calls == 2


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def move(view:\n", "It is not a brain: line 1"),
        ("import requests\ndef move(view):\n    return 1\n", "does not grant: requests"),
        ("def move(view):\n    return 1 // 0\n", "ZeroDivisionError"),
        ("def move(view):\n    return 4\n", "take 1, 2 or 3"),
        (ALWAYS_TWO, "No worthwhile gain"),
    ],
)
def test_the_gate_rejects(workspace, executor, tmp_path, source, reason):
    (tmp_path / "mine.py").write_text(PERFECT)
    run(workspace, executor, write_brief(tmp_path, "start_from: mine.py"), Script(submitting(source)))
    verdict = workspace.store.version("line", 2).verdict
    assert verdict.outcome == "rejected" and reason in verdict.reason
    assert workspace.store.incumbent("line").number == 1


def test_misused_tools_change_nothing_and_say_why(workspace, executor, brief):
    author = Script(
        [
            call("edit_brain", old="return 7", new="return 2"),
            call("fly"),
            call("play", games=10_000),
            call("play", opponents=["grabber"]),
            call("read_brain", name="expert"),
            call("read_brain", name="erratic"),
            call("edit_brain", old="return 1", new="return 2"),
            call("read_brain"),
        ],
        [call("submit", **claim("Done.")), call("write_brain", source=PERFECT)],
    )
    run(workspace, executor, brief, author)
    expected = ["occurs 0 times", "no tool `fly`", "games:", "not available", "sealed", "rng", "saved", "return 2"]
    assert [words in text for words, text in zip(expected, author.results(1), strict=True)] == [True] * 8
    assert "return 2" in workspace.store.player(workspace.store.version("line", 2)).brain.source


def test_the_calls_of_a_cut_turn_are_not_run(workspace, executor, brief):
    cut = Turn(calls=[ToolCall(id="a", name="submit", arguments={"summary": "x"})], ending="cut")
    author = Script(cut, submitting(PERFECT))
    run(workspace, executor, brief, author)
    assert "cut off" in author.heard[1].message.reminder
    assert workspace.store.incumbent("line").number == 2


def test_an_author_that_writes_nothing_in_two_cycles_is_stopped(workspace, executor, brief):
    author = Script(*[[call("read_brain")]] * 50)
    stopped = run(workspace, executor, brief, author, cycles=10)
    assert "wrote no brain in 2 cycles" in stopped and "--model" in stopped
    assert len(author.heard) == 10
    assert workspace.store.version("line", 2).verdict.reason == "The cycle ended with no brain written."


def test_an_author_hears_what_is_left_at_the_start_and_then_only_when_that_halves(workspace, executor, brief):
    notes = [[call("note", hypothesis=f"{number}. " + "Many words. " * 150)] for number in range(12)]
    author = Script(*notes, submitting(PERFECT))
    run(workspace, executor, brief, author, budget_usd=Decimal(5))
    first, *later = (each.message for each in author.heard)
    assert "about 64,000 tokens" in first.text and "# MORE" in first.text and "$4.98" in first.text
    assert not any(message.text or message.reminder for message in later)
    poorer = Script(*notes, *notes, submitting(PERFECT))
    run(workspace, executor, brief, poorer, line="poorer", budget_usd=Decimal("0.3"))
    reminded = [each.message for each in poorer.heard[1:] if each.message.reminder]
    assert len(reminded) > 0 and len(poorer.heard) - len(reminded) > 3
    assert all(not each.text and each.results[-1].text.endswith(each.reminder) for each in reminded)


def test_a_draft_left_broken_gives_way_to_the_last_that_could_play(workspace, executor, tmp_path):
    author = Script([call("write_brain", source=PERFECT)], [call("edit_brain", old="max(", new="(", check=False)])
    run(workspace, executor, write_brief(tmp_path, "max_turns: 2"), author)
    assert workspace.store.player(workspace.store.incumbent("line")).brain.source == PERFECT


@pytest.mark.parametrize("second_turn", [ContextFull("full"), [call("read_brain")]])
def test_a_draft_left_unsubmitted_is_still_judged(workspace, executor, tmp_path, second_turn):
    author = Script([call("write_brain", source=PERFECT)], second_turn)
    run(workspace, executor, write_brief(tmp_path, "max_turns: 2"), author)
    assert workspace.store.incumbent("line").proposed == "left"


def test_no_author_hears_of_a_yardstick_or_reads_sealed_code(workspace, executor, brief):
    probes = [call("read_brain", name="nobody"), call("play", opponents="nobody"), call("search_notes", words="a")]
    author = Script(submitting(PERFECT), probes, submitting(ALWAYS_TWO))
    run(workspace, executor, brief, author, cycles=2)
    everything = "".join(conversation.model_dump_json() for conversation in author.heard)
    assert "expert" in everything
    assert not any(secret in everything for secret in ("grabber", "WINNING_PERIOD", "multiple of four"))


class Interrupter(Watcher):
    def __init__(self, stage):
        self.stage = stage

    def status(self, status):
        if status.stage == self.stage and status.games and status.activity not in ("", "note"):
            raise KeyboardInterrupt


@pytest.mark.parametrize("stage", ["measure", "propose", "gate", "league"])
def test_an_interrupted_run_resumes_and_repeats_nothing(workspace, executor, brief, stage):
    author = Script([call("note", hypothesis="Once."), *submitting(PERFECT)])
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, brief, author, Interrupter(stage))
    run(workspace, executor, brief, author)
    assert [version.finished and version.accepted for version in workspace.store.versions("line")] == [True, True]
    assert workspace.book.totals().calls == 1
    assert len(notebook.search(notebook.entries(workspace.store, "line"), "ONCE")) == 1


def test_a_run_stays_within_its_budget_and_a_higher_one_carries_on(workspace, executor, brief):
    author = Script(*[[call("note", hypothesis=f"{number}. " + "Many words. " * 150)] for number in range(30)])
    assert "Raise --budget" in run(workspace, executor, brief, author, budget_usd=Decimal("0.15"))
    assert Decimal("0.08") < workspace.book.totals().total_usd <= Decimal("0.15")
    assert "nearly spent" in author.heard[-1].message.reminder
    richer = Script(submitting(PERFECT))
    run(workspace, executor, brief, richer, budget_usd=Decimal(1))
    assert len(richer.heard[0].history) == len(author.heard)
    assert workspace.store.incumbent("line").number == 2


def test_a_run_stops_when_its_minutes_are_up_whatever_its_workers_did_before(workspace, executor, tmp_path):
    executor = executor.shared()
    executor.queued_seconds = 3600
    assert "minutes are up" in run(workspace, executor, write_brief(tmp_path, "max_minutes: 0.000001"), Script())


def test_a_line_that_starts_from_another_carries_its_cost(workspace, executor, brief, tmp_path):
    run(workspace, executor, brief, Script(submitting(PERFECT)))
    run(workspace, executor, write_brief(tmp_path, "start_from: line", name="heir"), Script(submitting(ALWAYS_TWO)))
    trial = workspace.book.totals("heir", through_version=1, overhead=False)
    cost = Lineages(workspace).cost
    assert cost("heir/v001") == cost("line/v002") + trial and trial.calls == 0
    assert cost("heir/v002").calls == 2 == workspace.book.totals().calls


def test_a_line_keeps_the_rival_that_it_first_met(workspace, executor, tmp_path):
    brief, rival = write_brief(tmp_path, "rivals: [rival.py]"), tmp_path / "rival.py"
    rival.write_text(ALWAYS_TWO)
    run(workspace, executor, brief, Script(submitting(PERFECT)))
    rival.write_text("def move(view):\n    return 1\n")
    author = Script([call("read_brain", name="rival.py")], submitting(PERFECT))
    run(workspace, executor, brief, author, cycles=2)
    assert author.results(1) == [ALWAYS_TWO]


def test_a_second_run_on_a_line_is_refused(workspace, executor, brief):
    with workspace.lock_line("line"), pytest.raises(BadInput, match=r"being run by process \d+"):
        run(workspace, executor, brief, Script())


def test_a_line_can_take_one_role_among_three_seats(workspace, executor, tmp_path):
    greedy = "def move(view):\n    return min(view.pile, 3) if view.pile < 4 else 1\n"
    run(workspace, executor, write_brief(tmp_path, "role: follower", arena=CROWD), Script(submitting(greedy)))
    version = workspace.store.version("line", 2)
    assert list(version.verdict.against) == ["timid"]
    assert {row.name: row.role for row in field(LeagueStore(workspace, CROWD))}["timid"] == "leader"


@pytest.mark.parametrize("api", SERVERS)
def test_each_api_completes_a_cycle_and_the_bill_equals_the_providers(workspace, executor, brief, api):
    server = SERVERS[api](
        [
            Say("Thinking aloud.", thought="Hidden."),
            Say("", (Use("write_brain", '{"source": "def mo'), Use("write_brain", {"source": PERFECT}))),
            Say("", (Use("submit", claim("Counts.")),)),
        ]
    )
    run(workspace, executor, brief, open_model(server.model, Settings(), server.url, server.price, server.client()))
    assert workspace.store.incumbent("line").number == 2
    assert not server.complaints
    assert workspace.book.totals().tokens_usd == server.bill_usd > 0
