"""Decides whether a failed call is tried again, and after how long."""

import random
from decimal import Decimal

from harness.formatting import dollars
from harness.models.model import ModelError, Unavailable, Unreachable

ATTEMPTS, MAX_LOST_CALLS = 8, 2
ATTEMPTS_AT_FIRST_CONTACT = 3  # a server that has never answered is more likely mistyped than busy
MAX_BACK_OFF, MAX_ASKED_WAIT = 60, 300  # seconds


class Retries:
    """The failed attempts at one turn. Together they never cost more than two calls could."""

    def __init__(self, has_answered: bool) -> None:
        self._has_answered = has_answered
        self._attempts = self._lost_calls = 0
        self._lost_usd = self._one_call_usd = Decimal(0)

    def wait_after(self, error: ModelError, reserved_usd: Decimal, lost_usd: Decimal) -> tuple[float, str]:
        """Returns the seconds to wait and words to follow the error's, or raises the error that ends the attempts."""
        self._attempts += 1
        self._lost_usd += lost_usd
        self._lost_calls += error.maybe_billed and not error.only_read  # which count even if the model is free
        self._one_call_usd = self._one_call_usd or reserved_usd
        held = (
            f" Up to {dollars(self._lost_usd)} may have been billed, and stays on the bill." if self._lost_usd else ""
        )
        if not isinstance(error, Unavailable):
            error.args = (f"{error}{held}",)
            raise error
        first_contact = isinstance(error, Unreachable) and not self._has_answered
        most = ATTEMPTS_AT_FIRST_CONTACT if first_contact else ATTEMPTS
        if self._attempts >= most or self._lost_calls >= MAX_LOST_CALLS or self._lost_usd > self._one_call_usd:
            advice = f"Gave up after {self._attempts} attempts.{held} Run the same command to carry on."
            raise ModelError(f"{error} {advice}") from error
        back_off = min(2**self._attempts, MAX_BACK_OFF) * random.uniform(0.5, 1)
        seconds = max(back_off, min(error.retry_after, MAX_ASKED_WAIT))
        why = ", as the server asks" if seconds > back_off else ""
        return seconds, f"{held} Trying again in {seconds:.0f} s{why}.".strip()
