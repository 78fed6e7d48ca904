"""Plays the same brains on the same seeds, under the standard rules and under changed ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from checks.intervals import Estimate, estimate, widened
from harness.arenas.registry import load_arena
from harness.errors import BadInput, error_context, suggestion
from harness.matches.executor import Executor, Watch, unwatched
from harness.matches.match import Match, MatchResult
from sim.adjustable import Rule
from sim.arena import UNFINISHED, Arena

NO_RULES = "has no rule that can be changed. A rule is an argument of the game's class with a number as its default."


@dataclass(frozen=True)
class Shift:
    """The change in one diagnostic, over the games in which it applied under both rules."""

    standard: float
    changed: float
    difference: Estimate
    has_moved: bool  # even after allowing for how many diagnostics there are


@dataclass(frozen=True)
class RuleComparison:
    """The results of one match under the standard rules and under changed ones."""

    standard: MatchResult
    changed: MatchResult

    @property
    def difference(self) -> Estimate | None:
        """The change in score, seed by seed, or None after a forfeit."""
        is_sound = not any((*self.standard.forfeits, *self.changed.forfeits))
        return estimate(self.changed.scores - self.standard.scores) if is_sound else None

    @property
    def by_seat(self) -> dict[int, Estimate]:
        """The change in score in each seat that A takes in turn, since a rule that favours one would cancel out."""
        match, gains = self.changed.match, self.changed.scores - self.standard.scores
        seats = load_arena(match.arena).places(match.role)
        if not (self.difference and 1 < len(seats) <= len(gains)):
            return {}
        return {seat: estimate(gains[turn :: len(seats)]) for turn, seat in enumerate(seats)}

    @property
    def shifts(self) -> dict[str, Shift]:
        """The change in each diagnostic, by its name."""
        sides, found = (self.standard.measures, self.changed.measures), {}
        names = [name for name in {**sides[0], **sides[1]} if name == UNFINISHED or all(name in each for each in sides)]
        for name in names:
            pairs = np.array([each.get(name, np.zeros(self.changed.match.games)) for each in sides])
            old, new = pairs[:, ~np.isnan(pairs).any(axis=0)]
            if len(old):
                strict = widened(change := estimate(new - old), len(names))
                has_moved = not (strict.low <= 0 <= strict.high or np.allclose(old, new, rtol=1e-9, atol=0))
                found[name] = Shift(float(old.mean()), float(new.mean()), change, has_moved)
        return found


def try_rules(match: Match, executor: Executor, watch: Watch = unwatched) -> RuleComparison:
    """Play a match under its changed rules and under the standard ones.

    Brains are not told of the changes, and their lookahead keeps the standard rules.
    """
    return RuleComparison(*executor.play([replace(match, rules=()), match], watch))


def read_rules(arena: Arena, settings: Sequence[str]) -> tuple[tuple[str, float], ...]:
    """Parse changes of rule from texts such as `window=4`."""
    changes: dict[str, float] = {}
    for setting in settings:
        name, _, text = (part.strip() for part in setting.partition("="))
        name = name if name in arena.adjustable else name.lower().replace("-", "_")
        with error_context(f"--rule {setting}"):
            if not arena.adjustable:
                raise BadInput(f"{arena.name} {NO_RULES}")
            if name not in arena.adjustable:
                near = suggestion(name, arena.adjustable)
                hint = near if near.startswith("Did") else ""  # the list below gives all the choices
                raise BadInput(f"{arena.name} has no rule `{name}`. {hint}\n{list_rules(arena)}")
            if name in changes:
                raise BadInput(f"`{name}` is set twice. Play once for each value.")
            changes[name] = _value(name, text, arena.adjustable[name])
    return tuple(changes.items())


def list_rules(arena: Arena) -> str:
    """The arena's adjustable rules, one a line, with their standard values and ranges."""
    return "\n".join(
        f"  {name}={rule.standard:g}: {', '.join(filter(None, (rule.span.meaning, _range(rule))))}"
        for name, rule in arena.adjustable.items()
    )


def _range(rule: Rule) -> str:
    kind, span = "a whole number" if rule.is_whole else "a number", rule.span
    if math.isfinite(span.low) or math.isfinite(span.high):
        return f"{kind} from {span.low:g} to {span.high:g}"
    return kind


def _value(name: str, text: str, rule: Rule) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and rule.span.low <= value <= rule.span.high) or (rule.is_whole and value % 1):
        raise BadInput(f"`{name}` must be {_range(rule)}, as in {name}={rule.standard:g}.")
    return int(value) if rule.is_whole else value
