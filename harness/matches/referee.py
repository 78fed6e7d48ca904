"""Plays batches in lockstep, and keeps the seats warm between them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.arenas import load_arena
from harness.matches import host
from harness.matches.batches import Batch, BatchResult
from harness.matches.channel import SeatPlan
from harness.matches.match import Comparison, Fault
from harness.matches.nursery import Nursery
from harness.matches.seat import SILENT_SECONDS, Seat
from harness.matches.shadow import Shadowed
from harness.matches.staging import stage
from sim.arena import Games, IllegalMove

MOST_IDLE_SEATS = 16
SECONDS_BETWEEN_REPORTS = 0.25


class Referee:
    def __init__(self, nursery: Nursery, sandbox: bool, report: Callable[[float], None]) -> None:
        self._nursery, self._sandbox, self._report = nursery, sandbox, report
        self._cores = host.cores()
        self._seats: list[Seat] = []  # the least recently used first
        self._retired_seconds = 0.0

    def cpu_seconds(self) -> float:
        return time.process_time() + self._retired_seconds + sum(seat.cpu_seconds() for seat in self._seats)

    def play(self, batch: Batch) -> BatchResult:
        match, arena = batch.match, load_arena(batch.match.arena)
        seating = batch.seating(arena)
        seats = self._take_seats([stage(player, arena, role, self._sandbox) for player, role, _ in seating])
        seeds, ticks = [match.game_seed(game) for game in batch.games], match.ticks or arena.ticks
        started = time.process_time()
        with host.claimed_core(self._cores) as core:
            host.pin(0, core)
            boards = [
                seat.begin(seeds, place, player.brain.program.params.values(), core, arena.patience)
                for seat, (player, _, place) in zip(seats, seating, strict=True)
            ]
            games = arena.start(seeds, ticks, boards[: len(arena.seats)])
            if match.shadow:
                games = Shadowed(games, boards, batch, arena.seats[batch.seat])
            faults = self._run(games, seats, ticks, arena.patience)
        costs = games.ticks_played(), time.process_time() - started, [seat.playing_seconds() for seat in seats]
        for seat in seats:
            seat.rest()
        self._retire([seats[place] for place in faults])
        compared = games.comparison if isinstance(games, Shadowed) else Comparison()
        compared = replace(compared, fault=faults.pop(len(arena.seats), None))
        return BatchResult(*costs, games.scores(), games.diagnostics(), faults, compared, seats[batch.seat].trespass)

    def _run(self, games: Games, seats: Sequence[Seat], ticks: int, patience: float) -> dict[int, Fault]:
        def report() -> None:
            self._report(games.ticks_played() / ticks)

        faults: dict[int, Fault] = {}
        tick, next_report = 0, time.monotonic() + SECONDS_BETWEEN_REPORTS
        while not faults and (turn := games.show()):
            for place in turn:
                seats[place].ask()
            for place in turn:
                if fault := seats[place].wait(tick, report):
                    faults[place] = fault
            if faults:
                break
            try:
                games.advance()
            except IllegalMove as move:
                faults[move.seat] = Fault("illegal", str(move), tick)
                break
            tick += 1
            if time.monotonic() > next_report:
                next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS
                report()
                faults = _excesses(seats, tick, games.ticks_played(), patience)
        return _excesses(seats, tick, games.ticks_played(), patience) | faults

    def _take_seats(self, plans: Sequence[SeatPlan]) -> list[Seat]:
        taken: list[Seat] = []
        for plan in plans:
            warm = (seat for seat in self._seats if seat.plan == plan and seat not in taken)
            taken.append(next(warm, None) or Seat(plan, self._nursery))
        idle = [seat for seat in self._seats if seat not in taken]
        self._seats = idle + taken
        self._retire(idle[:-MOST_IDLE_SEATS])
        return taken

    def _retire(self, seats: Sequence[Seat]) -> None:
        for seat in seats:
            seat.stop()
            self._retired_seconds += seat.cpu_seconds()
            self._seats.remove(seat)


def _excesses(seats: Sequence[Seat], tick: int, moves: int, patience: float) -> dict[int, Fault]:
    """Of CPU and of disk."""
    slow, allowed = Fault("slow", f"{patience * 1000:g} ms", tick), SILENT_SECONDS + moves * patience
    found = (seat.alive and (slow if seat.playing_seconds() > allowed else seat.flooding(tick)) for seat in seats)
    return {place: fault for place, fault in enumerate(found) if fault}
