"""`make bench-report`: how long the web pages take, for a long made-up history and for a real league's games."""

import random
import statistics
import tempfile
from pathlib import Path

from benchmarks.commands import harness
from benchmarks.league import made_up
from benchmarks.ledger import BRIEF, add_turn
from checks.intervals import Estimate
from harness import shipped
from harness.arenas.brain import Brain
from harness.evaluation.league import scorecards
from harness.evaluation.league.rounds import play_round
from harness.evaluation.league.store import LeagueStore
from harness.workspace.folder import Workspace
from harness.workspace.recording import read_recording
from harness.workspace.records import Line, Note, Verdict, Version

LINES, TURNS, ROUNDS, GAMES = 10, 12, 30, 16
REWRITTEN = 0.2  # of a brain's lines, in each version


def fill(workspace: Workspace, versions: int) -> None:
    """Every version has a real author's brain and prompts, with some lines changed, and half are accepted."""
    store, cycle, rng = workspace.store, read_recording(shipped.RECORDINGS / "open.json").cycles[0], random.Random(0)
    for name in (f"line{number}" for number in range(LINES)):
        store.add_line(Line(name=name, arena="soccer", role="team", seed=1))
        lines = str(cycle.source).split("\n")
        for number in range(1, versions // LINES + 1):
            lines = [
                f"{each.split('  # ')[0]}  # {rng.random():.6f}" if rng.random() < REWRITTEN else each for each in lines
            ]
            verdict = Verdict(
                outcome="accepted" if number % 2 else "rejected", reason=cycle.reason, gain=Estimate(1, 1, 8)
            )
            baseline = store.incumbent(name).number if number > 1 else None
            version = Version(
                line=name,
                number=number,
                cycle=number - 1,
                brief=BRIEF,
                parent=baseline,
                baseline=baseline,
                brain=store.add_brain(Brain("\n".join(lines))),
                submission=cycle.submission,
                proposed="submitted",
            )
            version = store.save_verdict(version, verdict)
            store.save_opening(version, cycle.opening)
            store.add_note(name, Note(version=number, text=cycle.summary))
            for turn in range(TURNS):
                add_turn(workspace, version, turn)
    archive = LeagueStore(workspace, "soccer")
    scorecards.score(archive, made_up, scorecards.subjects(archive), GAMES, visible=False)
    for _ in range(ROUNDS):
        play_round(archive, made_up, GAMES)


def long_history(folder: Path, versions: int, runs: int) -> None:
    with Workspace.open(folder) as workspace, workspace.transaction():
        fill(workspace, versions)
    done = [harness(folder, "report", "--no-games", "--out", str(run), watch_memory=True) for run in range(runs)]
    seconds = statistics.median(each.seconds for each in done)
    print(f"{versions:,} versions: {seconds:.1f} s, {done[0].peak_megabytes:.0f} MB")


def real_games(folder: Path) -> None:
    harness(folder, "league", "round", "--games", "2")
    first, second = (harness(folder, "report").seconds for _ in range(2))
    print(f"The house league's 28 games: {first:.1f} s, and {second:.1f} s when they are kept")
    for out in ("game.html", "game.gif", "game.mp4"):
        seconds = harness(folder, "replay", "snooker", "wall", "--out", out).seconds
        print(f"replay to {out}: {seconds:.1f} s, {(folder / out).stat().st_size / 1e3:,.0f} kB")


if __name__ == "__main__":
    for count, repeats in ((200, 3), (2000, 1)):
        with tempfile.TemporaryDirectory() as scratch:
            long_history(Path(scratch), count, repeats)
    with tempfile.TemporaryDirectory() as scratch:
        real_games(Path(scratch))
