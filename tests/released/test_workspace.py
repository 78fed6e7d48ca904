"""A workspace and a recording that commit 20f850f wrote still work.

`write.py` made the files in `20f850f/`, by running that commit's own commands in a folder named /tmp/workspace. The
authors were scripts, behind the fake providers and the relay. Never edit these files or write them again: when a test
here fails, a user's workspace would too. A later release adds a folder of its own.

| Line | Is |
| --- | --- |
| `api` | Two cycles on Anthropic's API, with a recipe check, a refused call, a refused read, a metric and two steers |
| `demo-api` | A replay of `recording.json`, which was saved from `api` |
| `heir` | A cycle on OpenAI's API, started from `api/v002` |
| `relayed` | A cycle through the relay |
| `study1-*` | A study's two arms |
| `tabular-guard` | A learner in the pass rush. The others play a game file inside the workspace |
| `interrupted` | Cut short in mid-cycle, with signed thinking, a call in flight, and a paid answer not yet used |

`reports.json` is what that commit reported about the workspace, and `provider.json` is what the interrupted line's
provider had seen.
"""

import json
import re
import shutil

import pytest

from harness.workspace.folder import Workspace
from tests.models.loopback import listening
from tests.models.wire import AnthropicServer, Say, Use
from tests.released.data import CHECKPOINTS, DATABASE, RELEASE, REPORTS, query, row_counts
from tests.released.reports import COMMANDS, histories, reported
from tests.scripts import claim, cli

# The keys whose text is data. Any other text is the harness's wording, which may change.
NAMING_KEYS = {"name", "brain", "role", "line", "label", "version", "kind", "head", "best", "incumbent", "hypothesis"}
COMMANDS_THAT_PLAY = ("league yardsticks --arena sticks/game.py", "compare study1")


def figures(report, path=()):
    """Every number, flag and name in a report, and the length of every list, by its path."""
    if isinstance(report, dict):
        parts, found = report.items(), {}
    elif isinstance(report, list):
        parts, found = enumerate(report), {(*path, "length"): len(report)}
    elif report is None or (isinstance(report, str) and path[-1] not in NAMING_KEYS):
        return {}
    else:
        return {path: report}
    for key, part in parts:
        found |= figures(part, (*path, key))
    return found


def with_recorded_costs(report):
    """A released report, with the one figure that has changed on purpose.

    That release gave a replayed version the cost of replaying it. It now has the cost of the version that was recorded.
    """
    recorded = {f"demo-{each['name']}": each["lineage_usd"] for each in REPORTS["history"]["api"][1:]}
    if isinstance(report, list):
        return [with_recorded_costs(each) for each in report]
    if not isinstance(report, dict):
        return report
    changed = {key: with_recorded_costs(value) for key, value in report.items()}
    if (usd := recorded.get(str(report.get("name")))) and "lineage_usd" in report:
        changed["lineage_usd"] = usd
    elif usd and "lineage" in report:
        changed["lineage"] = {"total_usd": usd}
    return changed


def assert_same_figures(today, released):
    """Today's report may have more keys, and other words."""
    found, expected = figures(today), figures(with_recorded_costs(released))
    assert expected and {path: found.get(path) for path in expected} == pytest.approx(expected)


def test_the_released_workspace_has_rows_in_every_table_and_every_kind_of_entry(folder):
    for database, tables in ((DATABASE, 24), (CHECKPOINTS, 2)):
        counts = row_counts(folder / database)
        assert len(counts) == tables and [table for table, rows in counts.items() if not rows] == []
    kinds = {kind for (kind,) in query(folder / DATABASE, "SELECT kind FROM ledger_entries")}
    assert kinds == {"reservation", "call", "refusal", "cpu_reservation", "cpu"}


def test_opening_it_loses_no_row(folder):
    before = row_counts(folder / DATABASE)
    with Workspace.open(folder):
        after = row_counts(folder / DATABASE)
    assert {table: after.get(table) for table in before} == before
    assert query(folder / DATABASE, "PRAGMA foreign_key_check") == []


@pytest.mark.parametrize(
    "command", [pytest.param(each, marks=pytest.mark.slow) if each in COMMANDS_THAT_PLAY else each for each in COMMANDS]
)
def test_a_command_reports_the_released_figures(folder, command):
    assert_same_figures(reported(folder, command), REPORTS[command])


def test_each_line_has_its_released_history(folder):
    assert_same_figures(histories(folder, REPORTS["history"]), REPORTS["history"])


def test_the_report_has_a_page_for_every_version(folder):
    done = cli(folder, "report", "--no-games", "--out", "site")
    assert done.returncode == 0, done.stderr
    pages = [page.name for page in (folder / "site").rglob("*.html")]
    versions = [each["name"].replace("/", ".") for line in REPORTS["history"].values() for each in line]
    assert [name for name in versions if f"version-{name}.html" not in pages] == []


@pytest.mark.slow
def test_the_stored_matches_play_again_to_the_same_scores(folder):
    done = cli(folder, "league", "verify", "--arena", "sticks/game.py", "--workers", 1)
    assert done.returncode == 0 and re.search(r"\b([1-9]\d*) of \1\b", done.stdout), done.stdout + done.stderr


def uncached(request):
    """A request's prompt, without the cache markers that move on each turn."""
    text = json.dumps({key: request[key] for key in ("system", "tools", "messages")})
    return json.loads(re.sub(r', "cache_control": {[^}]*}', "", text))


def test_the_interrupted_line_resumes_and_pays_for_nothing_twice(folder):
    provider = json.loads((RELEASE / "provider.json").read_text())
    server = AnthropicServer(lambda body: Say(calls=(Use("submit", claim()),)))
    server._thoughts.update(provider["thoughts"])
    with listening(server) as model:
        run = reported(folder, f"run --brief interrupted.md --cycles 1 --workers 1 {' '.join(model)}")
    assert [each["outcome"] for each in run["versions"]] == ["accepted", "accepted"]

    # One request, which carries on the released conversation unchanged, with both of its signed thoughts.
    assert (len(server.bodies), server.complaints) == (1, [])
    then, now = uncached(provider["last_request"]), uncached(server.bodies[0])
    assert now | {"messages": now["messages"][: len(then["messages"])]} == then
    blocks = [block for message in now["messages"] for block in message["content"]]
    assert {each["signature"]: each["thinking"] for each in blocks if "signature" in each} == provider["thoughts"]

    # In tokens, since their price depends on the cache lifetime, which depends on how long ago the release ran.
    before, after = REPORTS["ledger show --by version"]["groups"]["interrupted/v002"], run["bill"]
    assert after["calls"] == before["calls"] + 1
    assert sum(after["tokens"].values()) == sum(before["tokens"].values()) + sum(server.charges[0].values())
    audit = reported(folder, "ledger audit")
    assert audit["passed"] and audit["awaiting"] == []
    assert_same_figures(audit["open_reservations"], REPORTS["ledger audit"]["open_reservations"])


def test_the_recording_replays_in_a_new_workspace_to_its_recorded_verdicts(folder):
    shutil.rmtree(folder / ".harness")
    shutil.copy(RELEASE / "recording.json", folder)
    run = reported(folder, "run --brief api.md --model replay:recording.json --workers 1")
    verdicts = [(each["outcome"], each["recorded_outcome"]) for each in run["versions"][1:]]
    assert verdicts == [("accepted", "accepted"), ("rejected", "rejected")]
    assert [each["brain"] for each in run["versions"]] == [each["brain"] for each in REPORTS["history"]["api"]]
    assert run["bill"]["tokens_usd"] == 0


@pytest.mark.slow
def test_the_learner_goes_on_from_its_saved_state(folder):
    run = reported(folder, "train tabular --role guard --budget 0.01 --cycles 2 --steps 12")
    assert run["line"] == "tabular-guard" and run["versions"][2]["outcome"]
    assert re.findall(r"\d+", run["versions"][2]["summary"]) == ["13", "24"]
