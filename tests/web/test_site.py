import contextlib
import hashlib
import json
import shutil
import sqlite3
import statistics
import subprocess

import httpx2
import numpy as np
import pytest
from markupsafe import Markup
from playwright.sync_api import expect

from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.evaluation.league.store import LeagueStore
from harness.history import history
from harness.web import markup
from harness.web.league import cells
from harness.web.overview import line_curve
from harness.web.playback.median_game import pick_from_store
from harness.web.report import write_pages
from harness.web.routes import pages
from harness.web.secrecy import Secrets
from harness.web.site import open_site
from harness.workspace.folder import Workspace
from harness.workspace.records import Note
from tests.scripts import HARNESS, STICKS, Script, call, claim, cli, run, write_brief

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture(scope="module")
def report(hostile):
    done = json.loads(cli(hostile, "report", "--json").stdout)
    assert done["games_played"] > 10 and not done["problems"]
    return hostile / "report"


def test_every_page_is_reached_by_links_shows_markup_as_text_and_fits_a_phone(report, page):
    page.set_viewport_size({"width": 375, "height": 700})
    waiting, seen, with_markup = {"index.html"}, set(), set()
    while waiting:
        seen.add(name := waiting.pop())
        assert (report / name).is_file()
        if name.startswith("game-") and any(each.startswith("game-") for each in seen - {name}):
            continue
        page.goto((report / name).as_uri())
        found = page.evaluate("""() => {
            document.querySelectorAll("details").forEach(each => each.open = true);
            return [document.querySelectorAll(".planted, script:not([type])").length, document.body.textContent,
                [...document.links].map(each => each.getAttribute("href")), document.documentElement.scrollWidth];
        }""")
        assert (name, found[0], found[3]) == (name, 1, 375) and not set(found[1]) & {"\x1b", "\u202e"}
        with_markup |= {name.partition("-")[0]} if "onerror=alert" in found[1] else set()
        waiting |= set(found[2]) - seen
    assert seen == {each.name for each in report.iterdir()}
    assert with_markup == {"index.html", "line", "version", "study"}


def test_the_notebook_is_searched_and_the_theme_is_kept(report, page):
    page.goto((report / "line-line.html").as_uri())
    page.get_by_role("searchbox").fill("MATTER fours")
    expect(page.locator(".entries > li:visible")).to_have_count(1)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_label("Light or dark").click()
    page.reload()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_cell_leads_to_the_pairs_median_game(report, hostile, page):
    page.goto((report / "league.html").as_uri())
    page.get_by_title("expert against erratic").click()
    with Workspace.open(hostile) as workspace:
        pair = [
            each
            for each in LeagueStore(workspace, STICKS).played(every=True)
            if each.round and {each.fixture.player.name, each.fixture.opponent.name} == {"expert", "erratic"}
        ]
    first, games = page.locator(".score > span").first.inner_text(), []
    for each in pair:
        sides = each.outcome.scores, each.outcome.opponent_scores
        games += zip(*(sides if each.fixture.player.name == first else sides[::-1]), strict=True)
    middle = sorted(games, key=lambda game: game[0] - game[1])[len(games) // 2 - 1 :][:2]
    shown = page.locator("main").inner_text()
    assert f"typical game of {len(games)}" in shown and any(f"scores {own:+.3g} " in shown for own, _ in middle)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#clock")).to_contain_text("Turn 1 of")
    expect(page.locator("#turn")).to_contain_text("pile: ")


def test_a_second_report_plays_nothing_again_and_no_other_file_is_overwritten(report, hostile, tmp_path):
    with open_site(hostile) as site:
        stale = shutil.copy(report / "index.html", report / "line-gone.html")
        assert write_pages(site, report)[1] == [] and not stale.exists()
        (tmp_path / "ledger.html").write_text("mine")
        with pytest.raises(BadInput, match="would be overwritten"):
            write_pages(site, tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["ledger.html"]


def test_sealed_source_is_left_out_unless_asked(report, hostile):
    assert not any("WINNING_PERIOD" in each.read_text() for each in report.iterdir())
    with open_site(hostile, shows_sealed=True) as site:
        assert all("WINNING_PERIOD" in pages(site)[name]() for name in ("line-line.html", "version-line.v002.html"))
    planner, wall = (house_brains("soccer")[name] for name in ("planner", "wall"))
    secrets = Secrets([planner], [wall])
    assert secrets.is_in("\n".join(planner.source.split("\n")[40:80])) and not secrets.is_in(wall.source)


def test_the_chart_follows_the_incumbent_and_marks_the_steer(hostile):
    with open_site(hostile) as site:
        line, notes = site.lines["line"], site.workspace.store.notes("line")
        curve = line_curve(line, 0, notes, in_dollars=True)
        costs = [float(each.lineage.total_usd) for each in history(site.workspace, "line")]
        scores = [line.standings[number - 1].yardsticks["grabber"].mean for number in (1, 2, 2, 4)]
        assert [(x, score.mean) for x, score in curve.points] == list(zip(costs, scores, strict=True))
        assert curve.marks == [(costs[2], scores[2], kind) for kind in ("new_brief", "steer")]
        kinds = site.workspace.book.by_token_kind().values()
        assert sum(usd for _, usd in kinds) == site.workspace.book.totals().tokens_usd > 0


def test_a_stored_match_replays_and_one_that_no_longer_agrees_is_refused(hostile, tmp_path):
    folder = shutil.copytree(hostile, tmp_path / "copy")
    with open_site(folder) as site:
        cell = next(iter(cells(site).values()))
        stored, pick = cell.matches[0], pick_from_store(cell.league_store, cell.matches[:1])
    words = "replay", "--match", stored.id, "--out", "game.html", "--json"
    found, margins = (
        json.loads(cli(folder, *words).stdout),
        np.subtract(stored.outcome.scores, stored.outcome.opponent_scores),
    )
    assert found["score"] == pick.score and margins[found["game"]] == statistics.median_low(margins)
    with Workspace.open(folder) as workspace:
        forged = stored.outcome.model_copy(update={"scores": (7.0,) * len(stored.outcome.scores)})
        workspace.connection.execute(
            "UPDATE matches SET outcome = ? WHERE id = ?", (forged.model_dump_json(), stored.id)
        )
    refused = cli(folder, *words)
    assert refused.returncode == 1 and "not the same game" in refused.stderr


def test_an_empty_folder_says_what_to_do_and_gets_no_workspace(tmp_path, page):
    with open_site(tmp_path) as site:
        write_pages(site, tmp_path / "out")
    for name in ("index", "league", "ledger"):
        page.goto((tmp_path / "out" / f"{name}.html").as_uri())
        expect(page.locator(".empty pre")).to_contain_text("harness ")
    assert [each.name for each in tmp_path.iterdir()] == ["out"]


def test_highlighting_keeps_every_line_and_knows_long_strings():
    source = 'x = """a\ndef b\n"""\n\n\ndef move(view):  # <b>\r\n    return \'\'\'"""\'\'\'\n'
    lines = [Markup(each.partition(">")[2]) for each in markup.listing(source).html.split('<span class="same"')[1:]]
    assert [line.striptags() for line in lines] == [" ".join(line.split()) for line in source.splitlines()]
    assert ['class="keyword"' in line for line in lines] == [False] * 5 + [True] * 2
    changes = markup.diff("a\nb\n", "a\nc\nd")
    assert (changes.added, changes.removed, changes.html.striptags()) == (2, 1, "abcd")


def contents(folder):
    with contextlib.closing(sqlite3.connect(folder / ".harness/workspace.sqlite")) as connection:
        return hashlib.sha256("".join(connection.iterdump()).encode()).hexdigest()


def test_the_server_is_live_read_only_and_answers_only_to_its_own_name(hostile, tmp_path, page):
    folder = shutil.copytree(hostile, tmp_path / "copy")
    with open_site(folder) as site:
        names = [*pages(site), next(iter(cells(site)))]
    with subprocess.Popen([HARNESS, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, before = server.stdout.readline().split()[1], contents(folder)
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as client:
                assert {client.get(name).status_code for name in names} == {200} and contents(folder) == before
                assert client.get("/", headers={"Host": "rebound.example"}).status_code == 400
                assert client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
                assert client.post("/").status_code == 405
                assert (
                    client.get("/..%2f.harness%2fworkspace.sqlite").status_code
                    == client.get("/line.md").status_code
                    == 404
                )
            page.goto(f"{url}line-line.html")
            page.get_by_role("searchbox").fill("newly")
            with Workspace.open(folder) as workspace:
                workspace.store.add_note("line", Note(version=4, text="Newly noted."))
            expect(page.locator(".entries > li:visible")).to_contain_text("Newly noted.", timeout=60_000)
            expect(page.get_by_role("searchbox")).to_be_focused()
            page.close()
        finally:
            server.terminate()


def test_a_brain_stays_sealed_when_its_file_goes_and_when_a_goal_quotes_it(workspace, executor, tmp_path):
    (secret := tmp_path / "secret.py").write_text(source := "def move(view):\n    hush = 2\n    return hush\n")
    give_up = [call("submit", **claim())]
    run(
        workspace,
        executor,
        write_brief(tmp_path, "start_from: secret.py\nyardsticks: []", f"See:\n{source}", name="mine"),
        Script(give_up),
    )
    run(workspace, executor, write_brief(tmp_path, "guardrails: {sealed: secret.py}"), Script(give_up))
    secret.unlink()
    with open_site(tmp_path) as site:
        assert not [name for name, page in pages(site).items() if "hush" in page()]
        assert [each.is_held_out for each in site.lines.values()] == [False, True]
