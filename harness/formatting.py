"""How costs, outside authors and unprintable text are marked, wherever they are shown."""

import re
from decimal import Decimal

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ESTIMATE_NOTE = "~ marks a cost that is partly estimated."
SMALLEST_SHOWN = Decimal("0.0001")
OUTSIDE_AUTHOR_NOTE = (
    "† is by an outside author, which could read files by its own means. Its cost is a lower bound, since hidden "
    "reasoning is left out."
)


def dollars(amount: Decimal, estimated: bool = False) -> str:
    if 0 < amount < SMALLEST_SHOWN:
        return f"<${SMALLEST_SHOWN}"
    return f"{'~' * estimated}${amount:.{4 if 0 < amount < 1 else 2}f}"


def printable(text: str) -> str:
    return CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)
