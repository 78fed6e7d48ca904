"""The league's title rule and intervals in simulation, and its speed. Nothing here passes or fails."""

import itertools
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import seasons
from benchmarks.commands import SHORT_BRAIN, harness
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.evaluation.league.rounds import play_round
from harness.evaluation.league.store import LeagueStore
from harness.matches.executor import Done, Executor
from harness.matches.match import Comparison, Match, MatchResult, Player
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.records import Line, Verdict, Version
from ledger.entries import Charge

DEVIATIONS = (2.5, 3.5, 5.0)  # of one game's score: daa against itself, a usual pairing, and chaser against daa
QUICK_BRAINS = ("chaser", "column", "swarm", "sweepers", "bruiser", "wall", "snooker", "daa", "deepblock", "bankshot")
RNG = np.random.default_rng(0)


def titles() -> None:
    print("A game's deviation  Brains  Changes among equals  +1 holds it by round 5  Either of two at +1  Coverage")
    for deviation, brains in (*((each, 8) for each in DEVIATIONS), (3.5, 12)):
        level, strengths = [0.0] * brains, np.linspace(-2, 2, brains).tolist()
        figures = (
            seasons.changes_a_round(brains, seasons.goals(level, deviation, RNG), RNG, 20_000),
            seasons.takeovers([*level[1:], 1], deviation, RNG, 1000),
            seasons.takeovers([*level[2:], 1, 1], deviation, RNG, 1000),
            seasons.coverage(strengths, seasons.goals(strengths, deviation, RNG), RNG, 1000, window=3),
        )
        print(
            f"{deviation:18}  {brains:6}  {figures[0]:20.2%}  {figures[1]:22.1%}  {figures[2]:19.1%}  {figures[3]:8.1%}"
        )


def real_scores() -> None:
    """Games are drawn from real ones, in which play is far from a ladder."""
    players = [Player(name, house_brains("soccer")[name]) for name in QUICK_BRAINS]
    pairs = list(itertools.combinations_with_replacement(range(len(players)), 2))
    with Executor() as executor:
        results = executor.play([Match("soccer", players[one], players[other], 128, 0) for one, other in pairs])
    scores = np.zeros((len(players), len(players), 256))
    for (one, other), result in zip(pairs, results, strict=True):
        scores[other, one] = np.r_[-result.scores, result.scores * (1 if one == other else -1)]
        scores[one, other] = -scores[other, one]
    print(f"\nA real game's deviation: {np.percentile(scores.std(axis=2), [10, 50, 90]).round(1)} (10%, median, 90%)")
    for label, brains, window in (("round robin", 8, 3), ("Swiss, one round", 10, 1), ("Swiss, three rounds", 10, 3)):
        truth = scores[:brains, :brains].mean(axis=(1, 2)).tolist()
        covered = seasons.coverage(truth, lambda a, b: RNG.choice(scores[a, b], seasons.GAMES), RNG, 1000, window)
        print(f"Coverage on real scores, {label}: {covered:.1%}")
    kinds = [9, 9, 9, *range(8)]
    changes = seasons.changes_a_round(
        len(kinds), lambda a, b: RNG.choice(scores[kinds[a], kinds[b]], seasons.GAMES), RNG, 5000
    )
    print(f"Changes a round among three copies of one brain, above 8 others in Swiss waves: {changes:.2%}")


def round_of_twelve(folder: Path) -> None:
    compiled = SHORT_BRAIN.replace("def move", "from numba import njit\n@njit\ndef move")
    files = [folder / f"lead{ticks}.py" for ticks in range(5)]
    for ticks, file in enumerate(files):
        file.write_text(compiled.replace("5 *", f"{ticks + 2} *"))
    harness(folder, "league", "add", *map(str, files))
    print("\nA round of 12 compiled brains, 24 games a pairing (target 15 s)")
    for label, benched in (
        ("7 house rivals and 5 short brains", "planner"),
        ("With planner for one of those", "lead4"),
    ):
        harness(folder, "league", "retire", benched)
        seconds = [harness(folder, "league", "round").seconds for _ in range(3)]
        print(f"{label}: {statistics.median(seconds):.1f} s")
        harness(folder, "league", "add", benched)


def made_up(purpose: str, matches: Sequence[Match], done: Done | None = None) -> list[MatchResult]:
    results = []
    for index, match in enumerate(matches):
        goals = RNG.poisson(5, (2, match.games)).astype(float)
        facts = {"goals for": goals[0], "goals against": goals[1]}, 0, 0, 0, None, None, Comparison(), None
        results.append(MatchResult(match, goals[0] - goals[1], goals[1] - goals[0], *facts))
        if done:
            done(index, results[-1])
    return results


def long_league(folder: Path, versions: int, rounds: int) -> None:
    """Versions arrive steadily on 10 lines. The rounds are the league's own, with made-up scores."""
    with Workspace.open(folder) as workspace, workspace.transaction():
        store, brief, verdict = workspace.store, Brief(goal="Win."), Verdict(outcome="accepted", reason="")
        played = 0
        for seed in range(10):
            store.add_line(Line(name=f"line{seed}", arena="soccer", role="team", seed=seed))
        for number in range(versions + 10):
            line, cycle = f"line{number % 10}", number // 10
            brain = store.add_brain(Brain(f"{SHORT_BRAIN}# {number}\n"))
            version = Version(line=line, number=cycle + 1, cycle=cycle, brief=brief, brain=brain)
            store.save_verdict(version, verdict)
            for _ in range(100):
                workspace.book.charge_cpu(Charge(version.line, version.number, "gate", "games"), 1.0)
            while played < (number - 9) * rounds // versions:
                played = play_round(LeagueStore(workspace, "soccer"), made_up, seasons.GAMES).number
    for command in ("table", "table --all", "matrix", "title"):
        seconds = statistics.median(harness(folder, "league", *command.split()).seconds for _ in range(3))
        print(f"{versions:,} versions, {rounds:,} rounds: league {command} takes {seconds:.2f} s")


if __name__ == "__main__":
    titles()
    real_scores()
    with tempfile.TemporaryDirectory() as scratch:
        round_of_twelve(Path(scratch))
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            long_league(Path(scratch), 200 * scale, 150 * scale)
