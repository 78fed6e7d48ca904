"""The records that the book takes and gives."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ledger.prices import Rates
from ledger.usage import STANDARD, Service, Usage

# A reservation is on the bill until a call or a refusal settles it, and a CPU reservation until a `cpu` entry does.
Kind = Literal["cpu_reservation", "cpu", "reservation", "call", "refusal"]
RESERVATIONS = ("reservation", "cpu_reservation")


@dataclass(frozen=True)
class Charge:
    """The line, version and purpose that a cost is billed to. Overhead is the league's and the yardsticks' account."""

    line: str
    version: int
    stage: str
    purpose: str
    overhead: bool = False


@dataclass(frozen=True)
class Call:
    """A request for one turn of a version's conversation. Each attempt at it has its own reservation."""

    charge: Charge
    model: str
    turn: int
    cache_lifetime: str | None = None  # as asked for


@dataclass(frozen=True)
class Reservation:
    """The money that is held for a call until it is settled."""

    id: int
    call: Call
    output_tokens: int  # the limit that the request must carry
    usd: Decimal


@dataclass(frozen=True)
class Receipt:
    """The tokens that an answered call used, and their rates."""

    usage: Usage
    rates: Rates
    raw_usage: object = None  # as the provider sent it
    service: Service = STANDARD
    estimated: bool = False


@dataclass(frozen=True)
class Answer:
    """A call that has been paid for."""

    model: str
    response: str
    usage: Usage
    usd: Decimal
    estimated: bool
    service: Service
