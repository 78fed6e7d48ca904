"""Whatever gives the author's next turn."""

from dataclasses import dataclass
from typing import Protocol

from pydantic import JsonValue

from harness.errors import HarnessError
from harness.models.conversation import Conversation, Turn
from ledger.prices import Prices
from ledger.usage import STANDARD, Service, Usage


@dataclass(frozen=True)
class Limits:
    """What bounds the size and the cost of a call."""

    max_output_tokens: int = 16_000
    context_tokens: int | None = None
    cache_lifetimes: tuple[str, ...] = ("5m",)  # to choose from, the shortest first
    dearest_service: Service = STANDARD
    billed_by_estimate: bool = False  # no provider bills it, so `estimated_reply` is the whole truth
    image_tokens: int = 0  # the most that one of our images can cost, if it sees them

    def cache_lifetime(self, conversation: Conversation) -> str:
        return conversation.cache_lifetime or self.cache_lifetimes[0]


@dataclass(frozen=True)
class Reply:
    turn: Turn
    usage: Usage
    raw_usage: JsonValue = None
    estimated: bool = False
    service: Service = STANDARD


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def prices(self) -> Prices: ...

    @property
    def limits(self) -> Limits: ...

    def answer(self, conversation: Conversation, max_output_tokens: int) -> Reply:
        """Makes one attempt, and raises a `ModelError` if it fails."""
        ...


class ModelError(HarnessError):
    """No turn came. Unless `maybe_billed`, the attempt is known to have cost nothing."""

    def __init__(self, message: str, *, maybe_billed: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed
        self.retry_after = retry_after  # seconds, if the server asked for a wait


class Unavailable(ModelError):
    """A rate limit, overload, time-out or broken stream, which may pass."""


class Unreachable(Unavailable):
    """No connection was made."""


class NoMoreTurns(ModelError):
    """The author's part of this cycle is over, so its draft goes to the gate as it is."""


class ContextFull(NoMoreTurns):
    """The conversation no longer fits the model's context."""
