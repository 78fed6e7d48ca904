"""Every call to a model goes through here: journalled, reserved, retried and billed."""

import random
import time
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from itertools import count

from harness.interrupts import uninterrupted
from harness.models.bounds import ROOMY_OUTPUT, USEFUL_OUTPUT, worst_case
from harness.models.conversation import Conversation, Turn
from harness.models.model import ContextFull, Model, ModelError, Reply, Unavailable, Unreachable
from harness.workspace.disk import SpareRoom
from ledger.book import Book
from ledger.budget import STAKE, WorstCase
from ledger.caching import Sent, cheapest_lifetime
from ledger.entries import Answer, Call, Charge, Receipt, Reservation
from ledger.usage import Usage

ATTEMPTS = 8
ATTEMPTS_AT_FIRST_CONTACT = 3  # a server that has never answered is more likely mistyped than busy
LONGEST_BACK_OFF, LONGEST_ASKED_WAIT = 60, 300  # seconds
PROMPTS_RECALLED = 100  # in choosing a cache lifetime
NOTHING = Decimal(0)


class MeteredModel:
    """`on_retry` is given a sentence for the user before each wait."""

    def __init__(
        self,
        model: Model,
        book: Book,
        budget_usd: Decimal,
        on_retry: Callable[[str], None] | None = None,
        sleep: Callable[[float], None] = time.sleep,
        spare_room: SpareRoom | None = None,
    ) -> None:
        self.model = model
        self._book = book
        self._budget_usd = budget_usd
        self._on_retry = on_retry
        self._sleep = sleep
        self._spare_room = spare_room
        self._has_answered = False

    def next_turn(self, conversation: Conversation, keep_back_usd: Decimal = NOTHING) -> Turn:
        """Raises `BudgetSpent`, `ContextFull` or another `ModelError`."""
        line, version, turn = conversation.line, conversation.version, len(conversation.history)
        if paid := self._book.answer(line, version, turn, conversation.purpose):
            return Turn.model_validate_json(paid.response)
        ask = self._ask_outsider if self.model.limits.billed_by_estimate else self._buy
        return ask(conversation, self._budget_usd - keep_back_usd)

    def nearly_spent(self, conversation: Conversation, keep_back_usd: Decimal = NOTHING) -> bool:
        """Whether two more calls like the last would leave too little to reserve a third."""
        try:
            worst = self._worst_case(conversation)
        except ContextFull:
            return False  # not a matter of money, and `next_turn` reports it
        previous = self._previous(conversation)
        short_answer = worst.rates.cost(Usage(output=USEFUL_OUTPUT))
        likely = max(previous.usd, short_answer) if previous else worst.cost(USEFUL_OUTPUT) / 2
        left = self._budget_usd - keep_back_usd - self._book.spent_usd(conversation.line)
        return left < 2 * likely + worst.cost(2 * USEFUL_OUTPUT)

    def _ask_outsider(self, conversation: Conversation, budget_usd: Decimal) -> Turn:
        """Nobody is owed for a question left unanswered, so nothing is held while the author thinks."""
        worst, left = self._worst_case(conversation), budget_usd - self._book.spent_usd(conversation.line)
        reply = self.model.answer(conversation, worst.output_within(left))
        with self._book.writing():
            reservation = self._book.reserve(self._call(conversation), worst, budget_usd)
            self._settle(reservation, reply)
        return self._accepted(reservation, reply)

    def _buy(self, conversation: Conversation, budget_usd: Decimal) -> Turn:
        attempts = count(1)
        while True:
            asked = self._with_cache_lifetime(conversation, budget_usd - self._book.spent_usd(conversation.line))
            reservation = self._book.reserve(self._call(asked), self._worst_case(asked), budget_usd)
            try:
                reply = self.model.answer(asked, reservation.output_tokens)
            except ModelError as error:
                if not error.maybe_billed:
                    self._book.release(reservation, str(error))
                self._wait_or_give_up(error, next(attempts))
            else:
                self._keep(partial(self._settle, reservation, reply))
                return self._accepted(reservation, reply)

    def _with_cache_lifetime(self, conversation: Conversation, left_usd: Decimal) -> Conversation:
        """The lifetime that would have been cheapest for the line's recent calls, this one included."""
        lifetimes = self.model.limits.cache_lifetimes
        prompts = self._book.prompts_sent(conversation.line, self.model.name, conversation.purpose, PROMPTS_RECALLED)
        if prompts and conversation.history:
            prompts.append(Sent(self._book.clock(), prompts[-1].tokens, opens=False))
        cheapest = cheapest_lifetime(self.model.prices, prompts, lifetimes)
        chosen = conversation.model_copy(update={"cache_lifetime": cheapest})
        # A longer lifetime needs a larger reservation, which the end of a budget cannot spare.
        if self._worst_case(chosen).cost(ROOMY_OUTPUT) <= left_usd / STAKE:
            return chosen
        return conversation.model_copy(update={"cache_lifetime": lifetimes[0]})

    def _call(self, conversation: Conversation) -> Call:
        charge = Charge(conversation.line, conversation.version, conversation.stage, conversation.purpose)
        return Call(charge, self.model.name, len(conversation.history), conversation.cache_lifetime)

    def _previous(self, conversation: Conversation) -> Answer | None:
        turn = len(conversation.history) - 1
        return self._book.answer(conversation.line, conversation.version, turn, conversation.purpose)

    def _worst_case(self, conversation: Conversation) -> WorstCase:
        previous = self._previous(conversation)
        reported = previous.usage if previous and previous.model == self.model.name and not previous.estimated else None
        return worst_case(self.model, conversation, reported)

    def _wait_or_give_up(self, error: ModelError, attempt: int) -> None:
        if not isinstance(error, Unavailable):
            raise error
        first_contact = isinstance(error, Unreachable) and not self._has_answered
        if attempt >= (ATTEMPTS_AT_FIRST_CONTACT if first_contact else ATTEMPTS):
            advice = f"Gave up after {attempt} attempts. Run the same command to carry on."
            raise ModelError(f"{error} {advice}") from error
        back_off = min(2**attempt, LONGEST_BACK_OFF) * random.uniform(0.5, 1)
        seconds = max(back_off, min(error.retry_after, LONGEST_ASKED_WAIT))
        if self._on_retry:
            self._on_retry(f"{error} Trying again in {seconds:.0f} s.")
        self._sleep(seconds)

    def _keep(self, settle: Callable[[], None]) -> None:
        """The answer has been paid for, so neither Ctrl-C nor a full disk may lose it."""
        with uninterrupted():
            if self._spare_room:
                self._spare_room.insist(settle)
            else:
                settle()

    def _settle(self, reservation: Reservation, reply: Reply) -> None:
        self._has_answered = True
        rates = self.model.prices.rates(reply.usage.prompt, reply.service)
        receipt = Receipt(reply.usage, rates, reply.raw_usage, reply.service, reply.estimated)
        self._book.settle(reservation, receipt, reply.turn.model_dump_json())

    def _accepted(self, reservation: Reservation, reply: Reply) -> Turn:
        if reply.usage.output > reservation.output_tokens and self.model.prices.rates().output and not reply.estimated:
            raise ModelError(
                f"{self.model.name} wrote {reply.usage.output:,} tokens against a limit of "
                f"{reservation.output_tokens:,}, so the budget cannot be kept. "
                "If the server knows the limit by another name, set `output_limit_parameter` in harness.toml."
            )
        return Turn.model_validate_json(reply.turn.model_dump_json())  # exactly what a resumed run would read
