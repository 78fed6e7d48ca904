"""Crowds, formats and unequal roles, as lines and leagues meet them."""

from dataclasses import replace

import pytest

from checks.intervals import estimate
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains, load_arena
from harness.errors import BadInput
from harness.evaluation.league.field import field
from harness.evaluation.league.members import retire
from harness.evaluation.league.runner import LeagueRunner
from harness.evaluation.league.scorecards import held_out_by_format
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.league.table import table
from harness.matches.batches import split
from harness.matches.match import Match, Player
from harness.settings import load_settings
from harness.workspace.folder import Workspace
from harness.workspace.players import find_pairing
from tests.scripts import CROWD, Script, call, cli, run, submitting, write_brief

in_territory, in_passrush = (pytest.mark.xdist_group(name) for name in ("territory", "passrush"))
FORGETFUL = """
{}
def move(view):
    view.memory[999] += 1
    if (view.memory[999] == 1) != (view.time == 0):
        raise ValueError("it remembers")
    return view.qb_pos[0], view.qb_pos[0], view.qb_pos[1]
"""


def house(reference, name):
    return Player(name, house_brains(reference)[name])


@pytest.fixture(scope="module")
def line(tmp_path_factory, executor):
    folder = tmp_path_factory.mktemp("territory")
    (folder / "harness.toml").write_text("[league]\ngames_in_a_run = 12\nyardstick_games = 2\n")
    with Workspace.open(folder) as workspace:
        workspace.use_settings(load_settings(folder))
        brief = write_brief(folder, "rivals: [grazer]\nsmallest_gain: 5", arena="territory")
        run(workspace, executor, brief, Script(submitting(house("territory", "hermit").brain.source + "\n# mine\n")))
        yield workspace


@in_territory
def test_a_line_is_scored_in_each_format_and_its_brains_play_in_all(line):
    scores = held_out_by_format(line, line.store.line("line"))["line/v002"]
    assert list(scores) == ["territory", "territory:duel", "territory:crowd"]
    assert scores["territory:duel"].mean > scores["territory:crowd"].mean
    assert find_pairing("line", "starter", "territory:duel", root=line.root).arena == "territory:duel"
    duel = LeagueStore(line, "territory:duel")
    assert "line/v002" in [each.name for each in field(duel)] and not duel.rounds()


@in_territory
def test_in_a_crowd_each_of_a_pair_plays_alone_among_the_other(line):
    archive = LeagueStore(line, "territory")
    games = {(each.fixture.player.name, each.fixture.opponent.name): each.fixture.games for each in archive.played()}
    assert len(games) == 6 * 5 and set(games.values()) == {6}
    rows = {row.name: row for row in table(archive).rows}
    assert rows["grazer"].rating.high < 0 < rows["warlord"].rating.mean and rows["grazer"].record.played == 5 * 12


@in_territory
def test_each_player_of_a_crowd_has_its_own_memory_and_luck(executor):
    source = """
def move(view):
    view.memory[0] += 1
    view.memory[1] = view.memory[1] or view.rng.random()
    seen.setdefault(view.memory[1], view.my_cells[0].tolist() if view.tick == 0 else None)
    assert view.memory[0] == view.tick + 1 and (view.tick == 0 or len(seen) == 5)
    return 0
seen = {}
"""
    [result] = executor.play([Match("territory", house("territory", "grazer"), Player("five", Brain(source)), 1, 0, 3)])
    assert result.opponent_fault is None and result.ticks == 3


@in_territory
def test_among_hunters_a_crowded_start_ends_with_less_land(executor):
    hunter = house("territory", "hunter")
    [result] = executor.play([Match("territory:crowd", hunter, hunter, 96, 0, 400)])
    near = result.measures["neighbours at the start"]
    assert estimate(result.scores[near == 0]).low > estimate(result.scores[near >= 2]).high


@in_territory
def test_one_illegal_move_in_a_crowd_forfeits_for_its_brain(executor):
    rash = Player("rash", Brain("def move(view):\n    return view.count * (view.tick == 2)\n"))
    [result] = executor.play([Match("territory:crowd", house("territory", "grazer"), rash, 2, 0)])
    assert (result.fault, result.opponent_fault.kind, result.opponent_fault.tick) == (None, "illegal", 2)


def test_a_league_gives_each_of_many_seats_the_same_number_of_games(workspace, executor, tmp_path):
    arena = tmp_path / "five.py"
    arena.write_text(
        "from dataclasses import replace\nfrom pathlib import Path\nfrom tests.sticks.game import *\n"
        f"ARENA = replace(sticks_arena('five', (PLAYER,) * 5), house=Path({CROWD!r}).with_name('brains'))"
    )
    list(LeagueRunner(workspace, executor).rounds(str(arena), games=4))
    assert [each.fixture.games for each in LeagueStore(workspace, str(arena)).played()] == [5] * 6


def test_no_brain_is_seated_in_another_role():
    leader = Player("leader", Brain("def move(view):\n    return 1\n"))
    second = Player("second", Brain("def move(view):\n    return 2\n"))
    [batch, _] = split(Match(CROWD, second, leader, 2, 0, role="follower"), 1)
    seating = batch.seating(load_arena(CROWD))
    assert [(player.name, role.name) for player, role, _ in seating] == [
        ("leader", "leader"),
        *[("second", "follower")] * 2,
    ]


@in_passrush
@pytest.mark.parametrize("heading", ["", "from numba import njit\n@njit"])
def test_memory_is_cleared_at_each_snap_so_reps_are_independent(heading, executor):
    player = Player("mine", Brain(FORGETFUL.format(heading)))
    match = Match("passrush", player, house("passrush", "greeter"), 3, 0, 170)
    alone, shadowed = executor.play([match, replace(match, shadow=player)])
    assert alone.fault is None is shadowed.comparison.fault and alone.trials == 10


@in_territory
def test_a_draft_is_tried_in_every_format_and_can_be_played_in_any(workspace, executor, tmp_path):
    narrow = "def move(view):\n    return int(view.memory[int(view.centre[0] * 20)])\n"
    games = call("play", brains=["incumbent"], format="territory:duel", games=2)
    author = Script([games, call("play", format="huge")], submitting(narrow))
    run(workspace, executor, write_brief(tmp_path, "rivals: [grazer]\nyardsticks: []", arena="territory"), author)
    assert (
        float(author.results(1)[0].split("grazer | ")[1].split()[0]) > 25 and "territory:crowd" in author.results(1)[1]
    )
    assert "cannot play `territory:crowd`" in workspace.store.version("line", 2).verdict.reason


@in_passrush
def test_guards_are_ranked_by_their_win_rates_and_come_back_as_guards(workspace, executor):
    for name in ("gatekeeper", "schemer", "anchor"):
        retire(LeagueStore(workspace, "passrush"), name)
    assert cli(workspace.root, "league", "add", "anchor", "--arena", "passrush").returncode == 0
    list(LeagueRunner(workspace, executor).rounds("passrush", games=4))
    ratings = [row.rating.mean for row in table(LeagueStore(workspace, "passrush")).rows if row.role == "guard"]
    assert len(ratings) == 4 and ratings == sorted(ratings, reverse=True)


def test_a_brain_brings_its_role_and_cannot_take_the_others():
    assert find_pairing("anchor", "starter", "passrush").opponent.name == "beeline"
    assert find_pairing("starter", "bull", "passrush").player.name == "greeter"
    with pytest.raises(BadInput, match="`mirror` plays the role `guard`, and this seat is for the role `tackle`"):
        find_pairing("anchor", "mirror", "passrush")
    with pytest.raises(BadInput, match="Did you mean --arena passrush"):
        find_pairing("anchor", "bull", "territory")
