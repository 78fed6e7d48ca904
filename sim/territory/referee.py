"""A batch of Territory games. Player 0 is the first seat, and the others are the second seat's rows."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numba import int64
from numpy.typing import NDArray

from sim.arena import GAME_BITS, LONGEST_ROTATION, Board, Floats, IllegalMove, Ints
from sim.chance import keys_of
from sim.compiled import inlined, kernel, reads, stack_array, writes
from sim.territory import tally, views
from sim.territory.adjustable import Format, TerritoryRules
from sim.territory.offers import draw_offers
from sim.territory.rules import MOST_OFFERS, SIGHT
from sim.territory.tick import play_tick
from sim.territory.world import MAX_PLAYERS, RULES, SHIFT, WORLDS, World, new_worlds, one_of, settle, wall_in

FIRST_BODY = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
START_GAP = 7  # the least between two starts, along x or along y
EVENTS = {
    "lost_to_enemies": tally.LOST_TO_ENEMIES,
    "lost_to_splits": tally.LOST_TO_SPLITS,
    "land_lost": tally.LAND_LOST,
}

_centres, _moves = stack_array((MAX_PLAYERS, 2)), stack_array((MAX_PLAYERS, 3), int64)


def starting_places(form: Format, seed: int) -> Ints:
    """Each player's first place, (players, 2).

    The games of a rotation share one layout, and each seats the players one place further on.
    """
    match, game = divmod(seed, 1 << GAME_BITS)
    return np.roll(_layout(form, match, game // min(form.players, LONGEST_ROTATION)), -game, axis=0)


@functools.lru_cache(maxsize=64)
def _layout(form: Format, match: int, number: int) -> Ints:
    rng, places = np.random.default_rng([number, match]), list[Ints]()
    while len(places) < form.players:
        place = rng.integers(1, (form.width - 1, form.height - 1))
        if all(abs(place - other).max() >= START_GAP for other in places):
            places.append(place)
    return rng.permutation(places)


class TerritoryGames:
    def __init__(
        self, form: Format, seeds: Sequence[int], ticks: int, boards: Sequence[Board], rules: TerritoryRules
    ) -> None:
        games, (self._first, self._others) = len(seeds), boards
        self._form, self._rules, self._length, self._tick = form, rules, ticks, 0
        self.worlds, self._keys = new_worlds(games, form.width, form.height, form.players), keys_of(seeds, 1).ravel()
        self._starts = np.array([starting_places(form, seed) for seed in seeds])
        self._offers = np.zeros((games, form.players, MOST_OFFERS, 3), np.int64)
        self._offered, self._toward = np.zeros((games, form.players), np.int64), np.zeros(self._offers.shape[:3])
        self._counted = self._events = np.zeros((games, len(EVENTS)), np.int64)
        self._counted_at = 0  # the tick
        for game, places in enumerate(self._starts.tolist()):
            wall_in(self.worlds, game)
            for player, (x, y) in enumerate(places):
                for dx, dy in FIRST_BODY:
                    settle(self.worlds, game, player, x + dx, y + dy, True)

    def show(self) -> Sequence[int]:
        if self._tick == self._length:
            return ()
        first, others = self._first, self._others
        boards = first.views, others.views, first.acting, others.acting
        _show(self.worlds, self._offers, self._offered, self._toward, self._rules, self._keys, self._length, *boards)
        return 0, 1

    def advance(self) -> None:
        self._tick += 1
        moves = self._first.moves, self._others.moves
        if (culprit := _play(self.worlds, self._offers, self._offered, self._toward, self._rules, *moves)) >= 0:
            game, player = divmod(culprit, self._form.players)
            move = moves[1][culprit - game - 1] if player else moves[0][game]
            reason = f"{move:g} should be a whole number from 0 to view.count - 1 ({self._offered[game, player] - 1})"
            raise IllegalMove(min(player, 1), game, reason)

    def events(self, seat: int) -> Mapping[str, NDArray[Any]]:
        if self._counted_at != self._tick:
            before, self._counted = self._counted, self.worlds.counts[:, 0, list(EVENTS.values())]
            self._events, self._counted_at = self._counted - before, self._tick
        return dict(zip(EVENTS, self._events.T, strict=True))

    def cells(self, seat: int) -> NDArray[np.uint8]:
        body, land = self.on_board(self.worlds.body), self.on_board(self.worlds.land)
        codes: NDArray[np.uint8] = 2 * land - (land > body)
        return codes

    def on_board(self, plane: NDArray[Any]) -> NDArray[Any]:
        """A plane without its margin of walls, as (games, height, width)."""
        padded = plane.reshape(len(plane), -1, 1 << self.worlds.facts[0, SHIFT])
        return padded[:, SIGHT:-SIGHT, SIGHT : SIGHT + self._form.width]

    def ticks_played(self) -> int:
        return self._tick * len(self._keys)

    def scores(self) -> Floats:
        return _by_seat(100 * self.worlds.counts[..., tally.LAND] / (self._form.width * self._form.height))

    scores_so_far = scores

    def diagnostics(self) -> Mapping[str, Floats]:
        found = tally.diagnostics(self.worlds.counts, max(self._tick, 1), self._rules.energy_a_charge, self._starts)
        return {name: _by_seat(values) for name, values in found.items()}


def _by_seat(values: Floats) -> Floats:
    return np.column_stack([values[:, 0], values[:, 1:].mean(axis=1)])


@inlined
def _is_offered(choice: float, count: int) -> bool:
    return 0 <= choice < count and choice == int(choice)


TURN = (WORLDS, writes(4, int64), writes(2, int64), writes(3), RULES)


@kernel(*TURN, reads(1, int64), int64, writes(2), writes(2), writes(1, int64), writes(1, int64))
def _show(
    worlds: World,
    offers: Ints,
    offered: Ints,
    toward: Floats,
    rules: TerritoryRules,
    keys: Ints,
    ticks: int,
    first: Floats,
    others: Floats,
    first_acts: Ints,
    others_act: Ints,
) -> None:
    """Draw each player's offers, and write its view. A player that is out, or has nothing on offer, is not asked."""
    players, centres = offered.shape[1], _centres()
    for game in range(len(offered)):
        world = one_of(worlds, game)
        alive = views.find_centres(world, centres)
        for player in range(players):
            row = game * (players - 1) + player - 1
            count = offered[game, player] = draw_offers(world, player, rules, keys[game], offers[game, player])
            (others_act if player else first_acts)[row if player else game] = count > 0
            if count:
                view = others[row] if player else first[game]
                views.write_view(world, player, offers[game, player, :count], centres, alive, ticks, rules, view)
                for index in range(count):
                    toward[game, player, index] = view[views.TOWARD + index]


@kernel(*TURN, reads(1), reads(1))
def _play(
    worlds: World, offers: Ints, offered: Ints, toward: Floats, rules: TerritoryRules, first: Floats, others: Floats
) -> int:
    """Play one tick of each game.

    Returns game * players + player for an illegal move, or -1. The first seat's is reported before any other.
    """
    games, players = offered.shape
    moves = _moves()[:players]
    for game in range(games):
        if offered[game, 0] and not _is_offered(first[game], offered[game, 0]):
            return int(game * players)
    for game in range(games):
        for player in range(players):
            count = offered[game, player]
            choice = others[game * (players - 1) + player - 1] if player else first[game]
            if count and not _is_offered(choice, count):
                return int(game * players + player)
            for part in range(3):
                moves[player, part] = offers[game, player, int(choice), part] if count else 0
            if count:
                worlds.counts[game, player, tally.MOVES] += 1
                worlds.counts[game, player, tally.TOWARD] += int(tally.TOWARD_STEPS * toward[game, player, int(choice)])
        play_tick(worlds, game, moves, rules)
    return -1
