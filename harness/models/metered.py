"""Every call to a model goes through here: journalled, reserved, retried and billed."""

import time
from collections.abc import Callable
from decimal import Decimal

from harness.files import ReservedSpace
from harness.models.call_progress import CallProgress, CallWatch
from harness.models.conversation import Conversation, Turn
from harness.models.interrupts import finishing_first, uninterrupted
from harness.models.model import LimitTooHigh, Model, ModelError, Reply, StreamingModel
from harness.models.planning import CallPlan, Planner
from harness.models.reply_check import check_reply
from harness.models.retries import Retries
from ledger.book import Book
from ledger.entries import Call, Charge, Receipt, Reservation
from ledger.prices import FREE

NOTHING = Decimal(0)
FINISHING = "Finishing a call that is being paid for. Ctrl-C again gives it up."


def _ignore(news: object) -> None:
    """The default for whoever does not want to hear."""


class MeteredModel:
    """A model within a budget. `on_retry` is given a sentence for the user before each retry or wait."""

    def __init__(
        self,
        model: Model,
        book: Book,
        budget_usd: Decimal,
        on_retry: Callable[[str], None] | None = None,
        sleep: Callable[[float], None] = time.sleep,
        reserved_space: ReservedSpace | None = None,
        on_progress: Callable[[CallProgress], None] = _ignore,
    ) -> None:
        self.model = model
        self.last_call: tuple[CallPlan, Reply] | None = None  # None if the last turn came from the journal
        self._book = book
        self._budget_usd = budget_usd
        self._notice = on_retry or _ignore
        self._sleep = sleep
        self._reserved_space = reserved_space
        self._on_progress = on_progress
        self._planner = Planner(model, book)
        self._has_answered = False

    def plan(self, conversation: Conversation, keep_back_usd: Decimal = NOTHING) -> CallPlan:
        """Plan the next call, without making it. Raises `ContextFull`."""
        left = self._budget_usd - keep_back_usd - self._book.spent_usd(conversation.line)
        return self._planner.plan(conversation, left)

    def next_turn(
        self,
        conversation: Conversation,
        keep_back_usd: Decimal = NOTHING,
        reword: Callable[[], Conversation] | None = None,
    ) -> Turn:
        """The author's next turn, from the journal if it has been paid for, and otherwise from the model.

        Raises `BudgetSpent`, `ContextFull` or another `ModelError`.
        If the server refuses the output limit, `reword` is asked for a conversation that states the new one.
        """
        line, version, turn = conversation.line, conversation.version, len(conversation.history)
        self.last_call = None
        if paid := self._book.answer(line, version, turn, conversation.purpose):
            return Turn.model_validate_json(paid.response)
        if self.model.limits.billed_by_estimate:
            plan, reply = self._ask_outside_author(conversation, keep_back_usd)
        else:
            plan, reply = self._ask_provider(conversation, keep_back_usd, reword)
        self.last_call = plan, reply
        return Turn.model_validate_json(reply.turn.model_dump_json())  # exactly what a resumed run would read

    def _ask_outside_author(self, conversation: Conversation, keep_back_usd: Decimal) -> tuple[CallPlan, Reply]:
        """Ask an author that no provider bills.

        An unanswered question costs nothing, so no money is held while it thinks.
        """
        plan, asked_at = self.plan(conversation, keep_back_usd), self._book.clock()
        budget_usd = self._budget_usd - keep_back_usd
        limit = plan.worst.output_within(budget_usd - self._book.spent_usd(conversation.line))
        reply = self.model.answer(plan.conversation, limit)
        with self._book.writing():
            self._settle(self._book.reserve(self._call(plan), plan.worst, budget_usd, asked_at), reply)
        return plan, reply

    def _ask_provider(
        self, conversation: Conversation, keep_back_usd: Decimal, reword: Callable[[], Conversation] | None
    ) -> tuple[CallPlan, Reply]:
        retries = Retries(self._has_answered)
        while True:
            plan = self.plan(conversation, keep_back_usd)
            reservation = self._book.reserve(self._call(plan), plan.worst, self._budget_usd - keep_back_usd)
            try:
                with finishing_first(lambda: self._notice(FINISHING)):
                    reply = self._attempt(plan, reservation)
            except ModelError as error:
                lost_usd = self._book_failure(plan, reservation, error)
                if isinstance(error, LimitTooHigh) and not lost_usd:
                    self._planner.lower_limit(plan, error)
                    self._notice(f"{error} Trying again with a lower output limit.")
                    conversation = reword() if reword else conversation
                else:
                    seconds, news = retries.wait_after(error, reservation.usd, lost_usd)
                    is_affordable = self.plan(conversation, keep_back_usd).output_tokens > 0
                    self._notice(f"{error} {news}" if is_affordable else str(error))
                    self._sleep(seconds if is_affordable else 0)
            else:
                check_reply(self.model, plan, reservation.output_tokens, reply)
                return plan, reply

    def _attempt(self, plan: CallPlan, reservation: Reservation) -> Reply:
        watch = CallWatch(plan, self.model.prices, reservation.usd, self._on_progress)
        if isinstance(self.model, StreamingModel):
            reply = self.model.stream(plan.conversation, reservation.output_tokens, watch.update)
        else:
            reply = self.model.answer(plan.conversation, reservation.output_tokens)
        # The answer has been paid for, so neither Ctrl-C nor a full disk may lose it.
        with uninterrupted():
            if self._reserved_space:
                self._reserved_space.insist(lambda: self._settle(reservation, reply))
            else:
                self._settle(reservation, reply)
        watch.finish(reply.usage, self._receipt(reply).rates.cost(reply.usage))
        return reply

    def _book_failure(self, plan: CallPlan, reservation: Reservation, error: ModelError) -> Decimal:
        """Book a failed attempt, and return what stays on the bill as uncertain."""
        if not error.maybe_billed:
            self._book.release(reservation, str(error))
            return NOTHING
        if error.only_read:
            prompt = error.prompt or plan.worst.prompt
            if (usd := plan.worst.rates.cost(prompt)) < reservation.usd:
                self._book.reduce(reservation, prompt, plan.worst.rates, str(error))
                return usd
        return reservation.usd

    def _call(self, plan: CallPlan) -> Call:
        asked = plan.conversation
        charge = Charge(asked.line, asked.version, asked.stage, asked.purpose)
        return Call(charge, self.model.name, len(asked.history), asked.cache_lifetime)

    def _receipt(self, reply: Reply) -> Receipt:
        prices = FREE if reply.is_free else self.model.prices
        rates = prices.rates(reply.usage.prompt, reply.service)
        return Receipt(reply.usage, rates, reply.raw_usage, reply.service, reply.estimated)

    def _settle(self, reservation: Reservation, reply: Reply) -> None:
        self._has_answered = True
        self._book.settle(reservation, self._receipt(reply), reply.turn.model_dump_json())
