"""Genetic programming, with DEAP's typed trees. One compiled interpreter plays every individual."""

import inspect
import random
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from brains.learners import soccer_words
from brains.learners.protocol import Arrays, Rollout, RolloutRequest, Terms, Weights, Written
from brains.learners.writing import MOVE


class Kind(type):
    """DEAP draws from a set of types, whose order would otherwise follow their addresses and spoil a seeded run."""

    def __hash__(cls) -> int:
        return ord(cls.__name__[0])


POINT, NUMBER, TRUTH = (Kind(name, (), {}) for name in ("Point", "Number", "Truth"))


class Word(NamedTuple):
    code: str
    gives: type
    takes: tuple[type, ...] = ()


CONSTANT = Word("{}", NUMBER)
GEOMETRY = (
    CONSTANT,
    *(Word(f"see.{name}", POINT) for name in ("me", "ball", "opponent", "closest_mate", "closest_opponent")),
    Word("OWN_GOAL", POINT),
    Word("THEIR_GOAL", POINT),
    Word("(see.ball + 10 * see.flight)", POINT),
    Word("between({}, {}, {})", POINT, (POINT, POINT, NUMBER)),
    Word("towards({}, {}, {})", POINT, (POINT, POINT, NUMBER)),
    Word("shifted({}, {}, {})", POINT, (POINT, NUMBER, NUMBER)),
    Word("corner({}, {})", POINT, (POINT, POINT)),
    CHOICE := Word("({1} if {0} else {2})", POINT, (TRUTH, POINT, POINT)),
    Word("distance({}, {})", NUMBER, (POINT, POINT)),
    Word("({} - {})", NUMBER, (NUMBER, NUMBER)),
    Word("({} < {})", TRUTH, (NUMBER, NUMBER)),
    Word("({}.real < {}.real)", TRUTH, (POINT, POINT)),
    Word("(see.flight.real < 0)", TRUTH),
    Word("(see.me == see.closest_mate)", TRUTH),
)
RICH = (
    *GEOMETRY,
    Word("intercept(see)", POINT),
    Word("strike(see, THEIR_GOAL)", POINT),
    Word("strike(see, {})", POINT, (POINT,)),
    Word("crossing(see, {})", POINT, (POINT,)),
    Word("(25.0 * see.depth_rank)", NUMBER),
    *(
        Word(f"(see.{role})", TRUTH)
        for role in ("ball_rank == 0", "ball_rank < 2", "depth_rank == 0", "depth_rank > 2")
    ),
)
VOCABULARIES = {"geometry": GEOMETRY, "rich": RICH}

LONGEST = 48  # words. A program is a row of (word, constant) pairs, the root first, padded with -1
PEOPLE, ELDERS, BOUTS, TICKS = 96, 32, 3, 900
TOURNAMENT, WAYS = 2, {"cross": 0.2, "branch": 0.25, "retune": 0.15, "edit": 0.4}
NEWCOMERS = 6  # at most, in a step. More would be mostly lucky ones, and would crowd out the proven
DOUBT, FADING = 4.0, 0.97  # a record counts as if it had so many more average steps, and old steps count for less
PER_WORD, PER_TERRITORY = 0.02, 0.08  # in goals
INTERPRETER = """

@njit(forceinline=True)
def where_to_go(see: Any, program: Any) -> complex:
    stack, top = program[1], 0
    for at in range(program[2] - 2, -1, -2):
        word = int(program[0][at])
{cases}
    return stack[0]


@njit
def move(view: Any) -> Any:
    end = 0
    while end < len(view.params) and view.params[end] >= 0:
        end += 2
    return act(view, (view.params, np.empty({longest}, np.complex128), end))
"""
PROGRAM = """

@njit
def where_to_go(see: Any, _: None) -> complex:
{}
"""


class Gp:
    """The elders play again at every step, so that luck does not keep a program alive."""

    def __init__(self, terms: Terms, rng: np.random.Generator) -> None:
        self._words = VOCABULARIES[terms.options["vocabulary"]]
        self._set = gp.PrimitiveSetTyped("where_to_go", [], POINT)
        self._set.addEphemeralConstant("constant", _any_number, NUMBER)
        for code, word in enumerate(self._words[1:], 1):
            if word.takes:
                self._set.addPrimitive(str, word.takes, word.gives, f"w{code}")
            else:
                self._set.addTerminal(None, word.gives, f"w{code}")
        random.seed(int(rng.integers(1 << 62)))  # DEAP draws from the global generator
        programs = [self._row(self._grown(self._set, POINT)) for _ in range(ELDERS)]
        self.state: Arrays = {"programs": np.array(programs), "leads": np.zeros(ELDERS), "steps": np.zeros(ELDERS)}

    def practice_brain(self) -> Written:
        cases = "\n".join(_case(code, word) for code, word in enumerate(self._words)).removeprefix("el")
        text = INTERPRETER.format(cases=textwrap.indent(cases, " " * 8), longest=LONGEST)
        return Written(inspect.getsource(soccer_words) + text)

    def best(self) -> Weights:
        program: Weights = self.state["programs"][np.argmax(self.state["leads"] / (self.state["steps"] + 4 * DOUBT))]
        return program

    def brain(self) -> Written:
        pairs = [(self._words[int(code)], number) for code, number in self.best().reshape(-1, 2) if code >= 0]
        program = PROGRAM.format(textwrap.indent(_statement(pairs), "    "))
        return Written(inspect.getsource(soccer_words) + program + MOVE.format(weights=None))

    def ask(self, rng: np.random.Generator) -> Sequence[RolloutRequest]:
        random.seed(int(rng.integers(1 << 62)))
        people = {row.tobytes(): row for row in self.state["programs"]}
        while len(people) < PEOPLE:
            if len(child := self._child()) <= LONGEST:
                people.setdefault((row := self._row(child)).tobytes(), row)
        self._people = np.array([*self.state["programs"], *list(people.values())[ELDERS - PEOPLE :]])
        return [RolloutRequest(self._people, PEOPLE, TICKS)] * BOUTS

    def tell(self, rng: np.random.Generator, played: Sequence[Rollout]) -> None:
        fitness = np.mean([each.scores + PER_TERRITORY * each.measures["% territory"] for each in played], axis=0)
        fitness -= PER_WORD * (self._people[:, ::2] >= 0).sum(axis=1)
        leads, steps = (FADING * np.pad(self.state[name], (0, PEOPLE - ELDERS)) for name in ("leads", "steps"))
        leads, steps = leads + fitness - fitness[:ELDERS].mean(), steps + 1
        order = np.argsort(-leads / (steps + DOUBT), kind="stable")
        is_new = order >= ELDERS
        kept = order[~is_new | (is_new.cumsum() <= NEWCOMERS)][:ELDERS]
        self.state = {"programs": self._people[kept], "leads": leads[kept], "steps": steps[kept]}

    def _child(self) -> Any:
        child, [way] = self._parent(), random.choices(list(WAYS), list(WAYS.values()))
        constants = [node for node in child if node.name == "constant"]
        if way == "cross":
            return gp.cxOnePoint(child, self._parent())[0]
        if way == "branch":  # without it, a population that has found one job for all five seldom finds a second
            other = self._grown(self._set, POINT) if random.random() < 0.7 else self._parent()
            first, second = random.sample([child, other], 2)
            choice, test = self._set.mapping[f"w{self._words.index(CHOICE)}"], gp.genGrow(self._set, 0, 1, TRUTH)
            return gp.PrimitiveTree([choice, *test, *first, *second])
        if way == "retune" and constants:
            node = random.choice(constants)
            node.value = round(node.value * random.lognormvariate(0, 0.3) + random.gauss(0, 10))
            return child
        regrow = partial(gp.mutUniform, expr=self._grown, pset=self._set)
        edits = (partial(each, pset=self._set) for each in (gp.mutInsert, gp.mutNodeReplacement))
        return random.choice([regrow, regrow, gp.mutShrink, *edits])(child)[0]

    def _parent(self) -> Any:
        """The elders are in order of merit."""
        nodes = []
        for code, number in self.state["programs"][min(random.sample(range(ELDERS), TOURNAMENT))].reshape(-1, 2):
            if code > 0:
                nodes.append(self._set.mapping[f"w{code:.0f}"])
            elif code == 0:
                nodes.append(self._set.mapping["constant"]())
                nodes[-1].value = float(number)
        return gp.PrimitiveTree(nodes)

    @staticmethod
    def _grown(pset: Any, type_: type) -> Any:
        return gp.genHalfAndHalf(pset, 0, 2, type_)

    @staticmethod
    def _row(tree: Any) -> Weights:
        pairs = [(0, node.value) if node.name == "constant" else (int(node.name[1:]), 0) for node in tree]
        return np.array(pairs + [(-1, 0)] * (LONGEST - len(pairs)), np.float32).ravel()


def _any_number() -> float:
    return round(random.gauss(40, 100))


def _case(code: int, word: Word) -> str:
    """The interpreter's branch for a word. It reads a program backwards, so the first argument is on top."""
    arguments = [f"stack[top - {n + 1}]" + ".real" * (kind is not POINT) for n, kind in enumerate(word.takes)]
    value = word.code.format(*(arguments or ["program[0][at + 1]"]))
    return f"elif word == {code}:\n    stack[top - {len(arguments)}] = {value}\n    top += {1 - len(arguments)}"


def _expression(pairs: list[tuple[Word, float]]) -> str:
    word, number = pairs.pop(0)
    return word.code.format(*([_expression(pairs) for _ in word.takes] or [str(float(number))]))


def _statement(pairs: list[tuple[Word, float]]) -> str:
    """Choices at the root read better as `if` statements."""
    if pairs[0][0] is not CHOICE:
        return f"return {_expression(pairs)}"
    pairs.pop(0)
    return f"if {_expression(pairs)[1:-1]}:\n{textwrap.indent(_statement(pairs), '    ')}\n{_statement(pairs)}"
