"""Writes several soccer brains into one file, in which each moves the players that were picked from it."""

import ast
import textwrap
from collections.abc import Sequence

import numpy as np

from brains.learners.protocol import Recruit, Written
from sim.npz import packed
from sim.soccer.arena import TEAM

MEMORY_SHARE = 200  # floats of `view.memory` for each player. A brain has that of the first player that it moves

HEAD = '''\
"""A team whose players are picked from other brains. Each of those thinks as if it had all five."""

import io as _io
from collections import namedtuple
from pathlib import Path

import numpy as np
from numba import njit
from numba.extending import is_jitted

_View = namedtuple("_View", {fields!r})
'''
FILES = '_FILES = dict(np.load(Path(__file__).with_suffix(".npz")))\n'
MEMBER = """

def brain_{number}():
    {name!r}
{code}
    return move


MOVE_{number}, PARAMS_{number} = brain_{number}(), namedtuple("Params", {names!r})(*{values!r})
"""
TURN = """
    if {number} in picks:
        first = {share} * picks.index({number})
        seen = _View({fields}, view.memory[first : first + {share}], PARAMS_{number}, view.rng)
        own = np.asarray(MOVE_{number}(seen))
        for player in range(5):
            if picks[player] == {number}:
                pushes[player, 0], pushes[player, 1] = own[player, 0], own[player, 1]"""
TAIL = """

def move(view):
    picks = {picks}
    pushes = np.zeros((5, 2)){turns}
    return pushes


if all(map(is_jitted, [{moves}])):
    move = njit(move)
"""


def team(squad: Sequence[Recruit], picks: Sequence[int] | None = None) -> Written:
    """With no picks, it is a practice brain, which finds them in `view.params`."""
    members = {number: each for number, each in enumerate(squad) if picks is None or number in picks}
    files = {
        f"brain_{n}": np.frombuffer(each.brain.arrays, np.uint8) for n, each in members.items() if each.brain.arrays
    }
    fields = ", ".join(f"view.{name}" for name in TEAM.columns())
    chosen = ", ".join(f"int(view.params[{player}])" for player in range(5))
    parts = [
        HEAD.format(fields=[*TEAM.columns(), "memory", "params", "rng"]),
        FILES * bool(files),
        *(_member(number, each) for number, each in members.items()),
        TAIL.format(
            picks=f"({chosen})" if picks is None else f"{tuple(picks)}  # {[squad[n].name for n in picks]}",
            turns="".join(TURN.format(number=number, share=MEMORY_SHARE, fields=fields) for number in members),
            moves=", ".join(f"MOVE_{number}" for number in members),
        ),
    ]
    return Written("".join(parts), packed(files) if files else b"")


def _member(number: int, recruit: Recruit) -> str:
    """As the body of a function, so that its names meet no other brain's."""
    tree = _OwnArrays(number).visit(ast.parse(recruit.brain.source))
    code = textwrap.indent(ast.unparse(tree), "    ")
    params = recruit.params
    return MEMBER.format(number=number, name=recruit.name, code=code, names=[*params], values=[*params.values()])


class _OwnArrays(ast.NodeTransformer):
    """The team has one `.npz`, which holds each brain's whole."""

    def __init__(self, number: int) -> None:
        self._file = ast.parse(f'_io.BytesIO(_FILES["brain_{number}"].tobytes())', mode="eval").body

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_path = isinstance(node.func, ast.Attribute) and node.func.attr == "with_suffix"
        return self._file if is_path and "__file__" in ast.unparse(node) else self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module == "__future__" else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)
