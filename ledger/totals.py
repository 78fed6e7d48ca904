"""Sums of entries."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal

from ledger.prices import to_usd
from ledger.usage import BUCKETS, Usage

# Each amount of `Totals`, as a sum over the bill's rows.
DOLLARS = {
    "tokens_usd": "SUM(picodollars) FILTER (WHERE model NOT NULL)",
    "cpu_usd": "SUM(picodollars) FILTER (WHERE model IS NULL)",
    "uncertain_usd": "SUM(picodollars) FILTER (WHERE kind = 'reservation')",
    "uncertain_cpu_usd": "SUM(picodollars) FILTER (WHERE kind = 'cpu_reservation')",
    "overhead_usd": "SUM(picodollars) FILTER (WHERE account = 'overhead')",
    "cache_saved_usd": "SUM(saved_picodollars)",
    "rereading_usd": "SUM(reread_picodollars)",
}


@dataclass(frozen=True)
class Totals:
    """The dollars, tokens, calls and CPU time of some entries."""

    tokens_usd: Decimal = Decimal(0)
    cpu_usd: Decimal = Decimal(0)
    uncertain_usd: Decimal = Decimal(0)  # the part of `tokens_usd` that is open reservations
    cpu_microseconds: int = 0
    calls: int = 0  # answered, or sent and never settled
    tokens: Usage = field(default_factory=Usage)  # of the answered calls
    estimated: bool = False
    uncertain_cpu_usd: Decimal = Decimal(0)  # the part of `cpu_usd` that is open reservations
    overhead_usd: Decimal = Decimal(0)  # the part of the total that is in no lineage
    cache_saved_usd: Decimal = Decimal(0)
    rereading_usd: Decimal = Decimal(0)  # the part of `tokens_usd` that went on tokens sent before

    @property
    def total_usd(self) -> Decimal:
        return self.tokens_usd + self.cpu_usd

    @property
    def cpu_seconds(self) -> float:
        return self.cpu_microseconds / 1e6

    @property
    def cache_hit_rate(self) -> float | None:
        return self.tokens.cache_read / self.tokens.prompt if self.tokens.prompt else None

    def __add__(self, other: "Totals") -> "Totals":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        sums["estimated"] = self.estimated or other.estimated
        return Totals(**sums)

    def as_json(self) -> dict[str, object]:
        return {
            **{name: float(getattr(self, name)) for name in ("total_usd", *DOLLARS)},
            "cache_hit_rate": self.cache_hit_rate,
            "cpu_seconds": self.cpu_seconds,
            "calls": self.calls,
            "tokens": asdict(self.tokens),
            "estimated": self.estimated,
        }


# The columns that `from_sums` reads, in its order.
SUMS = ", ".join(
    (
        *DOLLARS.values(),
        "SUM(cpu_microseconds) FILTER (WHERE kind = 'cpu')",
        "SUM(kind IN ('call', 'reservation'))",
        "MAX(estimated)",
        *(f"SUM({bucket})" for bucket in BUCKETS),
    )
)


def from_sums(sums: Sequence[int | None]) -> Totals:
    """Build totals from a row of the columns in `SUMS`."""
    counts = (each or 0 for each in sums)
    dollars = {name: to_usd(next(counts)) for name in DOLLARS}
    microseconds, calls, estimated, *buckets = counts
    usage = Usage(*buckets)
    return Totals(cpu_microseconds=microseconds, calls=calls, tokens=usage, estimated=bool(estimated), **dollars)
