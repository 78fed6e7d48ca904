"""Walks to the nearby district in which it holds least, and strikes whatever is in the way."""

from typing import Any

from numba import njit

from sim.territory.rules import ATTACK, DISTRICTS


@njit
def destination(view: Any) -> tuple[float, float]:
    width, height = view.board[0] / DISTRICTS, view.board[1] / DISTRICTS
    found, lowest = (0.0, 0.0), 1e9
    for district in range(DISTRICTS * DISTRICTS):
        row, column = divmod(district, DISTRICTS)
        spot = (column + 0.5) * width, (row + 0.5) * height
        journey = abs(spot[0] - view.centre[0]) / width + abs(spot[1] - view.centre[1]) / height
        cost = view.districts[row, column] + 0.25 * journey
        if cost < lowest:
            found, lowest = spot, cost
    return found


@njit
def move(view: Any) -> int:
    to_x, to_y = destination(view)
    pick, lowest = 0, 1e9
    for number in range(view.count):
        cost = 0.12 * (abs(view.x[number] - to_x) + abs(view.y[number] - to_y)) - 0.45 * view.support[number]
        cost += 3 * view.spend[number] - 2 * view.gain[number] - view.cut_size[number]
        cost += 20 * (view.kind[number] == ATTACK and view.attack_wins[number] == 0)
        if cost < lowest:
            pick, lowest = number, cost
    return pick
