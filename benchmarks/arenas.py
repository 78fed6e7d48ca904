"""The speed of Territory and the pass rush, and what a crowded start costs. Nothing here passes or fails."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import baseline
from benchmarks.commands import harness
from checks.intervals import estimate
from harness.arenas.registry import house_brains, load_arena
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from sim.arena import Board, Floats
from sim.scenes import Tape
from sim.territory.arena import CROWD
from sim.territory.scenes import sketch
from sim.territory.tally import neighbours

RUNS, BATCH = 3, 256
LAYOUTS, MOST_NEIGHBOURS, EARLY = 100, 4, 300


def engine_reps_per_second() -> float:
    """The tackle aims at the quarterback and the guard at the tackle. Only the engine is timed."""
    arena, seconds = load_arena("passrush"), 0.0
    role, columns = arena.seats[0], arena.seats[0].columns()
    boards = [Board(np.zeros((BATCH, role.view_size)), np.zeros((BATCH, 3)), np.zeros(BATCH, np.int64)) for _ in "TG"]
    games = arena.start(range(BATCH), arena.ticks, boards)
    while True:
        started = time.process_time()
        is_on = games.show()
        seconds += time.process_time() - started
        if not is_on:
            return BATCH * arena.trials(arena.ticks) / seconds
        for board, aim in zip(boards, ("qb_pos", "opp_pos"), strict=True):
            board.moves[:, 1:] = board.views[:, columns[aim]]
        started = time.process_time()
        games.advance()
        seconds += time.process_time() - started


def speeds(folder: Path) -> None:
    reps, unit = statistics.median(engine_reps_per_second() for _ in range(RUNS)), baseline.ticks_per_cpu_second()
    print(f"The pass rush's engine: {reps:,.0f} reps a CPU-second, or {reps / unit:.0f} a baseline tick")
    for command in (
        "hermit hermit --arena territory --games 1024",
        "warlord hermit --arena territory --games 1024",
        "hermit hermit --arena territory --games 10240",
        "hermit hermit --arena territory:duel --games 1024",
        "hermit hermit --arena territory:crowd --games 64",
        "hermit hermit --arena territory:crowd --games 16 --ticks 15000",
        "bull anchor --arena passrush --games 2048",
        "starter starter --arena pettingzoo:connect_four_v3 --games 1024",
        f"starter steady --arena {Path('examples/pig/game.py').absolute()} --games 1024",
    ):
        words = "play", *command.split(), "--json"
        harness(folder, *words, "--games", "2", "--ticks", "20")  # compiles
        runs = [harness(folder, *words, watch_memory=True) for _ in range(RUNS)]
        wall, cpu = (
            statistics.median(each)
            for each in zip(*((r.seconds, json.loads(r.output)["cpu_seconds"]) for r in runs), strict=True)
        )
        print(f"play {command}: {wall:.1f} s, {cpu:.1f} CPU-s of play, {runs[0].peak_megabytes:.0f} MB", flush=True)


def starts_and_land(tape: Tape) -> Floats:
    """For each player: its neighbours at the start, and its land early and at the end."""
    grid, players = sketch(tape, range(len(tape["move"]))).grid, range(CROWD.players)
    assert grid
    first = grid.at(0)
    starts = np.array([np.argwhere(first == 2 * player + 2).mean(axis=0) for player in players])
    land = (np.bincount((grid.at(t).ravel() + 1) // 2, minlength=CROWD.players + 1)[1:] for t in (EARLY, CROWD.ticks))
    return np.column_stack([neighbours(starts), *land])


def crowded_starts(name: str, executor: Executor) -> None:
    """One brain plays all 30. A layout is one sample of the slope, since its players affect each other."""
    player, layouts = Player(name, house_brains(CROWD.name)[name]), []
    for seed in range(0, LAYOUTS, 2):
        matches = [Match(CROWD.name, player, player, 3, seed + n, record=True, pictured=True) for n in (0, 1)]
        layouts += [np.vstack([starts_and_land(tape) for tape in each.tapes]) for each in executor.play(matches)]
    near, _, land = np.vstack(layouts).T
    means = [f"{land[np.minimum(near, MOST_NEIGHBOURS) == count].mean():.0f}" for count in range(MOST_NEIGHBOURS + 1)]
    early, late = (estimate([np.polyfit(each[:, 0], each[:, column], 1)[0] for each in layouts]) for column in (1, 2))
    print(
        f"{name}: {', '.join(means)} cells by neighbours. Each is worth {early} by tick {EARLY}, and {late} in the end"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        speeds(Path(scratch))
    with Executor() as shared:
        for brain in ("hermit", "warlord", "hunter", "hoarder"):
            crowded_starts(brain, shared)
