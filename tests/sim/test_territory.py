from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from sim.arena import IllegalMove
from sim.territory import tally
from sim.territory.adjustable import Format, TerritoryRules
from sim.territory.rules import ATTACK, CLAIM, DIRECTIONS, STRIKE
from tests.sim.table import Table

pytestmark = pytest.mark.xdist_group("territory")
AROUND = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


def brawler(seed, fury=0.3):
    """Compact enough to last, and rash enough to meet every rule."""
    rng = np.random.default_rng(seed)

    def choose(seat, seen):
        worth = rng.random(seen.kind.shape) + fury * (seen.toward + seen.contested + (seen.kind == ATTACK))
        worth += (
            0.3 * seen.support
            + 0.5 * np.minimum(seen.gain, 1)
            + (seen.kind == STRIKE) * (seen.spend - 2.5 * (seed % 2))
        )
        return np.where(np.arange(22) < seen.count[:, None], worth, -99).argmax(axis=1)

    return choose


def parts_of(cells):
    left, parts = set(cells), []
    for seed in reversed(cells):
        if seed in left:
            left.remove(seed)
            parts.append([seed])
            for x, y in parts[-1]:
                found = left & {(x + dx, y + dy) for dx, dy in DIRECTIONS}
                left -= found
                parts[-1] += found
    return parts


class Rulebook:
    """The rules as the docs state them, on sets and lists."""

    def __init__(self, bodies, size, rules):
        self.bodies, self.size, self.rules, self.tick, self.seen = bodies, size, rules, 0, Counter()
        self.land, self.scars, self.energy = self.owners(), {}, [0] * len(bodies)

    def owners(self):
        return {cell: player for player, body in enumerate(self.bodies) for cell in body}

    def on_board(self, cells):
        return {(x, y) for x, y in cells if 0 <= x < self.size and 0 <= y < self.size}

    def border(self, player):
        beside = self.on_board((x + dx, y + dy) for x, y in self.bodies[player] for dx, dy in DIRECTIONS)
        return {cell for cell in beside - set(self.bodies[player]) if self.scars.get(cell, 0) <= self.tick}

    def strikes(self, player):
        owners, most = self.owners(), min(self.energy[player] // self.rules.energy_a_charge, self.rules.most_spent)
        return {
            ((x + dx, y + dy), direction, spend)
            for x, y in self.bodies[player]
            for direction, (dx, dy) in enumerate(DIRECTIONS)
            for line in [{owners.get((x + n * dx, y + n * dy), player) for n in (1, 2, 3)}]
            if len(line) == 1 and player not in line
            for spend in range(1, most + 1)
        }

    def wins(self, player, cell, owners):
        near = Counter(owners.get((cell[0] + dx, cell[1] + dy)) for dx, dy in AROUND)
        return near[player] > near[owners[cell]]

    def spike(self, cell, direction, spend):
        (x, y), (dx, dy), depth = cell, DIRECTIONS[direction], self.rules.spike_depth
        reach = [(n, side) for n in range(depth * spend) for side in range(-9, 9) if abs(side) < spend - n // depth]
        return self.on_board((x + n * dx + side * dy, y + n * dy + side * dx) for n, side in reach)

    def cut(self, player, cells):
        others = [body for other, body in enumerate(self.bodies) if other != player]
        left = (parts_of([cell for cell in body if cell not in cells]) for body in others)
        return sum(map(len, others)) - sum(max(map(len, parts), default=0) for parts in left)

    def lose(self, player, cells):
        self.bodies[player] = [cell for cell in self.bodies[player] if cell not in cells]
        self.scars |= dict.fromkeys(cells, self.tick + 1 + self.rules.scar_ticks)

    def play(self, moves):
        owners, failed = self.owners(), set()
        takes = {player: cell for player, (cell, _, spend) in moves.items() if not spend}
        for player, cell in takes.items():
            clash = list(takes.values()).count(cell) > 1
            if clash or (cell in owners and not self.wins(player, cell, owners)):
                failed.add(player)
                self.seen["clash" if clash else "failed attack"] += 1
                continue
            if cell in owners:
                self.bodies[owners[cell]].remove(cell)
                self.seen["capture"] += 1
            self.energy[player] += (self.land.get(cell, player) != player) + 2 * (cell in owners)
            self.bodies[player].append(cell)
            self.land[cell] = player
        spikes = {player: self.spike(*move) for player, move in moves.items() if move[2]}
        covers = Counter(cell for cells in spikes.values() for cell in cells)
        self.seen["overlap"] += any(count > 1 for count in covers.values())
        for player, cells in spikes.items():
            self.energy[player] -= moves[player][2] * self.rules.energy_a_charge
            self.seen[f"strike of {moves[player][2]}"] += 1
            self.land |= {cell: player for cell in cells if covers[cell] == 1}
            for other in set(range(len(self.bodies))) - {player}:
                self.lose(other, cells & set(self.bodies[other]))
        for player, body in enumerate(self.bodies):
            owed = ((self.tick + 1) % self.rules.ageing == 0) + self.rules.failure_cost * (player in failed)
            self.seen["limit"] += len(body) - self.rules.body_limit > owed
            self.lose(player, body[: max(owed, len(body) - self.rules.body_limit)])
            parts = parts_of(self.bodies[player])
            self.seen["split"] += len(parts) > 1
            self.lose(player, set(self.bodies[player]) - set(max(parts, key=len, default=())))
        self.tick += 1


def seat_of(player):
    return (1, player - 1) if player else (0, 0)


def offers_in(view):
    return [((int(view.x[n]), int(view.y[n])), int(view.direction[n]), int(view.spend[n])) for n in range(view.count)]


def body_in(view):
    return [tuple(cell) for cell in view.my_cells[: view.size].astype(int).tolist()]


def check_offers(book, player, view):
    offers, owners, border, strikes = offers_in(view), book.owners(), book.border(player), book.strikes(player)
    takes = {cell for cell, _, spend in offers if not spend}
    assert takes <= border and len(takes) == min(len(border), book.rules.border_offers)
    assert set(offers[len(takes) :]) <= strikes and len(set(offers)) == len(takes) + min(len(strikes), 12) == view.count
    for n, (cell, direction, spend) in enumerate(offers):
        wins = bool(spend or (cell in owners and book.wins(player, cell, owners)))
        covered = book.spike(cell, direction, spend) if spend else {cell} if wins or cell not in owners else set()
        assert view.kind[n] == (STRIKE if spend else ATTACK if cell in owners else CLAIM)
        assert (view.attack_wins[n], view.cut_size[n]) == (wins, book.cut(player, covered) if wins else 0)
        assert view.gain[n] == sum(book.land.get(each) != player for each in covered)
        assert view.land_owner[n] == (0 if cell not in book.land else 1 if book.land[cell] == player else 2)


def test_the_engine_plays_by_the_written_rules():
    seen = Counter()
    changes = [{"energy_a_charge": 1}] * 6 + [{}, {"ageing": 3, "scar_ticks": 1, "body_limit": 20, "spike_depth": 2}]
    for seed, rules in enumerate(changes):
        table, book = Table("territory", [seed], 220, **rules), None
        for _ in table.ticks(brawler(seed)):
            views = {p: table.view(*seat_of(p)) for p in range(6) if table.boards[min(p, 1)].acting[seat_of(p)[1]]}
            book = book or Rulebook([body_in(view) for view in views.values()], 40, TerritoryRules(**rules))
            assert set(views) == {player for player in range(6) if book.border(player)}
            for player, view in views.items():
                assert (body_in(view), view.energy) == (book.bodies[player], book.energy[player])
                if view.kind.any() or book.tick % 10 == 0:
                    check_offers(book, player, view)
            book.play({p: offers_in(v)[int(table.boards[min(p, 1)].moves[seat_of(p)[1]])] for p, v in views.items()})
        land = table.games.on_board(table.games.worlds.land)[0]
        assert {(x, y): land[y, x] - 1 for y, x in np.argwhere(land).tolist()} == book.land
        seen += book.seen
    assert {"clash", "failed attack", "capture", "split", "limit", "overlap", "strike of 1", "strike of 4"} <= set(seen)


def test_invariants_hold_on_the_large_board_over_long_matches():
    table, painted = Table("territory:crowd", [1, 2], 6000, energy_a_charge=4), np.zeros(2)
    worlds, on_board = table.games.worlds, table.games.on_board
    for tick, _ in enumerate(table.ticks(brawler(0, fury=0.1))):
        assert worlds.counts[..., tally.SIZE].max() <= 40 and worlds.counts[..., tally.ENERGY].min() >= 0
        if tick % 150:
            continue
        assert not worlds.marks.any() and (worlds.body == 255).sum() == worlds.body.size - 2 * 200 * 100
        for game, (body, land) in enumerate(zip(on_board(worlds.body), on_board(worlds.land), strict=True)):
            counts = worlds.counts[game]
            assert (land[body > 0] == body[body > 0]).all()
            assert list(np.bincount(land.ravel(), minlength=31)[1:]) == list(counts[:, tally.LAND])
            assert list(np.bincount(body.ravel(), minlength=31)[1:]) == list(counts[:, tally.SIZE])
            assert list(worlds.districts[game].sum(axis=1)) == list(counts[:, tally.LAND])
            for player in counts[:, tally.SIZE].nonzero()[0]:
                assert ndimage.label(body == player + 1)[1] == 1
                assert (worlds.body[game, worlds.cells[game, player, : counts[player, tally.SIZE]]] == player + 1).all()
            assert np.count_nonzero(land) >= painted[game]
            painted[game] = np.count_nonzero(land)
    assert painted.min() > 10_000 and worlds.counts[..., tally.STRIKES].sum() > 50


def test_a_player_takes_each_starting_place_in_turn():
    from sim.territory.referee import starting_places

    layouts = [starting_places(Format(6, 40, 40), 5 << 32 | game).tolist() for game in range(7)]
    assert sorted(each[0] for each in layouts[:6]) == sorted(layouts[0]) != sorted(layouts[6])


def test_the_land_in_sight_and_the_nearest_enemy_are_the_boards():
    table = Table("territory", [3], 120)
    for _ in table.ticks(brawler(3, fury=0)):
        view, land = table.view(0, 0), table.games.on_board(table.games.worlds.land)[0]
        x, y = (view.centre + 0.5).astype(int)
        assert (view.land == np.pad(np.minimum(land, 2), 6, constant_values=3)[y : y + 13, x : x + 13]).all()
        assert view.districts == pytest.approx((land == 1).reshape(5, 8, 5, 8).mean(axis=(1, 3)))
        others = [table.view(1, row) for row in table.boards[1].acting.nonzero()[0]]
        nearest = min(others, key=lambda other: np.hypot(*other.centre - view.centre))
        assert (view.enemy_cells == nearest.my_cells).all()
        assert view.centre + view.enemy_distance * view.enemy_direction == pytest.approx(nearest.centre)


def test_lookahead_foretells_a_duel():
    from sim.territory.lookahead import outcome
    from sim.territory.stepping import advance, body_cell, restore, standing, world_of

    strikes = 0
    for seed in range(8):
        table, expected = Table("territory:duel", [seed], 400), None
        for _ in table.ticks(brawler(2 * seed, fury=0.1)):
            if not all(board.acting[0] for board in table.boards):
                break
            views = [table.view(seat, 0) for seat in (0, 1)]
            assert expected in (None, [body_in(view) for view in views])
            picks = [int(board.moves[0]) for board in table.boards]
            moves = np.array(
                [[v.x[n], v.y[n], v.direction[n], v.spend[n]] for v, n in zip(views, picks, strict=True)], int
            )
            world = world_of(views[0])
            if views[0].tick % 2 == 0 and views[0].kind[picks[0]] != ATTACK and views[0].enemy_size < 40:
                assert -outcome(world, views[0], picks[0], 1)[2] == views[0].cut_size[picks[0]]
                restore(world)
            advance(world, moves)
            expected = [[body_cell(world, p, age) for age in range(standing(world, p)[0])] for p in (0, 1)]
            strikes += moves[:, 3].any()
    assert strikes


@pytest.mark.parametrize("move", [-1, 22, 0.5, np.nan, np.inf])
@pytest.mark.parametrize("seat", [0, 1])
def test_a_move_that_was_not_offered_is_illegal(seat, move):
    with pytest.raises(IllegalMove, match="whole number from 0") as caught:
        Table("territory", [0, 1]).finish(lambda each, seen: move if each == seat else 0)
    assert caught.value.seat == seat
