"""Each page gives the figures that its command gives."""

import json
import re
import shutil
from decimal import Decimal

import pytest
from markupsafe import Markup
from typer.testing import CliRunner

from harness.cli.app import app
from harness.evaluation.league.runner import LeagueRunner
from harness.formatting import REPLAY_NOTE, dollars
from harness.web.routes import pages
from harness.web.site import open_site
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.findings import compare
from harness.workflow.study.groups import Groups
from harness.workflow.study.runner import run_study
from harness.workspace.folder import Workspace
from harness.workspace.recording import record_line, save_recording
from tests.scripts import STICKS, run, write_brief
from tests.workflow.study.authors import author

pytestmark = pytest.mark.xdist_group("web")
KEYS = "max_gate_games: 400\n"
REPLAY, HEIR = "demo-first", "heir"


@pytest.fixture(scope="module")
def folder(hostile, executor, tmp_path_factory):
    """The shared workspace, with a line, its replay, an heir of the replay, and a study that starts from the line."""
    root = shutil.copytree(
        hostile, tmp_path_factory.mktemp("figures") / "copy", ignore=shutil.ignore_patterns("report")
    )
    with Workspace.open(root) as workspace:
        run(workspace, executor, first := write_brief(root, KEYS, name="first"), author([0.6]))
        save_recording(record_line(workspace, "first"), root / "first.json")
        run(workspace, executor, first, model=f"replay:{root / 'first.json'}")
        run(workspace, executor, write_brief(root, f"{KEYS}start_from: {REPLAY}", name=HEIR), author([1]))
        briefs = [write_brief(root, f"{KEYS}start_from: first", f"Win {name}.", name=name) for name in ("now", "soon")]
        request = StudyRequest(briefs, model="scripted", repeats=1, cycles=1, seed=1, name="heirs")
        design = design_study(workspace, request)
        run_study(workspace, design, executor, author=lambda line: author([0.9 if "now" in line else 0.1]))
        compare(LeagueRunner(workspace, executor), Groups.of(design.study))
    return root


def printed(folder, *words):
    done = CliRunner().invoke(app, [*map(str, words), "--workspace", str(folder)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def reported(folder, *words):
    return json.loads(printed(folder, *words, "--json"))


def run_again(folder, line):
    """The words of a `run` that finds its line finished, and so only reports."""
    if line == REPLAY:
        return "run", "--brief", folder / "first.md", "--model", f"replay:{folder / 'first.json'}", "--workers", 1
    return "run", "--brief", folder / f"{line}.md", "--model", "relay", "--cycles", 1, "--workers", 1


def page(folder, path):
    with open_site(folder) as site:
        return pages(site)[path]()


def figures(html):
    """The figures at the top of a page, by their label."""
    pairs = re.findall(r'<div class="card"><dt>(.*?)</dt><dd>(.*?)</dd>', html)
    return {label: Markup(value).striptags() for label, value in pairs}


def rows(html, first_heading):
    """The rows of the tables that start with this heading: by the first word of each, and then by column."""
    found = {}
    for table in re.findall(r"(?s)<table.*?</table>", html):
        headings, *body = (
            [Markup(cell).striptags() for cell in re.findall(r"(?s)<t[hd]\b.*?</t[hd]>", row)]
            for row in re.findall(r"(?s)<tr>.*?</tr>", table)
        )
        if headings[0] == first_heading:
            found |= {cells[0].split()[0]: dict(zip(headings[1:], cells[1:], strict=True)) for cells in body}
    return found


def cells(text, name):
    """The cells of the last row of a command's tables that starts with this name."""
    table_rows = [re.split(r" {2,}", line.strip()) for line in text.splitlines()]
    return [row for row in table_rows if len(row) > 2 and row[0].split()[0] == name][-1]


def cost(totals):
    return dollars(Decimal(str(totals["total_usd"])), totals["estimated"])


@pytest.mark.parametrize("line", ["first", REPLAY, HEIR])
def test_the_overview_and_the_pages_of_a_line_and_its_versions_agree_with_run(folder, line):
    text, report = printed(folder, *run_again(folder, line)), reported(folder, *run_again(folder, line))
    _, outcome, gain, score, lineage = cells(text, f"{line}/v002")
    assert (outcome, lineage) == ("accepted", cost(report["versions"][1]["lineage"]))
    whole = {
        "Held-out score": score,
        "Lineage cost": cost(report["lineage"]),
        "Accepted": "1 of 1",
        "Incumbent": "v002",
    }
    assert figures(line_page := page(folder, f"line-{line}.html")) == whole
    assert rows(page(folder, "index.html"), "Line")[line].items() > whole.items()
    assert f"scores {score} · {lineage}" in Markup(line_page).striptags()

    shown = figures(version_page := page(folder, f"version-{line}.v002.html"))
    assert (shown["Gain at the gate"], shown["Held-out score"], shown["Lineage cost"]) == (gain, score, lineage)
    assert rows(version_page, "Yardstick")["grabber"]["Score"] == score
    assert figures(page(folder, f"version-{line}.v001.html"))["Lineage cost"] == cells(text, f"{line}/v001")[-1]


def test_a_replay_costs_what_was_recorded_and_its_own_bill_is_named_apart(folder):
    original, replay, heir = (reported(folder, *run_again(folder, line)) for line in ("first", REPLAY, HEIR))
    recorded = cost(original["lineage"])
    assert cost(replay["lineage"]) == cost(heir["versions"][0]["lineage"]) == recorded != cost(replay["bill"])
    text = printed(folder, *run_again(folder, REPLAY))
    assert re.search(rf"Bill: {re.escape(cost(replay['bill']))} of \S+, which is this replay's own CPU", text)
    assert f"Lineage: {recorded}, which is what the recorded run cost" in text
    assert rows(page(folder, "index.html"), "Line")[REPLAY]["Lineage cost"] == recorded
    for bill in (printed(folder, "ledger", "show"), Markup(page(folder, "ledger.html")).striptags()):
        assert f"The whole recorded run cost {recorded}," in bill


def test_the_league_page_agrees_with_the_table(folder):
    words = "league", "table", "--arena", STICKS
    text, html = printed(folder, *words), page(folder, "league.html")
    shown, table = rows(html, "Brain"), reported(folder, *words)
    assert list(shown) == [row["name"].split()[0] for row in table]
    columns = ("Played", "Won", "Drawn", "Lost", "For", "Against", "Points", "Rating", "Lineage cost")
    for name, row in shown.items():
        assert [row[column] for column in columns if row[column]] == cells(text, name)[1:]
    for name in (f"{REPLAY}/v002", f"{HEIR}/v002"):
        own = figures(page(folder, f"version-{name.replace('/', '.')}.html"))["Lineage cost"]
        assert shown[name]["Lineage cost"] == own == cost(next(row for row in table if row["name"] == name)["lineage"])
    assert REPLAY_NOTE in text and REPLAY_NOTE in Markup(html).striptags()


@pytest.mark.parametrize("by", ["line", "stage"])
def test_the_ledger_page_agrees_with_the_bill(folder, by):
    text, bill = printed(folder, "ledger", "show", "--by", by), reported(folder, "ledger", "show", "--by", by)
    shown = rows(html := page(folder, "ledger.html"), by.capitalize())
    assert list(shown) == list(bill["groups"])
    for name, row in shown.items():
        _, calls, read, *_, written, tokens, cpu, total = cells(text, name)
        assert list(row.values()) == [total, tokens, cpu, calls, read, written]
        assert total == cost(bill["groups"][name])
    assert [figures(html)[label] for label in ("Tokens", "CPU", "Total")] == cells(text, "Total")[-3:]
    assert figures(page(folder, "index.html"))["Spent here"] == cost(bill)


def test_the_page_of_a_study_with_an_ancestor_agrees_with_compare(folder):
    text, report = printed(folder, "compare", "heirs"), reported(folder, "compare", "heirs")
    html, ancestor = page(folder, "study-heirs.html"), reported(folder, *run_again(folder, "first"))["lineage"]
    for arm in report["arms"]:
        [line] = arm["lines"]
        *_, usd, score = cells(text, arm["best"])
        assert rows(html, arm["name"])[line["name"]].items() >= {"Cost": usd, "Score": score}.items()
        assert rows(html, "")["Final"][arm["name"]] == cells(text, arm["name"])[2]
        bill = reported(folder, "ledger", "show", "--line", line["name"])
        assert line["usd"] == pytest.approx(ancestor["total_usd"] + bill["total_usd"] - bill["overhead_usd"])
    assert text.splitlines()[-1].replace("`", "") in Markup(html).striptags()
