"""The numbers in a game's rules that `harness play --rule` can change."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Span:
    """A rule's range and meaning, as in `goal: Annotated[int, Span(1, 500, "the points that win")] = 100`."""

    low: float = -math.inf
    high: float = math.inf
    meaning: str = ""


@dataclass(frozen=True)
class Rule:
    """An adjustable rule's standard value and its range."""

    standard: float
    span: Span

    @property
    def is_whole(self) -> bool:
        return isinstance(self.standard, int)


def rules_in(maker: Callable[..., object]) -> dict[str, Rule]:
    """The arguments of a function or class whose defaults are numbers."""
    try:
        signature = inspect.signature(maker, eval_str=True)
    except NameError:  # of a type that is imported only for checkers
        signature = inspect.signature(maker)
    return {
        name: Rule(float(each.default) if _is_float(each.annotation) else each.default, _span(each.annotation))
        for name, each in signature.parameters.items()
        if type(each.default) in (int, float)
    }


def _is_float(annotation: object) -> bool:
    return getattr(annotation, "__origin__", annotation) in (float, "float")


def _span(annotation: object) -> Span:
    return next((each for each in getattr(annotation, "__metadata__", ()) if isinstance(each, Span)), Span())
