"""Works out what a prompt cache saves, what re-reading costs, and which lifetime is the cheapest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal

from ledger.prices import Prices, Rates
from ledger.usage import Usage

LIFETIMES = {
    "5m": timedelta(minutes=5),
    "30m": timedelta(minutes=30),
    "1h": timedelta(hours=1),
    "12h": timedelta(hours=12),
}


@dataclass(frozen=True)
class Sent:
    """A prompt. Unless it opens a conversation, it starts with the whole of the one sent before it."""

    time: datetime
    tokens: int
    opens: bool
    lifetime: str | None = None  # that was asked for
    output: int = 0  # the tokens of its answer

    def is_cached_at(self, time: datetime, lifetime: str) -> bool:
        return time - self.time < LIFETIMES[lifetime]


def saving(rates: Rates, usage: Usage) -> Decimal:
    """The dollars saved against the same call with no cache.

    It is negative when more was written than reads have repaid.
    """
    return rates.cost(Usage(input=usage.prompt, output=usage.output)) - rates.cost(usage)


def rereading_cost(rates: Rates, usage: Usage, previous_prompt: int) -> Decimal:
    """The cost of the tokens that the model had been sent before, whether or not the cache still held them."""
    cost = rates.cost(Usage(cache_read=usage.cache_read))
    missed = min(previous_prompt, usage.prompt) - usage.cache_read
    if missed <= 0:
        return cost
    uncached = replace(usage, cache_read=0, output=0)
    return cost + rates.cost(uncached) * missed / uncached.prompt


def cheapest_lifetime(prices: Prices, prompts: Sequence[Sent], lifetimes: Sequence[str]) -> str:
    """The cache lifetime under which these prompts, with their pauses, would have cost least. Ties go to the first."""
    return min(lifetimes, key=lambda lifetime: _cost_under(lifetime, prices, prompts))


def _cost_under(lifetime: str, prices: Prices, prompts: Sequence[Sent]) -> Decimal:
    cost = Decimal(0)
    for before, sent in zip([None, *prompts], prompts, strict=False):
        is_held = before and not sent.opens and before.is_cached_at(sent.time, lifetime)
        read = min(before.tokens, sent.tokens) if before and is_held else 0
        cost += prices.cost(Usage(cache_read=read, **{f"cache_write_{lifetime}": sent.tokens - read}))
    return cost
