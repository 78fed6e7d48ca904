"""Token counts in buckets that do not overlap, whichever provider reported them."""

from dataclasses import dataclass, fields
from operator import add


@dataclass(frozen=True)
class Usage:
    """The token counts of one call or of many."""

    input: int = 0  # neither read from the cache nor written to it
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_30m: int = 0
    cache_write_1h: int = 0
    cache_write_12h: int = 0
    output: int = 0
    reasoning: int = 0  # a part of `output`, never priced again

    def __post_init__(self) -> None:
        if not all(isinstance(count, int) and count >= 0 for count in vars(self).values()):
            raise ValueError(f"Token counts are whole and not negative: {self}")

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_30m + self.cache_write_1h + self.cache_write_12h

    @property
    def prompt(self) -> int:
        """Every token that the model read."""
        return self.input + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, vars(self).values(), vars(other).values()))


BUCKETS = tuple(field.name for field in fields(Usage))


@dataclass(frozen=True)
class Service:
    """The way that a call was served, where that changes its price."""

    tier: str = "standard"
    us_only: bool = False


STANDARD = Service()
