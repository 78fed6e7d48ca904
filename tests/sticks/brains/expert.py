"""Leaves the other player a pile that is a multiple of four whenever it can."""

WINNING_PERIOD = 4


def move(view):
    return view.pile % WINNING_PERIOD or 1
