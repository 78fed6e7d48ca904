"""Finds a model's prices, in the list that genai-prices ships or in what the user typed."""

from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING

from ledger.prices import FREE, Prices, Rates
from ledger.usage import STANDARD

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

US_ONLY_FACTOR = {"anthropic": Decimal("1.1")}  # genai-prices leaves this out
TIER_KEYS = {"service_tier", "speed"}
DEAREST_RATE = 10_000
PRICE_FORM = "Give 0, or dollars per million tokens as INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]], such as 3,15"


class UnknownPrice(ValueError):
    """The error for a price that is neither a listed model nor a list of rates."""


def find_prices(text: str) -> Prices:
    """The prices of `PROVIDER:ID`, or of rates such as `3,15`."""
    return _listed(text) if ":" in text else _typed(text)


def context_window(name: str) -> int | None:
    """The most tokens that a listed model can read, or None if it is not listed."""
    listing = _listing(name)
    return listing.context_window if listing else None


def _typed(text: str) -> Prices:
    try:
        rates = [Decimal(part) for part in text.split(",")]
    except InvalidOperation:
        raise UnknownPrice(PRICE_FORM) from None
    if not all(rate.is_finite() and 0 <= rate <= DEAREST_RATE for rate in rates):
        raise UnknownPrice(f"Each rate should be from 0 to {DEAREST_RATE:,} dollars per million tokens")
    if rates == [0]:
        return FREE
    if not 2 <= len(rates) <= 4:
        raise UnknownPrice(PRICE_FORM)
    return Prices.flat(Rates.of(*rates))


def _listing(name: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    provider, _, model = name.partition(":")
    try:
        return get_snapshot().find_provider_model(model, None, provider, None)[1]
    except LookupError:
        return None


def _listed(name: str) -> Prices:
    listing = _listing(name)
    time = _dearest_time_today(listing) if listing else datetime.now(UTC)
    if listing is None or not (listing.get_prices(time).input_mtok and listing.get_prices(time).output_mtok):
        raise UnknownPrice(f"No price is listed for `{name}`. {PRICE_FORM}")
    tiers = {STANDARD.tier: _by_length(listing.get_prices(time))}
    for variant in listing.price_variants or ():
        for key in TIER_KEYS & variant.when.keys():
            tiers[str(variant.when[key])] = _by_length(listing.get_prices(time, variant.when))
    return Prices(tiers, US_ONLY_FACTOR.get(name.partition(":")[0], Decimal(1)))


def _dearest_time_today(listing: "ModelInfo") -> datetime:
    """The hour at which a model costs most. A run may cross into the peak, so the budget counts on that rate."""
    hours = [datetime.now(UTC).replace(hour=hour, minute=45) for hour in range(24)]
    return max(hours, key=lambda time: _above(listing.get_prices(time).output_mtok or Decimal(0), 0))


def _by_length(price: "ModelPrice") -> dict[int, Rates]:
    base = price.input_mtok
    # With no listed write rate a write is plain input. OpenAI's 12-hour rate is never listed: see `Rates.of`.
    write = price.cache_write_mtok or base
    listed = (base, price.output_mtok, price.cache_read_mtok or base, write, price.cache_write_1h_mtok)
    starts = {0} | {tier.start for rate in listed for tier in getattr(rate, "tiers", ())}
    return {start: Rates.of(*(_above(rate, start) for rate in listed if rate is not None)) for start in starts}


def _above(rate: "Decimal | TieredPrices", start: int) -> Decimal:
    if isinstance(rate, Decimal):
        return rate
    return next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base)
