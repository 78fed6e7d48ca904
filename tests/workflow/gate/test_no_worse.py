"""A version that fixes a forfeit, thinks faster or is shorter need only be no worse."""

import pytest

from harness.evaluation.league.runner import LeagueRunner
from tests.duel.authors import DUEL, brain, outcomes, run_duel
from tests.scripts import Script, call, submitting

RARELY = "assert view.sign > 0.004"
PONDERS = "sum(range(40_000))"


def test_a_shorter_version_is_accepted_only_if_it_is_no_worse(workspace, executor):
    sources = [brain(-0.8, padding=10), brain(0.001, padding=19), brain(0.002, padding=10)]
    worse, barely_shorter, shorter = run_duel(workspace, executor, sources, start=brain(padding=20))
    assert outcomes([worse, barely_shorter, shorter]) == ["rejected", "rejected", "accepted"]
    assert shorter.merit == "shorter" and "is shorter, and is no worse" in shorter.reason


@pytest.mark.slow
def test_a_run_of_shorter_versions_cannot_drift_down(workspace, executor):
    sources = [brain(-0.012 * n**2, padding=40 - 5 * n) for n in range(1, 8)]
    verdicts = run_duel(workspace, executor, sources, start=brain(padding=40))
    lost = [0.012 * n**2 for n, each in enumerate(verdicts, 1) if each.outcome == "accepted"]
    assert lost and max(lost) < 0.3 and "no worse than v001" in verdicts[-1].reason


def test_a_version_that_thinks_faster_is_accepted(workspace, executor):
    [verdict] = run_duel(workspace, executor, [brain(0.001)], start=brain(first=PONDERS))
    assert (verdict.outcome, verdict.merit) == ("accepted", "faster")


def test_removing_a_line_that_seldom_raises_replaces_the_incumbent(workspace, executor):
    rare = brain(1).replace("    pass\n", "    pass\n    assert view.sign > 0.0002\n")
    verdicts = run_duel(workspace, executor, [rare, brain(1)], start=brain())
    assert outcomes(verdicts) == ["accepted", "accepted"] and verdicts[1].merit


def test_a_game_that_a_draft_forfeited_is_played_again_at_the_gate(workspace, executor):
    broken = brain(3, first=RARELY)
    author = Script([call("write_brain", source=broken), call("play", games=512)], submitting(broken))
    [verdict] = run_duel(workspace, executor, author, start=brain())
    assert "forfeited" in author.results(1)[1]
    assert (verdict.outcome, verdict.games) == ("rejected", 0) and "was played again" in verdict.reason


@pytest.mark.slow
def test_a_forfeit_in_the_league_must_be_fixed_and_fixing_it_is_enough(workspace, executor):
    assert outcomes(run_duel(workspace, executor, [brain(3, first=RARELY)], start=brain())) == ["accepted"]
    list(LeagueRunner(workspace, executor).rounds(DUEL, games=1000))
    sources = [brain(6, first=RARELY), brain(3, first="assert view.sign > -1")]
    stronger, fixed = run_duel(workspace, executor, sources, start=brain())
    assert stronger.breaches == ("forfeit",) and (fixed.outcome, fixed.merit) == ("accepted", "fixes_forfeit")


def test_play_that_was_no_better_is_tested_again_when_it_comes_back_shorter(workspace, executor):
    long, short = run_duel(workspace, executor, [brain(0.01, padding=20), brain(0.01)], start=brain(padding=20))
    assert (long.outcome, short.outcome, short.merit) == ("rejected", "accepted", "shorter")
