"""Each way in which one function's code can depend on something else. `EDIT` stands for a number that is edited."""

from collections import namedtuple

import numpy as np
from numba import float64, literally, njit, objmode, vectorize
from numba.experimental import jitclass
from numba.extending import overload, register_jitable

EDIT = 1

NUMBER, TABLE, LARGE = EDIT + 0, np.full(3, EDIT + 0), np.full(200_000, EDIT + 0.0)
Pair = namedtuple("Pair", ["right", "wrong"] if EDIT == 1 else ["wrong", "right"])


@njit
def untouched():
    return sum([each * each for each in range(4)])


@njit(cache=True)
def leaf():
    return EDIT


@njit(cache=True)
def middle():
    return leaf()


@njit
def retyped():
    return 1 if EDIT == 1 else 0


if EDIT == 2:

    @njit
    def retyped():
        return 2.0


@njit
def with_default(number=EDIT):
    return number


@njit(inline="always")
def pasted():
    return EDIT


@register_jitable
def overloaded():
    return leaf()


@njit
def new_pair():
    return Pair(1, 2)


@njit
def first_right(pairs):
    return pairs[0].right


@njit
def new_pairs():
    return [Pair(1, 2)]


Ball, Man = namedtuple("Ball", "x y"), namedtuple("Man", "x y")


@njit
def x_of(body):
    return body.x


@njit(*["int64(int64)"] if EDIT == 1 else [])
def once_declared(number):
    return number


@njit(*["int64(int64)"] if EDIT == 2 else [])
def later_declared(number):
    return number


def make(number):
    @njit
    def made():
        return number

    return made


first_made, second_made = make(0), make(EDIT)


@njit
def apply(function):
    return function()


@njit
def counting():
    yield EDIT


@njit
def countdown(steps):
    return EDIT if steps <= 0 else countdown(steps - 1)


@njit
def ping(steps):
    if steps <= 0:
        return EDIT
    return pong(steps - 1)


@njit
def pong(steps):
    if steps <= 0:
        return EDIT
    return ping(steps - 1)


@njit(float64(float64))
def declared(number):
    return number * EDIT


@njit
def literal(number):
    return literally(number) * EDIT


@njit
def in_python():
    with objmode(number="int64"):
        number = int("1") * EDIT
    return number + 0


@vectorize
def scaled(number):
    return number * EDIT


@jitclass([("number", float64)])
class Box:
    def __init__(self):
        self.number = leaf()


def folded():
    raise NotImplementedError


@overload(folded)
def fold():
    number = with_default(EDIT + 0.0)
    return lambda: number


# None of these changes when `EDIT` does, and each must then give the new number.
CALLERS = {
    "a constant": lambda: NUMBER,
    "an array": lambda: TABLE[1],
    "a large array": lambda: LARGE[1],
    "a callee's callee": lambda: middle(),
    "a return type": lambda: retyped(),
    "a default": lambda: with_default(),
    "an inlined body": lambda: pasted(),
    "an overload's callee": lambda: overloaded(),
    "the order of a tuple's fields": lambda: new_pair().right,
    "the same, inside a list": lambda: first_right(new_pairs()),
    "two tuples with the same fields": lambda: x_of(Ball(NUMBER, 0)) + x_of(Man(0, 0)),
    "a signature that is dropped": lambda: 1 + 2 * once_declared(0.5),
    "a signature that is added": lambda: 2 - 2 * later_declared(0.5),
    "a closure": lambda: first_made() + second_made(),
    "a function that is passed": lambda: apply(leaf),
    "a function that a library calls": lambda: next(iter(map(with_leaf, (0,)))),
    "a generator": lambda: next(counting()),
    "recursion": lambda: countdown(3),
    "mutual recursion": lambda: ping(3),
    "a declared signature": lambda: declared(1),
    "a literal": lambda: literal(1),
    "object mode": lambda: in_python(),
    "a ufunc": lambda: scaled(1.0),
    "a call while compiling": lambda: folded(),
    "a class": lambda: Box().number,
}


@njit
def with_leaf(number):
    return number + leaf()
