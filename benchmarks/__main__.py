"""Prints each figure as the median of three runs. Nothing here passes or fails."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import baseline, kernels
from benchmarks.commands import harness, match_ticks_per_second, write_short_brains
from benchmarks.recipes import refusals_by_kind
from harness.evaluation.league.runner import LeagueRunner
from harness.matches.executor import Executor
from harness.workspace.folder import Workspace

RUNS = 3


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(RUNS))


def row(work: str, figure: str, target: str = "") -> None:
    print(f"{work:<58}{figure:>26}{target:>16}", flush=True)


def speeds(folder: Path) -> None:
    row("Ticks per CPU-second, sandbox on", "× baseline", "target")
    work = {
        "Physics alone, 256 games (advance)": (partial(kernels.physics_ticks_per_second, in_place=True), 1000),
        "Physics alone, 256 games (step)": (partial(kernels.physics_ticks_per_second, in_place=False), 1000),
        "daa against daa, 256 games": (partial(match_ticks_per_second, folder, "daa", 256), 300),
        "A short @njit file against daa, 256 games": (partial(match_ticks_per_second, folder, "compiled.py", 256), 250),
        "planner against daa, 32 games": (partial(match_ticks_per_second, folder, "planner", 32), 4.5),
        "A short plain file against daa, 32 games": (partial(match_ticks_per_second, folder, "plain.py", 32), 30),
    }
    for name, (measure, target) in work.items():
        row(
            name,
            f"{statistics.median(measure() / baseline.ticks_per_cpu_second() for _ in range(RUNS)):,.1f}",
            f"{target:,}",
        )
    unit, seconds = median(baseline.ticks_per_cpu_second), median(kernels.lookahead_seconds)
    row(
        "Lookahead, 5 players × 49 moves × 40 ticks",
        f"{seconds * 1e6:.1f} µs, {seconds * unit:.3f} ticks",
        "0.14 ticks",
    )
    row("The baseline itself", f"{unit:,.0f} ticks/s")


def waits(folder: Path) -> None:
    row("\nWall time, with compiled code cached", "", "")
    for command, target in (
        ("--help", "0.3 s"),
        ("play chaser daa --games 16", "2.5 s"),
        ("same sweepers sweepers", ""),
        ("check compiled.py --brief briefs/open.md", ""),
        ("run --brief briefs/open.md --dry-run", ""),
    ):
        row(f"harness {command}", f"{median(lambda: harness(folder, *command.split()).seconds):.2f} s", target)  # noqa: B023
    row(
        "harness run --brief briefs/open.md (once)",
        f"{harness(folder, 'run', '--brief', 'briefs/open.md').seconds:.0f} s",
    )
    for command in ("league table", "ledger show", "notebook demo-open"):
        row(f"harness {command}", f"{median(lambda: harness(folder, *command.split()).seconds):.2f} s")  # noqa: B023


def round_seconds(folder: Path, workers: int) -> float:
    with Workspace.open(folder / "rounds") as workspace, Executor(workers) as executor:
        started = time.perf_counter()
        list(LeagueRunner(workspace, executor).rounds("soccer", games=8))
        return time.perf_counter() - started


def scaling(folder: Path) -> None:
    row("\nScaling", "", "")
    one, two = (median(partial(round_seconds, folder, workers)) for workers in (1, 2))
    row("A league round of the house rivals, 1 core then 2", f"{one:.1f} s, {two:.1f} s: {one / two:.2f}×", "1.7×")
    few, many = (harness(folder, "play", "daa", "daa", "--games", n, watch_memory=True) for n in ("2048", "20480"))
    row("2,048 games, then 10 times as many", f"{few.seconds:.1f} s, {many.seconds:.1f} s", "about 10×")
    row("Their largest process", f"{few.peak_megabytes:.0f} MB, {many.peak_megabytes:.0f} MB", "400 MB")


def recipes(folder: Path) -> None:
    row("\nModel-labelled briefs that the fixed no-recipe checks refuse", "")
    for kind, (refused, count) in refusals_by_kind(folder / "empty").items():
        row(kind, f"{refused} of {count}")


with tempfile.TemporaryDirectory() as scratch:
    write_short_brains(Path(scratch))
    for part in (speeds, waits, scaling, recipes):
        part(Path(scratch))
