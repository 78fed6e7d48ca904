"""Sums of entries."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal

from ledger.money import to_usd
from ledger.usage import BUCKETS, Usage


@dataclass(frozen=True)
class Totals:
    tokens_usd: Decimal = Decimal(0)
    cpu_usd: Decimal = Decimal(0)
    uncertain_usd: Decimal = Decimal(0)  # the part of `tokens_usd` that is open reservations
    cpu_microseconds: int = 0
    calls: int = 0  # answered, or sent and never settled
    tokens: Usage = field(default_factory=Usage)  # of the answered calls
    estimated: bool = False

    @property
    def total_usd(self) -> Decimal:
        return self.tokens_usd + self.cpu_usd

    @property
    def cpu_seconds(self) -> float:
        return self.cpu_microseconds / 1e6

    def __add__(self, other: "Totals") -> "Totals":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        sums["estimated"] = self.estimated or other.estimated
        return Totals(**sums)

    def as_json(self) -> dict[str, object]:
        dollars = ("tokens_usd", "cpu_usd", "total_usd", "uncertain_usd")
        return {
            **{name: float(getattr(self, name)) for name in dollars},
            "cpu_seconds": self.cpu_seconds,
            "calls": self.calls,
            "tokens": asdict(self.tokens),
            "estimated": self.estimated,
        }


# The columns that `from_sums` reads, in its order.
SUMS = ", ".join(
    (
        "SUM(picodollars) FILTER (WHERE kind != 'cpu')",
        "SUM(picodollars) FILTER (WHERE kind = 'cpu')",
        "SUM(picodollars) FILTER (WHERE kind = 'reservation')",
        "SUM(cpu_microseconds)",
        "SUM(kind IN ('call', 'reservation'))",
        "MAX(estimated)",
        *(f"SUM({bucket})" for bucket in BUCKETS),
    )
)


def from_sums(sums: Sequence[int | None]) -> Totals:
    tokens, cpu, uncertain, microseconds, calls, estimated, *buckets = (each or 0 for each in sums)
    usage = Usage(*buckets)
    return Totals(to_usd(tokens), to_usd(cpu), to_usd(uncertain), microseconds, calls, usage, bool(estimated))
