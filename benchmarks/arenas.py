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
from harness.arenas import house_brains, load_arena
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from sim.arena import Board

RUNS, BATCH = 3, 256
CROWDED_GAMES, MOST_NEIGHBOURS = 900, 4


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


def crowded_starts() -> None:
    """One brain plays all 30, and each game gives one player's start and land."""
    house = house_brains("territory")
    with Executor() as executor:
        for name in ("hermit", "hoarder"):
            player = Player(name, house[name])
            [result] = executor.play([Match("territory:crowd", player, player, CROWDED_GAMES, 0)])
            near = np.minimum(result.measures["neighbours at the start"], MOST_NEIGHBOURS)
            cells = {int(count): estimate(200 * result.scores[near == count]) for count in np.unique(near)}
            print(
                name, *(f"{n} near: {each} cells ({each.count})" for n, each in cells.items()), sep="\n  ", flush=True
            )


with tempfile.TemporaryDirectory() as scratch:
    speeds(Path(scratch))
crowded_starts()
