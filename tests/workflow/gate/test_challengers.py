"""Cycles that are spent on a brain meant to beat the incumbent."""

from harness.author.steering import steer
from harness.evaluation.league.field import field
from harness.evaluation.league.store import LeagueStore
from harness.workspace import notebook
from harness.workspace.audit import audit
from harness.workspace.gate_store import GateStore
from harness.workspace.recording import record_line, save_recording
from tests.duel.authors import DUEL, brain, outcomes, run_duel
from tests.scripts import CROWD, Script, call, claim, run, submitting, write_brief

KEYS = "challenger_cycles: true"


def test_challengers_join_the_pool_and_every_second_is_held_back(workspace, executor, tmp_path):
    secret = [
        call("note", hypothesis="Zebra stance wins."),
        call("experiment", code="ZEBRA = 1", module="zebra"),
        *submitting(brain(14, first="'zebra'")),
    ]
    prying = [
        call("read_brain", name="v005"),
        call("read_brain", name="d4"),
        call("play", opponents="v005"),
        call("search_notes", words="zebra"),
        call("experiment", code="import zebra"),
    ]
    cycles = [submitting(brain(5)), submitting(brain(7)), submitting(brain(12)), secret]
    author = Script(*cycles, submitting(brain(11)), prying, submitting(brain(20)))
    verdicts = run_duel(workspace, executor, author, KEYS, start=brain())
    assert outcomes(verdicts) == ["accepted", "joined", "accepted", "joined", "rejected", "accepted"]
    versions = workspace.store.versions("line")
    assert [each.number for each in versions if each.challenge] == [3, 5, 6]
    assert (
        "`target`" in author.heard[1].system and "v003 (written to beat an incumbent)" in author.heard[2].message.text
    )

    last = {each.name: each for each in GateStore(workspace.connection, "line").pool(versions[-1])}
    assert last["v005"].is_held_back and last["v005"].weight > 0.2 and "v005" in verdicts[-1].held_back
    told = " ".join([author.heard[5].system, author.heard[5].message.text, *author.results(6)[:4]])
    assert "zebra" not in told.lower() and "v005" not in told and "No module named" in author.results(6)[4]
    assert any("Zebra" in each.hypothesis for each in notebook.entries(workspace.store, "line"))

    assert {each.name for each in field(LeagueStore(workspace, DUEL))}.isdisjoint({"line/v003", "line/v005"})
    assert workspace.book.grouped("stage", "line", 3)["propose"].calls == 1 and not audit(workspace).problems
    save_recording(record_line(workspace, "line"), file := tmp_path / "run.json")
    run(workspace, executor, tmp_path / "line.md", model=f"replay:{file}", cycles=None)
    assert outcomes(each.verdict for each in workspace.store.versions("demo-line")[1:]) == outcomes(verdicts)


def test_a_plateau_calls_for_a_challenger_which_is_no_part_of_the_next_draft(workspace, executor):
    author = Script(submitting(brain(-1)), submitting(brain(1)), [call("read_brain")], submitting(brain(2)))
    verdicts = run_duel(workspace, executor, author, f"{KEYS}\nplateau: {{after: 1}}", start=brain())
    assert outcomes(verdicts) == ["rejected", "joined", "accepted"] and author.results(3) == [brain(-1)]


def test_where_roles_differ_a_challenger_plays_the_other(workspace, executor, tmp_path):
    last = "def move(view):\n    return view.pile if view.pile < 4 else 3 if view.pile > 6 else 1\n"
    author = Script([call("submit", **claim())], [call("play"), *submitting(last)], submitting(last))
    brief = write_brief(tmp_path, "rivals: erratic\nplateau: {after: 1}", arena=CROWD)
    run(workspace, executor, brief, author, cycles=3)
    challenger = workspace.store.version("line", 3)
    assert challenger.verdict.outcome == "joined" and challenger.role("leader") == "follower"
    assert "in the role `follower`" in author.heard[1].system and "v003" in author.heard[2].message.text
    assert "v003" in workspace.store.version("line", 4).verdict.against


def test_no_challenger_starts_from_a_sealed_brain(workspace, executor, tmp_path):
    keys = "rivals: erratic\nplateau: {after: 1}\nguardrails: {sealed: [erratic]}"
    run(
        workspace,
        executor,
        write_brief(tmp_path, keys, arena=CROWD),
        Script(*[[call("submit", **claim())]] * 3),
        cycles=3,
    )
    assert [each.challenge for each in workspace.store.versions("line")] == [None] * 4


def test_a_steer_answers_a_plateau_in_place_of_a_challenger(workspace, executor):
    keys = f"{KEYS}\nplateau: {{after: 1}}"
    run_duel(workspace, executor, [brain(-1)], keys, start=brain())
    steer(workspace, "line", "Try more skill.")
    assert outcomes(run_duel(workspace, executor, [brain(1), brain(2)], keys, start=brain()))[0] == "accepted"
