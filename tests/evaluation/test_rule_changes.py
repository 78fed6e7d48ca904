import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from checks.intervals import average, mean_score
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains, load_arena
from harness.errors import BadInput
from harness.evaluation.league.runner import LeagueRunner
from harness.evaluation.league.scoring import Scores, top_up
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.rule_changes import read_rules, try_rules
from harness.matches.match import Match, Player
from harness.workspace.players import find_pairing
from tests.scripts import PIG, STICKS, cli


def experiment(executor, a, b, *settings, games=16):
    pairing = find_pairing(a, b, "passrush")
    rules = read_rules(load_arena("passrush"), settings)
    return try_rules(
        Match("passrush", pairing.player, pairing.opponent, games, 0, role=pairing.role, rules=rules), executor
    )


@given(st.lists(st.integers(0, 50), min_size=1, max_size=30))
def test_a_win_rate_has_wilsons_interval(wins):
    expected = binomtest(sum(wins), 50 * len(wins)).proportion_ci(method="wilson")
    found = mean_score(2.0 * np.array(wins), 50)
    assert found.interval == pytest.approx((100 * expected.low, 100 * expected.high), abs=1e-9)
    assert found.low <= found.mean <= found.high


@given(st.lists(st.integers(0, 800), min_size=2, max_size=4))
def test_a_mean_of_win_rates_stays_within_what_is_possible(wins):
    found = average([mean_score([each / 8], 800) for each in wins])
    assert -1e-9 <= found.low <= found.mean <= found.high <= 100 + 1e-9 and found.high - found.low > 0.2


def test_a_forfeit_on_a_yardstick_is_shown_as_one(workspace, executor):
    fragile, archive = Player("fragile", Brain("def move(view):\n    return 7\n")), LeagueStore(workspace, PIG)
    entrant, steady = workspace.store.entrant(fragile, "player"), Player("steady", house_brains(PIG)["steady"])
    top_up(archive, LeagueRunner(workspace, executor).play, "a test", [(entrant, steady, 2)])
    assert str(average(list(Scores(archive).against(entrant.brain, "player", [steady]).values()))) == "forfeit"


@pytest.mark.xdist_group("passrush")
def test_a_shorter_window_helps_the_guard_and_the_result_says_what_moved(executor):
    found = experiment(executor, "anchor", "beeline", "window = 3.5")
    moved = {name for name, each in found.shifts.items() if each.has_moved}
    assert found.difference.low > 10 and (found.changed.scores >= found.standard.scores).all()
    assert "seconds to a sack" in moved and not {"% power", "% of contests won"} & moved


@pytest.mark.xdist_group("passrush")
def test_an_unchanged_value_moves_nothing(executor):
    found = experiment(executor, "beeline", "anchor", "Guard-Weight=320")
    assert found.difference.interval == (0, 0) and not any(each.has_moved for each in found.shifts.values())


@pytest.mark.parametrize(
    ("arena", "settings", "words"),
    [
        ("passrush", ["windw=4"], "Did you mean `window`"),
        ("passrush", ["window"], "from 0.3 to 15, as in window=5"),
        ("passrush", ["window=nan"], "from 0.3 to 15"),
        ("passrush", ["window=4", "window=3"], "set twice"),
        ("territory", ["body_limit=20.5"], "a whole number from 9 to 48"),
        (STICKS, ["pile=9"], "no rule that can be changed"),
    ],
)
def test_a_bad_rule_is_refused_with_the_choices(arena, settings, words):
    with pytest.raises(BadInput, match=words):
        read_rules(load_arena(arena), settings)


def test_the_command_reports_both_rules_and_their_difference(tmp_path):
    found = json.loads(cli(tmp_path, "play", "starter", "steady", "--arena", PIG, "--rule", "goal=6", "--json").stdout)
    assert found["rules"] == {"goal": 6} and found["trials"] == 64 and found["shifts"]["points"]["has_moved"]
    assert found["difference"]["score"] == pytest.approx(found["score"] - found["standard"]["score"])
    assert found["difference"]["ci95"][0] > 0 and found["by_seat"]["0"]["score"] > found["by_seat"]["1"]["score"]
