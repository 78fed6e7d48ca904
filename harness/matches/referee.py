"""Plays batches in lockstep, and keeps the seats warm between them."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import cast

import numpy as np

from harness.arenas.plugins import showing_its_errors
from harness.arenas.registry import SHIPPED_ARENAS, load_arena
from harness.files import write_atomically
from harness.matches import operating_system
from harness.matches.batches import Batch, BatchResult, split
from harness.matches.channel import SeatPlan
from harness.matches.compile_locks import CompileLocks
from harness.matches.fork_server import ForkServer
from harness.matches.handicap import HandicappedGames
from harness.matches.kept_games import KeptGames
from harness.matches.match import Comparison, Fault, Player
from harness.matches.observers import SampledGames, ShadowedGames, TapedGames
from harness.matches.seat_handle import Seat
from harness.matches.staging import stage
from harness.matches.trial import trial_match
from sim.arena import Arena, Board, Floats, Games, IllegalMove, OpenGames, Role

MAX_IDLE_SEATS = 16
PASSED = "passed"
SECONDS_BETWEEN_REPORTS = 0.25


class Referee:
    """The player of one worker's batches. It holds the games, and asks each seat for its moves."""

    def __init__(self, fork_server: ForkServer, sandbox: bool, report: Callable[[float], None]) -> None:
        self._fork_server, self._sandbox, self._report = fork_server, sandbox, report
        self._cores = operating_system.cores()
        self._seats: list[Seat] = []  # the least recently used first
        self._retired_seconds, self._first_loads = 0.0, CompileLocks()

    def cpu_seconds(self) -> float:
        return time.process_time() + self._retired_seconds + sum(seat.cpu_seconds() for seat in self._seats)

    def play(self, batch: Batch) -> BatchResult:
        reference = batch.match.arena
        with nullcontext() if reference in SHIPPED_ARENAS else showing_its_errors(f"{reference} failed during a game"):
            try:
                return self._play(
                    batch, [self._plan(*each[:2], reference) for each in batch.seating(load_arena(reference))]
                )
            finally:
                self._first_loads.release_all()

    def _plan(self, player: Player, role: Role, reference: str) -> SeatPlan:
        """A player's plan. One that opts out of bounds checks first plays a trial with them, once."""
        plan = stage(player, load_arena(reference), role, self._sandbox)
        if not player.brain.program.may_opt_out:
            return plan
        verdict = plan.folder.with_suffix(".checked")  # where no sandbox can reach it
        if not verdict.exists():
            batch = split(trial_match(player, reference, role), workers=1)[0]
            arena = load_arena(reference)
            faults = self._play(batch, [stage(p, arena, r, self._sandbox) for p, r, _ in batch.seating(arena)]).faults
            self._first_loads.release_all()
            if any(each.kind != "raised" for each in faults.values()):  # which may not happen again
                return plan
            write_atomically(verdict, "failed" if faults else PASSED)
        return replace(plan, may_skip_checks=verdict.read_text(encoding="utf-8") == PASSED)

    def _play(self, batch: Batch, plans: Sequence[SeatPlan]) -> BatchResult:
        match, arena = batch.match, load_arena(batch.match.arena)
        seating = batch.seating(arena)
        self._first_loads.claim((plan.folder for plan in plans), lambda: self._report(0))
        alone = [player.brain.id in batch.isolated for player, _, _ in seating]
        seats = self._take_seats([replace(plan, alone=each) for plan, each in zip(plans, alone, strict=True)])
        seeds, ticks = [match.game_seed(game) for game in batch.games], match.ticks or arena.ticks
        started = time.process_time()
        with operating_system.claimed_core(self._cores) as core:
            operating_system.pin(0, core)
            boards = _begin(batch, arena, seats, seeds, core)
            faults = self._set_up(seats)
            unwatched = arena.start(seeds, ticks, boards[: len(arena.seats)], **dict(match.rules))
            games, keeper = _watched(unwatched, boards, batch, arena), None
            if count := sum(game < match.first_game + match.kept_games for game in batch.games):
                board, logs = boards[batch.seat], seats[batch.seat].logs()
                keeper = KeptGames(games, unwatched, board, logs, batch.seat, arena, count)
            faults = faults or self._run(keeper or games, seats, ticks, arena.patience)
        referee_seconds = time.process_time() - started
        seat_seconds, thinking_seconds = (
            [seat.playing_seconds() for seat in seats],
            seats[batch.seat].thinking_seconds(),
        )
        for seat in seats:
            seat.rest()
        self._retire([seat for place, seat in enumerate(seats) if place in faults or seat.plan.alone])
        compared = games.comparison if isinstance(games, ShadowedGames) else Comparison()
        compared = replace(compared, fault=faults.pop(len(arena.seats), None))
        tapes = games.tapes() if isinstance(games, TapedGames | SampledGames) and not faults else []
        ticks_played = games.ticks_played()
        diagnostics: Mapping[str, Floats]
        if faults or compared.difference or compared.fault:
            scores, diagnostics = np.zeros((len(seeds), len(arena.seats))), {}
        else:
            scores, diagnostics = _outcome(games, len(seeds), ticks, arena)
        return BatchResult(
            ticks=ticks_played,
            referee_seconds=referee_seconds,
            seat_seconds=seat_seconds,
            thinking_seconds=thinking_seconds,
            scores=scores,
            diagnostics=diagnostics,
            faults=faults,
            comparison=compared,
            trespass=seats[batch.seat].trespass,
            tapes=tapes,
            kept=keeper.records() if keeper and not faults else [],
        )

    def _set_up(self, seats: Sequence[Seat]) -> dict[int, Fault]:
        """Make each seat ready for the batch, and return the faults of those that cannot be, by seat."""
        faults = {place: seat.set_up(lambda: self._report(0)) for place, seat in enumerate(seats)}
        return {place: fault for place, fault in faults.items() if fault}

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
                if tick < len(seats):  # by when each has usually had a turn
                    self._first_loads.release(seats[place].plan.folder)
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
                self._first_loads.release_all()
                faults = _excesses(seats, tick, games.ticks_played(), patience)
        return _excesses(seats, tick, games.ticks_played(), patience) | faults

    def _take_seats(self, plans: Sequence[SeatPlan]) -> list[Seat]:
        self._retire([seat for seat in self._seats if seat.plan in plans and seat.has_died()])
        taken: list[Seat] = []
        for plan in plans:
            warm = (seat for seat in self._seats if seat.plan == plan and seat not in taken)
            taken.append(next(warm, None) or Seat(plan, self._fork_server))
        idle = [seat for seat in self._seats if seat not in taken]
        self._seats = idle + taken
        self._retire(idle[:-MAX_IDLE_SEATS])
        return taken

    def _retire(self, seats: Sequence[Seat]) -> None:
        for seat in seats:
            seat.stop()
            self._retired_seconds += seat.cpu_seconds()
            self._seats.remove(seat)


def _begin(batch: Batch, arena: Arena, seats: Sequence[Seat], seeds: Sequence[int], core: int) -> list[Board]:
    """Give each seat its generators, tunable values and weights for a batch, and return the seats' boards."""
    match, boards = batch.match, []
    for index, (seat, (player, _, place)) in enumerate(zip(seats, batch.seating(arena), strict=True)):
        if batch.is_players(index):
            params = [tuple(match.params(game)) for game in batch.games]
        else:
            params = [tuple(player.brain.program.params.values())] * len(seeds)
        boards.append(seat.begin(seeds, place, arena.rows(place), params, core, arena.patience))
        if player.weights is not None:
            rows = [match.variant(game) if batch.is_players(place) else 0 for game in batch.games]
            seat.put_weights(player.weights, rows)
    return boards


def _watched(games: Games, boards: Sequence[Board], batch: Batch, arena: Arena) -> Games:
    match = batch.match
    if match.starts is not None:
        cast(OpenGames, games).place(batch.seat, match.starts[np.array(batch.games) % len(match.starts)])
    if match.shadow:
        return ShadowedGames(games, boards, batch, arena.seats[batch.seat])
    if match.handicap:
        theirs = {seat: board for seat, board in enumerate(boards) if not batch.is_players(seat)}
        return HandicappedGames(games, theirs, match.handicap, [match.game_seed(game) for game in batch.games])
    if match.sampled:
        return SampledGames(games, boards[batch.seat], batch.seat, arena, match.sampled, match.sampled_every)
    opponents = boards[(batch.seat + 1) % len(boards)] if match.spectate and not arena.crowd else None
    pictured = match.spectate or match.pictured
    return TapedGames(games, boards[batch.seat], batch.seat, arena, opponents, pictured) if match.record else games


def _outcome(games: Games, count: int, ticks: int, arena: Arena) -> tuple[Floats, Mapping[str, Floats]]:
    """The finished games' scores and diagnostics. Raises ValueError if the arena gave impossible ones."""
    scores, diagnostics, shape = np.asarray(games.scores(), float), games.diagnostics(), (count, len(arena.seats))
    for name, values in {"scores": scores, **diagnostics}.items():
        if np.shape(values) != shape:
            raise ValueError(f"`{name}` should have a number for each of the {shape[1]} seats, not {values[0]}")
    if not (abs(scores) <= arena.forfeit_loss).all():
        worst = scores.flat[np.argmax(abs(scores))]
        raise ValueError(f"A score was {worst:g}. It must be within `forfeit_loss` ({arena.forfeit_loss:g}) of 0")
    wins = scores * (trials := arena.trials(ticks)) / 100
    if odd := scores[(abs(wins - wins.round()) > 1e-6) | (wins < 0) | (wins > trials)].tolist():
        raise ValueError(f"A score was {odd[0]:g}, which is no percentage of {trials} won. For others, drop `win_rate`")
    return scores, diagnostics


def _excesses(seats: Sequence[Seat], tick: int, moves: int, patience: float) -> dict[int, Fault]:
    """The faults of the seats that have used too much CPU or disk, by seat."""
    slow = Fault("slow", f"{patience * 1000:g} ms", tick)
    found = (seat.alive and (slow if seat.is_slow(moves, patience) else seat.flooding(tick)) for seat in seats)
    return {place: fault for place, fault in enumerate(found) if fault}
