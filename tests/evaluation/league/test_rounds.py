import shutil
from pathlib import Path

import pytest

from harness.arenas.brain import Brain
from harness.errors import BadInput, HarnessError
from harness.evaluation.league import members
from harness.evaluation.league.field import field
from harness.evaluation.league.rounds import play_round
from harness.evaluation.league.runner import LeagueRunner
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.league.table import matrix, table
from harness.evaluation.league.verification import verify
from harness.matches.match import Player
from harness.settings import LeagueSettings, Settings
from harness.workspace.folder import Workspace
from harness.workspace.records import Member
from tests.scripts import CROWD, PERFECT, STICKS, Script, run, submitting, write_brief


def skilled(share):
    return f"def move(view):\n    return max(view.pile % 4, 1) if view.rng.random() < {share} else 2\n"


def play(runner, count=1, reference=STICKS, games=None):
    return list(runner.rounds(reference, count, games))


def test_rounds_are_fresh_round_robins_whose_table_adds_up(runner, league_store):
    play(runner, 2)
    first, second = league_store.played(1), league_store.played(2)
    assert len(first) == len(second) == 3 and len({each.fixture.seed for each in (*first, *second)}) == 6
    rows = table(league_store).rows
    assert rows[0].name == "expert" and {row.record.played for row in rows} == {96}
    assert sum(row.record.won for row in rows) == sum(row.record.lost for row in rows) == 144
    assert rows[0].rating.low > rows[1].rating.high and not any(row.holds_title for row in rows)
    assert (
        matrix(league_store).cells["expert"]["timid"].mean == -matrix(league_store).cells["timid"]["expert"].mean > 0.4
    )
    assert runner.workspace.book.totals("(league)").overhead_usd > 0


def test_the_title_passes_to_a_better_brain_after_its_third_round(runner, league_store, add):
    members.retire(league_store, "expert")
    add("fair", skilled(0.6))
    play(runner, 3, games=64)
    add("best", PERFECT)
    assert table(league_store).waiting == ["best"]
    play(runner, 4, games=64)
    (first, vacant), (second, won) = league_store.crownings()
    assert (first, vacant.holder.name, vacant.previous) == (3, "fair", None)
    assert (second, won.holder.name, won.previous.name) == (6, "best", "fair") and won.lead.low > 0


@pytest.mark.parametrize("newcomers", [2, 6])
def test_an_interrupted_round_keeps_its_field_and_counts_each_game_once(runner, league_store, add, newcomers):
    for number in range(newcomers):
        add(f"b{number}", skilled(number / 10))
    ended = []

    def interrupted(purpose, matches, done):
        def end(index, result):
            done(index, result)
            ended.append(result.match.seed)
            if len(ended) % 3 == 0:
                raise KeyboardInterrupt

        return runner.play(purpose, matches, end)

    while not any(each.finished for each in league_store.rounds()):
        try:
            play_round(league_store, interrupted, 4 + 2 * len(ended))
        except KeyboardInterrupt:
            assert table(league_store).unfinished == 1 and not table(league_store).rows
            add("late", PERFECT)
    assert len(ended) == len(set(ended)) == len(league_store.played()) == {2: 10, 6: 16}[newcomers]
    assert sum(row.record.played for row in table(league_store).rows) == 2 * 4 * len(ended)
    assert table(league_store).waiting == ["late"]


def test_a_continuous_league_takes_up_changes_at_the_next_round(runner, league_store, add):
    rounds, settings = runner.rounds(STICKS, None), runner.workspace.root / "harness.toml"
    assert next(rounds).games == 24
    settings.write_text("[league]\ngames = 6")
    add("mine", PERFECT)
    second = next(rounds)
    assert (second.games, len(second.field)) == (6, 4)
    settings.write_text("[league]\ngames = ")
    assert next(rounds).games == 6
    with pytest.raises(BadInput, match="continuously"):
        play(runner)
    rounds.close()


def test_a_forfeit_is_a_loss_and_no_part_of_a_rating(runner, league_store):
    store = league_store.workspace.store
    store.save_member(STICKS, Member(entrant=store.entrant(Player("fragile", Brain("move = 1")), "player")))
    play(runner)
    *sound, last = table(league_store).rows
    assert (last.name, last.record.lost, last.rating) == ("fragile", 72, None)
    assert max(abs(row.rating.mean) for row in sound) < 1


def test_matches_replay_to_their_scores_and_a_mismatch_is_reported(runner, league_store):
    play(runner)
    assert {each.state for each in verify(league_store, runner.play, league_store.played())} == {"same"}
    sql = league_store.workspace.connection.execute
    sql("UPDATE matches SET outcome = json_set(outcome, '$.scores[3]', 7) WHERE id = 2")
    found = verify(league_store, runner.play, league_store.played())
    assert [each.state for each in found] == ["same", "mismatch", "same"] and "Game 3 was +7" in found[1].detail


def test_results_under_other_rules_are_never_pooled(runner, workspace, tmp_path):
    game = shutil.copytree(Path(STICKS).parent, tmp_path / "sticks") / "game.py"
    rounds = runner.rounds(str(game), None)
    next(rounds)
    game.write_text(game.read_text() + "# A comment changes nothing.\n")
    assert next(rounds).number == 2
    game.write_text(game.read_text().replace("(1 + bonus)", "(5 + bonus)"))
    assert next(rounds).number == 1
    rounds.close()
    league_store = LeagueStore(workspace, str(game))
    best = table(league_store, None).rows[0].record
    assert best.played == 48 and best.scored_for > 5 * best.won and league_store.rounds_under_other_rules() == 2
    assert verify(league_store, runner.play, [league_store.find(1)])[0].state == "other rules"


def test_old_versions_retire_and_can_still_be_played_again(workspace, executor, runner, league_store, tmp_path):
    workspace.use_settings(Settings(league=LeagueSettings(versions_per_line=1)))
    run(workspace, executor, write_brief(tmp_path), Script(submitting(skilled(0.7)), submitting(PERFECT)), cycles=2)
    assert [each.name for each in field(league_store)][3:] == ["line/v003"]
    rows = {row.name: row for row in table(league_store).rows}
    assert not rows["line/v002"].active and rows["line/v003"].lineage.calls == 2
    assert {each.state for each in verify(league_store, runner.play, league_store.played(1))} == {"same"}


def test_unequal_roles_meet_each_other_and_have_a_title_each(runner, workspace):
    play(runner, 3, CROWD)
    league_store = LeagueStore(workspace, CROWD)
    assert all(each.fixture.player.role != each.fixture.opponent.role for each in league_store.played())
    assert set(league_store.holders()) == {"leader", "follower"}


def test_a_league_moves_with_its_folder_and_outlasts_a_renamed_role(executor, tmp_path):
    old = shutil.copytree(Path(STICKS).parent, tmp_path / "old")
    with Workspace.open(old) as workspace:
        runner, league_store = LeagueRunner(workspace, executor), LeagueStore(workspace, str(old / "game.py"))
        members.add(league_store, runner.play, Player("mine.py", Brain(PERFECT)), league_store.arena.seats[0])
        play(runner, 1, league_store.reference)
    game = old.rename(tmp_path / "new") / "game.py"
    with Workspace.open(game.parent) as workspace:
        assert len(table(LeagueStore(workspace, str(game))).rows) == 4
        game.write_text(game.read_text().replace('Role("player"', 'Role("taker"'))
        with pytest.raises(HarnessError, match="changed while it was in use"):
            play_round(LeagueStore(workspace, str(game)), LeagueRunner(workspace, executor).play, 2)
        assert len(play(LeagueRunner(workspace, executor), 1, str(game))[0].field) == 3
