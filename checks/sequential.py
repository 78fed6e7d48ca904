"""The gate's test: is a candidate better, judged on paired score differences?"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from checks.intervals import estimate

Outcome = Literal["accepted", "rejected", "inconclusive"]

# The number of seeds at each look, and the chance of a wrong call that it may spend. The chances sum to 5%.
LOOKS = {8: 0.002, 32: 0.013, 128: 0.035}


def judge(differences: NDArray[np.float64], smallest_gain: float) -> Outcome | None:
    """Call it with as many differences as a look has. None asks for the next look."""
    bounds = estimate(differences, tail=LOOKS[len(differences)])
    if bounds.low > 0:
        return "accepted"
    # A few equal games do not show that all games are equal.
    if bounds.high < smallest_gain and (bounds.high < 0 or len(differences) > min(LOOKS)):
        return "rejected"
    return "inconclusive" if len(differences) == max(LOOKS) else None
