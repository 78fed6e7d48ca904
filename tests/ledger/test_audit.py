"""The audit, the export and the bill, on a real run whose database is then damaged."""

import csv
import io
import json
import shutil
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.workspace.audit import audit
from harness.workspace.folder import Workspace
from harness.workspace.recording import record_line, save_recording
from ledger import chain
from ledger.entries import Charge
from tests.faults.runs import author, entries, reported
from tests.models.talk import model_for
from tests.models.wire import AnthropicServer, Fail, Say
from tests.scripts import cli, run, write_brief

FORMULA = '=HYPERLINK("x");=1+1'


@pytest.fixture(scope="module")
def paid(tmp_path_factory, executor):
    """A recipe check, a refusal, a broken stream and one cycle, and then a replay of it."""
    folder = tmp_path_factory.mktemp("paid")
    faults = [Fail(529), Say("Lost.", breaks="resets")]
    server = AnthropicServer(lambda body: faults.pop(0) if faults else author(body))
    brief = write_brief(folder, "guardrails: {no_recipe: true}")
    with Workspace.open(folder) as workspace, pytest.MonkeyPatch.context() as patch:
        patch.setattr("harness.models.retries.MAX_BACK_OFF", 0)
        run(workspace, executor, brief, model_for(server))
        save_recording(record_line(workspace, "line"), folder / "recording.json")
        run(workspace, executor, brief, model=f"replay:{folder / 'recording.json'}")
    return folder, server


def unguarded(workspace):
    for (trigger,) in workspace.connection.execute(
        "SELECT name FROM sqlite_schema WHERE name LIKE 'ledger%_no_%'"
    ).fetchall():
        workspace.connection.execute(f"DROP TRIGGER {trigger}")
    workspace.connection.execute("PRAGMA foreign_keys = OFF")
    return workspace


def copy_of(paid):
    with Workspace.open(paid[0]) as workspace:
        return unguarded(workspace.copy_in_memory())


def ids(workspace, condition="1"):
    return [
        entry
        for (entry,) in workspace.connection.execute(f"SELECT id FROM ledger_entries WHERE {condition} ORDER BY id")
    ]


def found(workspace):
    return {(problem.entry, problem.kind) for problem in audit(workspace).problems}


def rehash(workspace):
    """As a bug in the harness would leave it: wrong, with a sound chain."""
    previous = chain.NO_HASH
    for row in [*chain.rows(workspace.connection)]:
        previous = chain.row_hash(previous, row)
        workspace.connection.execute("UPDATE ledger_entries SET hash = ? WHERE id = ?", (previous, row["id"]))
    workspace.connection.execute("UPDATE ledger_head SET hash = ?", (previous,))


def test_a_sound_ledger_passes_and_its_open_reservation_is_listed(paid):
    result = reported(paid[0], "ledger", "audit")
    assert result["passed"] and (result["matched_turns"], result["replayed_turns"], result["side_calls"]) == (3, 3, 1)
    assert [(each["entry"], each["purpose"][:12]) for each in result["open_reservations"]] == [(3, "recipe check")]


def test_the_command_exits_1_and_names_the_entry(paid, tmp_path):
    shutil.copytree(paid[0] / ".harness", tmp_path / ".harness")
    with Workspace.open(tmp_path) as workspace:
        unguarded(workspace).connection.execute("UPDATE ledger_entries SET prices = '{' WHERE id = 5")
    ended = cli(tmp_path, "ledger", "audit")
    assert ended.returncode == 1 and "Entry 5 does not match its hash" in ended.stdout
    assert entries(tmp_path)[4]["prices"] == "{"


@given(data=st.data(), value=st.sampled_from([7, 1.5, "x", "[]", b"\xff"]))
def test_an_edit_to_any_column_of_any_entry_is_named(paid, data, value):
    workspace = copy_of(paid)
    entry = data.draw(st.sampled_from(ids(workspace, "id != 7")))
    column = data.draw(st.sampled_from([name for name in chain.columns(workspace.connection) if name != "id"]))
    change = f"UPDATE OR IGNORE ledger_entries SET {column} = ?1 WHERE id = ?2 AND {column} IS NOT ?1"
    if workspace.connection.execute(change, (value, entry)).rowcount:
        assert (entry, "edited") in found(workspace)


def test_any_entry_that_is_removed_is_named_even_the_last(paid):
    for entry in ids(copy_of(paid)):
        workspace = copy_of(paid)
        workspace.connection.execute("DELETE FROM ledger_entries WHERE id = ?", (entry,))
        assert (entry, "missing") in found(workspace)
    workspace.book.charge_cpu(Charge("line", 2, "gate", "games"), 1)
    assert found(workspace) == {(entry, "missing")}


@pytest.mark.parametrize("kind", ["cpu", "call", "reservation"])
def test_a_copied_entry_is_named(paid, kind):
    workspace = copy_of(paid)
    copied = ", ".join(name for name in chain.columns(workspace.connection) if name not in ("id", "settles"))
    copy = f"INSERT INTO ledger_entries ({copied}) SELECT {copied} FROM ledger_entries WHERE kind = ? LIMIT 1"
    assert (workspace.connection.execute(copy, (kind,)).lastrowid, "doubled") in found(workspace)


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ("picodollars = picodollars + 1", "mispriced"),
        ("saved_picodollars = 0", "mispriced"),
        ("raw_usage = json_set(raw_usage, '$.output_tokens', 1)", "mispriced"),
        ("cache_read = 0", "mispriced"),
        ("turn = 0", "doubled"),
        ("turn = 9", "unmatched"),
        ("line = 'demo-line'", "unmatched"),
    ],
)
def test_a_wrong_entry_is_found_even_with_a_sound_chain(paid, change, kind):
    workspace = copy_of(paid)
    entry = ids(workspace, "kind = 'call'")[-1]
    rehash(workspace)
    assert not found(workspace)
    workspace.connection.execute(f"UPDATE ledger_entries SET {change} WHERE id = {entry}")
    rehash(workspace)
    assert (entry, kind) in found(workspace)


@pytest.mark.parametrize(
    ("change", "call", "kind"),
    [
        ("DELETE FROM steps WHERE line = 'line' AND number = 2", 3, "unmatched"),
        ("UPDATE steps SET record = replace(record, 'is turn 1', 'was turn 1')", 2, "unmatched"),
        ("UPDATE steps SET record = '{' WHERE number = 0", 1, "unmatched"),
        ("INSERT INTO steps SELECT line, version, 3, record FROM steps WHERE number = 2", None, "missing"),
        ("UPDATE ledger_responses SET response = replace(response, 'verdict', 'x')", 0, "edited"),
        ("DELETE FROM ledger_responses WHERE response LIKE '%verdict%'", 0, "missing"),
    ],
)
def test_transcripts_and_entries_are_matched_both_ways(paid, change, call, kind):
    workspace = copy_of(paid)
    workspace.connection.execute(change)
    assert found(workspace) == {(None if call is None else ids(workspace, "kind = 'call'")[call], kind)}


def test_a_run_is_repriced_as_if_on_another_model(paid):
    folder, server = paid
    answered = server.charges[1:]
    tokens = {name: sum(charge[name] for charge in answered) for name in answered[0]}
    opus = (4 * tokens["input"] + 0.2 * tokens["read"] + 5 * tokens["write"] + 20 * tokens["output"]) / 1e6
    repriced = reported(folder, "ledger", "audit", "--as", "anthropic:claude-opus-5-6")["repriced"]
    assert repriced["tokens_usd"] == pytest.approx(opus) and repriced["paid_usd"] < opus
    unknown = cli(folder, "ledger", "audit", "--as", "anthropic:nobody")
    assert unknown.returncode == 2 and "No price is listed" in unknown.stderr


def test_both_exports_add_up_to_the_bill_exactly(paid):
    folder, server = paid
    rows, objects = [*csv.DictReader(io.StringIO(cli(folder, "ledger", "export").stdout))], entries(folder)
    total = copy_of(paid).book.totals().total_usd
    assert sum(Decimal(row["usd"]) for row in rows) == sum(Decimal(each["usd"]) for each in objects) == total
    last = [each for each in objects if each["kind"] == "call"][-1]
    assert last["raw_usage"]["output_tokens"] == server.charges[-1]["output"]


def test_no_exported_cell_is_a_formula(workspace):
    words = [FORMULA, "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1"]
    for purpose in words:
        workspace.book.charge_cpu(Charge("line", 2, "gate", purpose), 1)
    for name in ("bill.csv", "bill.jsonl"):
        cli(workspace.root, "ledger", "export", "--out", name)
    with (workspace.root / "bill.csv").open(newline="") as file:
        assert [row["purpose"] for row in csv.DictReader(file)] == [f"'{each}" for each in words]
    assert [json.loads(line)["purpose"] for line in (workspace.root / "bill.jsonl").read_text().splitlines()] == words


def test_the_bill_shows_the_cache_what_is_uncertain_and_what_a_replay_cost(paid):
    shown = cli(paid[0], "ledger", "show").stdout
    for words in ("% of input tokens were cache reads", "Re-reading context cost ~$", "has not come", "recorded run"):
        assert words in shown
