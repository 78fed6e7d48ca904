"""An outside model as the author, through `harness relay` or an MCP client."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from harness.author.live import LiveAuthor
from harness.author.relay.mailbox import Mailbox, Relay
from harness.author.tool_loop import run_tool_loop
from harness.models.naming import RELAY_LIMITS
from harness.models.token_estimates import LIKELY_IMAGE_TOKENS
from harness.run.author import Propose
from harness.workspace.folder import Workspace
from harness.workspace.records import MCP, LineLimits
from ledger.prices import Prices

ADVICE = "In another terminal, `harness relay next` prints the prompt and `harness relay reply` answers it."


@dataclass(frozen=True)
class RelayAuthor(LiveAuthor):
    """An outside model as a line's author.

    It vets nothing: with one context, it would read the recipe that it was asked to judge.
    """

    channel: str  # RELAY or MCP
    estimated_prices: Prices
    is_outside = True

    @property
    def name(self) -> str:
        return self.channel

    @contextlib.contextmanager
    def open(self, workspace: Workspace, line: str) -> Iterator[Propose]:
        limits = replace(RELAY_LIMITS, image_tokens=LIKELY_IMAGE_TOKENS if self.channel == MCP else 0)
        with Mailbox(workspace, line).attended() as mailbox:
            model = Relay(mailbox, self.estimated_prices, self.name, limits)
            yield partial(run_tool_loop, model=model, is_cancelled=mailbox.is_cancelled)

    def prices(self) -> Prices:
        return self.estimated_prices

    def introduction(self, line: str, limits: LineLimits) -> str:
        heading = super().introduction(line, limits)
        return heading if self.channel == MCP else f"{heading}\n{ADVICE}"
