"""The cost of tokens and of CPU time, in dollars and in the picodollars that the ledger stores."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

from ledger.usage import STANDARD, Service, Usage

MILLION = 1_000_000
PICOS_PER_USD = 1_000_000_000_000  # SQLite adds whole picodollars exactly, up to nine million dollars
MICROSECONDS_PER_HOUR = 3_600_000_000
# What Anthropic and OpenAI both charge for a cache write, as multiples of the input rate.
SHORT_WRITE, LONG_WRITE = Decimal("1.25"), Decimal(2)


def to_picos(usd: Decimal) -> int:
    """Dollars as whole picodollars, rounded up so that a bill is never too low."""
    return int((usd * PICOS_PER_USD).to_integral_value(ROUND_CEILING))


def to_usd(picos: int) -> Decimal:
    return Decimal(picos) / PICOS_PER_USD


@dataclass(frozen=True)
class Rates:
    """Dollars per million tokens in each bucket."""

    input: Decimal
    cache_read: Decimal
    cache_write_5m: Decimal
    cache_write_30m: Decimal
    cache_write_1h: Decimal
    cache_write_12h: Decimal
    output: Decimal

    @classmethod
    def of(
        cls,
        input: Decimal,
        output: Decimal,
        read: Decimal | None = None,
        write: Decimal | None = None,
        long_write: Decimal | None = None,
    ) -> "Rates":
        """Build rates from those that a price list gives.

        A cache rate that is not given is taken at its dearest usual value.
        """
        write = input * SHORT_WRITE if write is None else write
        long_write = max(write, input * LONG_WRITE) if long_write is None else long_write
        return cls(input, input if read is None else read, write, write, long_write, long_write, output)

    def cost(self, usage: Usage) -> Decimal:
        millionths = sum((rate * getattr(usage, bucket) for bucket, rate in vars(self).items()), Decimal(0))
        return to_usd(to_picos(millionths / MILLION))

    def times(self, factor: Decimal) -> "Rates":
        return Rates(*(rate * factor for rate in vars(self).values()))


@dataclass(frozen=True)
class Prices:
    """One model's rates: by service tier, then by the prompt length above which they reprice a whole call."""

    tiers: Mapping[str, Mapping[int, Rates]]
    us_only_factor: Decimal = Decimal(1)

    @classmethod
    def flat(cls, rates: Rates) -> "Prices":
        return cls({STANDARD.tier: {0: rates}})

    def rates(self, prompt_tokens: int = 0, service: Service = STANDARD) -> Rates:
        by_length = self.tiers.get(service.tier, self.tiers[STANDARD.tier])
        rates = by_length[max((start for start in by_length if prompt_tokens > start), default=0)]
        return rates.times(self.us_only_factor) if service.us_only else rates

    def cost(self, usage: Usage, service: Service = STANDARD) -> Decimal:
        return self.rates(usage.prompt, service).cost(usage)


def cpu_cost(microseconds: int, usd_per_hour: Decimal) -> Decimal:
    return to_usd(to_picos(microseconds * usd_per_hour / MICROSECONDS_PER_HOUR))


FREE = Prices.flat(Rates.of(Decimal(0), Decimal(0)))
