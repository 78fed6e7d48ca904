"""The authored soccer brain that ships. Anyone can play it, and no author can read it."""

import functools
import json
from decimal import Decimal
from typing import TYPE_CHECKING

from harness import shipped
from harness.arenas.brain import Brain, read_brain

if TYPE_CHECKING:
    from ledger.totals import Totals

NAME, ARENA = "showcase", "soccer"
FOLDER = shipped.BRAINS / "generated" / NAME


@functools.cache
def brain() -> Brain:
    return read_brain(FOLDER / "v002.py")


def lineage() -> "Totals":
    """The recorded cost of writing the showcase brain."""
    from ledger.totals import Totals

    bill = json.loads((FOLDER / "bill.json").read_bytes(), parse_float=Decimal)
    return Totals(bill["tokens_usd"], bill["cpu_usd"] - bill["overhead_usd"], calls=bill["calls"], estimated=True)
