"""How costs, outside authors and unprintable text are written, wherever they are shown."""

import re
from decimal import Decimal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ledger.totals import Totals

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
SMALLEST_SHOWN = Decimal("0.0001")
ESTIMATE_NOTE = "~ marks a cost that is partly estimated."
REPLAY_NOTE = "A replay's lineage cost is that of the run that was recorded."
OUTSIDE_AUTHOR_NOTE = (
    "† is by an outside author, which could read files by its own means. Its cost is a lower bound, since hidden "
    "reasoning is left out."
)


def dollars(amount: Decimal, estimated: bool = False) -> str:
    """An amount such as `$1.50` or `~$0.0012`, with four places below a dollar."""
    if 0 < amount < SMALLEST_SHOWN:
        return f"<${SMALLEST_SHOWN}"
    mark, places = "~" if estimated else "", 4 if 0 < amount < 1 else 2
    return f"{mark}${amount:.{places}f}"


def total_cost(totals: "Totals") -> str:
    return dollars(totals.total_usd, totals.estimated)


def token_cost(totals: "Totals") -> str:
    return dollars(totals.tokens_usd, totals.estimated and totals.tokens_usd > 0)


def cpu_cost(totals: "Totals") -> str:
    return dollars(totals.cpu_usd, totals.uncertain_cpu_usd > 0)


def marked(name: str, outside_author: bool) -> str:
    """A name, with † if an outside author had a hand in it."""
    return f"{name} †" if outside_author else name


def footnotes(*, estimated: bool = False, replay: bool = False, outside_author: bool = False) -> list[str]:
    """The notes that explain a report's costs and marks."""
    notes = {ESTIMATE_NOTE: estimated, REPLAY_NOTE: replay, OUTSIDE_AUTHOR_NOTE: outside_author}
    return [note for note, is_needed in notes.items() if is_needed]


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as `1 line` or `3 lines`."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def printable(text: str) -> str:
    """The text without the control characters that could rewrite a terminal or reorder a page."""
    return CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)
