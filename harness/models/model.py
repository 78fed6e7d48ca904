"""The protocol of a model, which gives the author's next turn, and the errors that it may raise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from pydantic import JsonValue

from harness.errors import HarnessError
from harness.models.conversation import Conversation, Turn
from ledger.prices import Prices
from ledger.usage import STANDARD, Service, Usage


@dataclass(frozen=True)
class Limits:
    """The bounds on the size and the cost of a model's calls."""

    max_output_tokens: int = 64_000  # a strong brain is about 13,000, and thinking can take three times that
    context_tokens: int | None = None
    cache_lifetimes: tuple[str, ...] = ("5m",)  # to choose from, the shortest first
    dearest_service: Service = STANDARD
    billed_by_estimate: bool = False  # no provider bills it, so `estimated_reply` is the whole truth
    image_tokens: int = 0  # the most that one of our images can cost, if it sees them
    may_truncate: bool = False  # whether its server might shorten a prompt without saying so

    def cache_lifetime(self, conversation: Conversation) -> str:
        return conversation.cache_lifetime or self.cache_lifetimes[0]


@dataclass(frozen=True)
class Reply:
    """A model's turn, with the usage that it is billed by."""

    turn: Turn
    usage: Usage
    raw_usage: JsonValue = None
    estimated: bool = False
    service: Service = STANDARD
    is_free: bool = False  # the provider reports its usage, but does not bill it


@dataclass
class Streamed:
    """A count of what has arrived of an answer."""

    prompt: Usage | None = None  # if the server has reported it yet
    part: str = ""  # `thinking`, `text` or a tool's name. Empty until the model starts
    characters: int = 0
    hidden_tokens: int = 0  # of thinking that the server counts but does not send


class Model(Protocol):
    """A source of the author's turns, with its prices and limits."""

    @property
    def name(self) -> str: ...

    @property
    def prices(self) -> Prices: ...

    @property
    def limits(self) -> Limits: ...

    def answer(self, conversation: Conversation, max_output_tokens: int) -> Reply:
        """Makes one attempt, and raises a `ModelError` if it fails."""
        ...


@runtime_checkable
class StreamingModel(Protocol):
    """A model that can also say how its answer is coming on."""

    def stream(self, conversation: Conversation, max_output_tokens: int, watch: Callable[[Streamed], None]) -> Reply:
        """Does what `answer` does, and calls `watch` as each piece arrives."""
        ...


class ModelError(HarnessError):
    """The error for an attempt that gave no turn. Unless `maybe_billed`, it is known to have cost nothing."""

    def __init__(self, message: str, *, maybe_billed: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed
        self.retry_after = retry_after  # seconds, if the server asked for a wait
        self.only_read = False  # whether the prompt is all that may have been billed
        self.prompt: Usage | None = None  # as the server reported it


class Unavailable(ModelError):
    """A rate limit, overload, time-out or broken stream, which may pass."""


class Unreachable(Unavailable):
    """A failure to connect at all."""


class LimitTooHigh(ModelError):
    """A server's refusal of so high an output limit. It may have said what it would take."""

    def __init__(self, message: str, *, for_context: bool, stated_tokens: int | None) -> None:
        super().__init__(message)
        self.for_context = for_context  # the limit does not fit beside this prompt, but might beside a shorter one
        self.stated_tokens = stated_tokens  # the size of the context if so, and otherwise the highest limit


class NoMoreTurns(ModelError):
    """The end of the author's part in a cycle, after which its draft goes to the gate. The message says why."""


class ContextFull(NoMoreTurns):
    """The error for a conversation that no longer fits the model's context."""


class ConversationRefused(NoMoreTurns):
    """A refusal to go on with this conversation, though the model or its server might take a new one."""
