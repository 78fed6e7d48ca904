"""Plans a call from the line's earlier ones: its cache lifetime, its output limit, and how many more will fit."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from harness.models.conversation import Conversation
from harness.models.model import ContextFull, LimitTooHigh, Model
from harness.models.worst_case import worst_case
from ledger.book import Book
from ledger.budget import WorstCase
from ledger.caching import Sent, cheapest_lifetime
from ledger.entries import Answer
from ledger.usage import Usage

PROMPTS_RECALLED = 100  # in choosing a cache lifetime
TURNS_RECALLED, MIN_TURNS_TO_JUDGE = 10, 3  # in judging how long an answer will be
MAX_USUAL_TURN = 16_000  # tokens. A longer one, such as a whole brain or a cut, says little of the next
PLENTY_OF_TURNS = 1000

Bound = Literal["setting", "server", "context", "budget"]


@dataclass(frozen=True)
class CallPlan:
    """The plan of one call: its conversation, its output limit and the most that it can cost."""

    conversation: Conversation  # with its cache lifetime
    worst: WorstCase
    previous: Answer | None  # this model's, to the turn before
    output_tokens: int  # the limit to send, or 0 if the money does not cover a useful call
    bound: Bound  # what keeps that limit from being higher
    turns_left: int  # like the recent ones, that the money pays for, this one included


class Planner:
    """A planner of one model's calls, which remembers what the server has said of its own limits."""

    def __init__(self, model: Model, book: Book) -> None:
        self._model, self._book = model, book
        self._limits = model.limits
        self._room: dict[tuple[int, int], int] = {}  # for the answer to one prompt, by its version and turn

    def plan(self, conversation: Conversation, left_usd: Decimal) -> CallPlan:
        """Plan a call within the money that is left. Raises `ContextFull`."""
        recent = self._book.prompts_sent(conversation.line, self._model.name, conversation.purpose, PROMPTS_RECALLED)
        outputs = [sent.output for sent in recent[-TURNS_RECALLED:]]
        shortest = self._plan_with(conversation, self._limits.cache_lifetimes[0], recent, outputs, left_usd)
        lifetime = self._cheapest_lifetime(conversation, recent)
        if lifetime == shortest.conversation.cache_lifetime:
            return shortest
        longer = self._plan_with(conversation, lifetime, recent, outputs, left_usd)
        # A longer lifetime needs a larger reservation and later turns to repay it. A budget's end has neither.
        leaves_room = longer.output_tokens >= min(shortest.output_tokens, max(outputs))
        return longer if leaves_room and longer.turns_left > 2 else shortest

    def lower_limit(self, plan: CallPlan, error: LimitTooHigh) -> None:
        """Lower the output limit to the server's own figure, if it gave a usable one, or else by half."""
        sent, least = plan.output_tokens, plan.conversation.least_output
        if sent <= least:
            raise ContextFull(str(error)) if error.for_context or plan.conversation.history else error
        stated, half = error.stated_tokens, max(sent // 2, least)
        if not error.for_context:
            self._limits = replace(self._limits, max_output_tokens=stated if stated and stated < sent else half)
        elif stated and stated != self._limits.context_tokens and stated < (self._limits.context_tokens or 10**9):
            self._limits = replace(self._limits, context_tokens=stated)
        else:
            self._room[plan.conversation.version, len(plan.conversation.history)] = half

    def _cheapest_lifetime(self, conversation: Conversation, recent: Sequence[Sent]) -> str:
        """The cache lifetime that would have been cheapest for the line's recent calls and this one."""
        prompts = list(recent)
        if prompts and conversation.history:
            prompts.append(Sent(self._book.clock(), prompts[-1].tokens + prompts[-1].output, opens=False))
        return cheapest_lifetime(self._model.prices, prompts, self._limits.cache_lifetimes)

    def _plan_with(
        self, conversation: Conversation, lifetime: str, recent: Sequence[Sent], outputs: list[int], left_usd: Decimal
    ) -> CallPlan:
        is_cached = bool(recent) and recent[-1].is_cached_at(self._book.clock(), recent[-1].lifetime or "5m")
        expired = self._limits.billed_by_estimate and not is_cached
        asked = conversation.model_copy(update={"cache_lifetime": lifetime, "cache_expired": expired})
        previous = self._own_answer(asked, asked.version, len(asked.history) - 1)
        worst = self._worst_case(asked, previous)
        usual = _usual(outputs or [worst.least_output])
        if len(outputs) >= MIN_TURNS_TO_JUDGE and not self._limits.billed_by_estimate:
            # A limit below its usual turn would more likely than not buy a cut one.
            worst = replace(worst, least_output=min(max(worst.least_output, usual), worst.most_output))
        output = worst.affordable_output(left_usd)
        turns = _turns_left(worst, usual, max(usual, _usual_growth(recent)), previous, left_usd) if output else 0
        return CallPlan(asked, worst, previous, output, self._bound(output, worst), turns)

    def _worst_case(self, conversation: Conversation, previous: Answer | None) -> WorstCase:
        limits, counted = self._limits, previous
        if not conversation.history and conversation.same_start_as:
            counted = self._own_answer(conversation, conversation.same_start_as, 0)
        if counted and not counted.service.us_only:  # so the account does not make that its default
            limits = replace(limits, dearest_service=replace(limits.dearest_service, us_only=False))
        usage = counted.usage if counted and not counted.estimated else None
        worst = worst_case(self._model.prices, limits, conversation, usage)
        room = self._room.get((conversation.version, len(conversation.history)), worst.most_output)
        return replace(worst, most_output=min(worst.most_output, room))

    def _own_answer(self, conversation: Conversation, version: int, turn: int) -> Answer | None:
        answer = self._book.answer(conversation.line, version, turn, conversation.purpose)
        return answer if answer and answer.model == self._model.name else None

    def _bound(self, output: int, worst: WorstCase) -> Bound:
        if output < worst.most_output:
            return "budget"
        if output < self._limits.max_output_tokens:
            return "context"
        return "server" if output < self._model.limits.max_output_tokens else "setting"


def _usual(tokens: Sequence[int]) -> int:
    return min(statistics.median_low(tokens), MAX_USUAL_TURN)


def _usual_growth(recent: Sequence[Sent]) -> int:
    """The tokens that a turn and its results add to the prompt."""
    pairs = itertools.pairwise(recent[-TURNS_RECALLED:])
    return _usual([sent.tokens - before.tokens for before, sent in pairs if not sent.opens] or [0])


def _turns_left(worst: WorstCase, usual_output: int, growth: int, previous: Answer | None, left_usd: Decimal) -> int:
    """The number of usual turns that the money pays for.

    The last turn needs its whole reservation. Each one before it costs its price, and makes that larger.
    """
    last = previous.usage if previous else Usage()
    rereading = Usage(cache_read=last.prompt) if last.cache_read or last.cache_write else Usage(input=last.prompt)
    # What a turn adds to the prompt is paid for once, and is then a part of every reservation.
    each = worst.rates.cost(rereading + Usage(output=usual_output, cache_write_5m=2 * growth))
    spare = max(left_usd - worst.cost(max(usual_output, worst.least_output)), Decimal(0))
    return min(1 + int(spare / each), PLENTY_OF_TURNS) if each else PLENTY_OF_TURNS
