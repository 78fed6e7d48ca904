"""Games that are saved by dropping losers, and by moving many tunables at once. True scores in duel are known."""

import re
from pathlib import Path

from harness.matches.executor import Executor
from harness.workspace.folder import Workspace
from tests.author.tools.test_tools import cells, write
from tests.scripts import Script, call, claim, run, write_brief

DUEL = str(Path(__file__).parents[2] / "duel/game.py")
SKILLED = 'TUNABLE = {"skill": (0, -5, 5)}\n\n\ndef move(view):\n    return [view.params.skill, 3]\n'
RACE = call("play", brains=["draft skill=-2", "draft", "draft skill=0.01"], opponents=["neutral", "rota"], games=64)
IDLE = "".join(f'"idle{n}": (0.5, 0, 1), ' for n in range(18))
MANY = f"""\
TUNABLE = {{{IDLE}"good": (0, -5, 5, "More skill"), "bad": (1, 0, 1)}}


def move(view):
    return [view.params.good - 10 * view.params.bad, 3]
"""


def test_a_clear_loser_is_dropped_and_the_rest_score_as_if_nothing_had_been(use):
    _, raced, whole = use(write(SKILLED), RACE, call("play", **RACE[1], drop_losers=False), arena=DUEL)
    assert cells(raced.text, "games |") == ["16", "64", "64"]
    assert "d1 skill=-2 was dropped after 16 games against each opponent" in raced.text and "dropped" not in whole.text
    assert cells(raced.text, "mean")[1:] == cells(whole.text, "mean")[1:]


def test_a_race_ends_when_one_brain_is_left(use):
    _, raced = use(write(SKILLED), call("play", brains=["draft", "draft skill=-3"], games=512), arena=DUEL)
    assert "8 games against each opponent, with" in raced.text and "skill=-3 was dropped after 8" in raced.text


def test_a_forfeit_in_a_later_stage_is_a_forfeit_of_the_whole_match(use):
    fragile = SKILLED.replace("    return", "    assert view.params.skill == 0 or view.sign > 0.01\n    return")
    played = call("play", brains=["draft", "draft skill=0.01"], opponents=["neutral"], games=512)
    _, raced = use(write(fragile), played, arena=DUEL)
    whole, stopped = map(int, cells(raced.text, "games |"))
    assert cells(raced.text, "neutral")[1] == "forfeit" and 32 < stopped < whole == 512


def test_what_is_dropped_does_not_depend_on_the_workers(use, tmp_path):
    calls = [write(SKILLED), RACE, call("tune", games=1200, opponents=["neutral"])]
    _, *with_two = use(*calls, arena=DUEL)
    (folder := tmp_path / "other").mkdir()
    author = Script(calls, [call("submit", **claim())])
    with Workspace.open(folder) as workspace, Executor(workers=1) as executor:
        run(workspace, executor, write_brief(folder, arena=DUEL), author)
    assert author.results(1)[1:] == [each.text for each in with_two]
    assert re.search(r"\d+ of its \d+ candidates were clearly behind after \d+ of their", with_two[1].text)
    assert "The gain holds" in with_two[1].text


def test_one_screening_finds_the_two_tunables_that_matter_among_twenty(use):
    _, screened, starved = use(write(MANY), call("screen", games=512), call("screen", games=200), arena=DUEL)
    starred = [line for line in screened.text.splitlines() if " | " in line and " *" in line]
    assert [line.split(" | ")[:2] for line in starred] == [["good", "-2 → 2"], ["bad", "0.8 → 1"]]
    gains = [float(line.split(" | ")[2].split()[0]) for line in starred]
    assert abs(gains[0] - 4) < 0.5 and abs(gains[1] + 2) < 0.5 and starred[0].endswith("More skill")
    assert starved.failed and "at least 256 games" in starved.text


def test_screening_is_switched_off_with_tuning(use):
    [refused] = use(call("screen"), keys="guardrails: {switch_off: [tune]}")
    assert "no tool `screen`" in refused.text
