"""What a call has used, as it streams and once it is over, for whoever is watching."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from harness.formatting import dollars
from harness.models.model import Streamed
from harness.models.planning import CallPlan
from harness.models.token_estimates import estimated_prompt
from ledger.prices import Prices
from ledger.usage import Usage

CHARACTERS_PER_TOKEN = 3  # roughly, in code
SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class CallProgress:
    """A call's usage and cost so far. Its figures are estimates until the call is over."""

    usage: Usage
    usd: Decimal
    most_usd: Decimal  # its reservation
    started: float  # on the monotonic clock
    part: str = ""  # that is being written: `thinking`, `text` or a tool's name
    is_over: bool = False

    def __str__(self) -> str:
        minutes, seconds = divmod(round(time.monotonic() - self.started), 60)
        elapsed, usage = f"{minutes}:{seconds:02d}", self.usage
        if self.is_over:
            cached = f" ({usage.cache_read:,} cached)" if usage.cache_read else ""
            thought = f" ({usage.reasoning:,} thinking)" if usage.reasoning else ""
            tokens = f"read {usage.prompt:,} tokens{cached} and wrote {usage.output:,}{thought}"
            return f"{tokens} in {elapsed}, for {dollars(self.usd)}"
        doing = {"": "waiting", "thinking": "thinking"}.get(self.part, f"writing {self.part[:40]}")
        # Some providers say nothing of their thinking until the call is over.
        tokens = f"~{usage.output:,} tokens" if usage.output else "no tokens seen"
        return f"{doing}, {elapsed}: {tokens} and {dollars(self.usd, True)} so far, of {dollars(self.most_usd)} at most"


class CallWatch:
    """Turns a stream's events into reports, a few a second."""

    def __init__(
        self, plan: CallPlan, prices: Prices, most_usd: Decimal, report: Callable[[CallProgress], None]
    ) -> None:
        self._prices, self._report, self._limit = prices, report, plan.output_tokens
        self._prompt = estimated_prompt(plan.conversation)
        self._progress = CallProgress(self._prompt, Decimal(0), most_usd, time.monotonic())
        self._reported_at = 0.0
        self._failure: BaseException | None = None
        self.update(Streamed())

    def update(self, streamed: Streamed) -> None:
        now = time.monotonic()
        if streamed.part == self._progress.part and now < self._reported_at + SECONDS_BETWEEN_REPORTS:
            return
        output = min(round(streamed.characters / CHARACTERS_PER_TOKEN) + streamed.hidden_tokens, self._limit)
        usage = replace(streamed.prompt or self._prompt, output=output)
        usd = min(self._prices.cost(usage), self._progress.most_usd)
        self._progress, self._reported_at = replace(self._progress, usage=usage, usd=usd, part=streamed.part), now
        try:
            self._report(self._progress)
        except (OSError, SystemExit) as failure:  # a full disk or a closed pipe must not lose the answer
            self._failure = failure

    def finish(self, usage: Usage, usd: Decimal) -> None:
        """Report the final figures, once the answer is stored. It raises any error that an earlier report met."""
        if self._failure:
            raise self._failure
        self._report(replace(self._progress, usage=usage, usd=usd, is_over=True))
