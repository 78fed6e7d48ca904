"""The `screen` tool: the effect of each tunable on the score, from one set of games in which all are moved at once."""

import math
from dataclasses import dataclass, replace

import numpy as np

from checks.intervals import Estimate, widened
from checks.screening import main_effects
from harness.author.tools import schemas
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.tunables import as_variant, chosen_tunables, share_of_range, value_at
from harness.prompts import say

PAIRS = 8  # of opposite settings in one block, which is a match on one rotation of seeds
LEAST_BLOCKS = 8
PAIRS_A_TUNABLE = 3  # at least, or the fit would mostly confuse the tunables with each other
MAX_SHOWN = 40


@dataclass(frozen=True)
class TunableEffect:
    name: str
    description: str
    low: float
    high: float
    gain: Estimate  # of the high value over the low one
    is_clear: bool  # allowing for the number of tunables

    @property
    def strength(self) -> float:
        """The gain's size, in margins."""
        return abs(self.gain.mean) / max(self.gain.margin or 0, 1e-9)


def screen(context: ToolContext, call: schemas.ScreenArguments) -> ToolEffect:
    draft, opponents = context.contender("draft"), context.opponents(call.opponents)
    space = chosen_tunables(draft, call.params)
    ends = {
        name: [value_at(each, share_of_range(each) + side * call.step) for side in (-1, 1)]
        for name, each in space.items()
    }
    games_a_block = 2 * PAIRS * len(context.matchup.arena.places(context.matchup.role.name))
    blocks = _count_blocks(call.games, games_a_block, len(opponents), len(space))
    purpose = f"screening {context.place}"
    rng = np.random.default_rng(context.run.line.seed_for(context.version.number, purpose))
    signs = rng.choice([-1.0, 1.0], (blocks, PAIRS, len(space)))
    matches = []
    for block, rows in enumerate(signs):
        settings = [
            {name: ends[name][int(s > 0)] for name, s in zip(ends, row, strict=True)} for row in (*rows, *-rows)
        ]
        match = context.match(draft, opponents[block % len(opponents)], games_a_block, f"{purpose} {block}")
        matches.append(replace(match, variants=tuple(as_variant(draft, each) for each in settings)))
    results = context.play("screening the tunables", matches)
    if broken := next((each for each in results if any(each.forfeits)), None):
        raise ToolError(say("screening_broke", result=broken))
    scores = np.array([each.scores.reshape(2, PAIRS, -1).mean(axis=2) for each in results])
    effects = [
        TunableEffect(
            name, space[name].description, min(ends[name]), max(ends[name]), gain, _is_clear(gain, len(space))
        )
        for name, gain in zip(space, main_effects(signs, scores[:, 0] - scores[:, 1]), strict=True)
    ]
    effects.sort(key=lambda each: -each.strength)
    measured = say(
        "screening_measured",
        name=context.label(draft),
        opponents=opponents,
        games=blocks * games_a_block,
        effects=effects,
    )
    return ToolEffect(f"{measured}\n{say('screening_table', effects=effects, most=MAX_SHOWN)}", measured=measured)


def _count_blocks(games: int, games_a_block: int, opponents: int, tunables: int) -> int:
    """The blocks that fit in so many games, with as many against each opponent."""
    least_each = math.ceil(max(LEAST_BLOCKS, PAIRS_A_TUNABLE * tunables / PAIRS) / opponents)
    if (each := games // (games_a_block * opponents)) < least_each:
        raise ToolError(say("too_few_games", least=least_each * opponents * games_a_block))
    return each * opponents


def _is_clear(gain: Estimate, tunables: int) -> bool:
    wide = widened(gain, tunables)
    return wide.low > 0 or wide.high < 0
