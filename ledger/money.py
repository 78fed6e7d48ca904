"""Dollars as whole picodollars, which SQLite adds exactly, up to nine million dollars."""

from decimal import ROUND_CEILING, Decimal

PICOS_PER_USD = 1_000_000_000_000


def to_picos(usd: Decimal) -> int:
    """Rounded up, so that a bill is never too low."""
    return int((usd * PICOS_PER_USD).to_integral_value(ROUND_CEILING))


def to_usd(picos: int) -> Decimal:
    return Decimal(picos) / PICOS_PER_USD
