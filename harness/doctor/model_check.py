"""Tries a model on a two-turn tool conversation, through the same adapter and meter as a run."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal

import yaml

from harness import prompts
from harness.doctor.machine_check import CheckResult
from harness.models.call_progress import CallProgress
from harness.models.conversation import Conversation, Exchange, Message, ToolResult, ToolSpec, Turn
from harness.models.metered import MeteredModel
from harness.models.model import Model, ModelError, Reply
from harness.workspace.folder import connect
from ledger.book import SCHEMA, Book
from ledger.budget import BudgetSpent
from ledger.totals import Totals
from ledger.usage import Usage

WORD = "harbour"
OPENING_TOKENS = 8000  # about a real run's first prompt, which a local server must be able to hold
# Most providers cache from 1,024 tokens, and some from 4,096. Claude's own notes on tool use count towards that.
CACHED_TOKENS, CLAUDES_CACHED_TOKENS, ALWAYS_CACHED_TOKENS = 1000, 700, 4096
OTHER_TOKENS, ANSWER_TOKENS = 400, 100  # in each turn, beside the padding
MIN_OUTPUT = 16  # that the APIs take
TOOLS = "It calls a tool, and takes the result"
REASONING = "Its reasoning is taken back on the next turn"
CACHING = "The second turn reads the first from the cache"
USAGE = "It reports the tokens that it used"


@dataclass
class _Trial:
    replies: list[Reply] = field(default_factory=list)
    has_thought: bool = False  # in the first turn
    failure: str = ""
    is_out_of_money: bool = False


def check_model(model: Model, budget_usd: Decimal, notice: Callable[[str], None]) -> tuple[list[CheckResult], Totals]:
    """Try the model, and return what works and the bill.

    The bill is kept within the budget, and is on no workspace's ledger.
    """
    connection = connect(":memory:")
    for statement in SCHEMA:
        connection.execute(statement)
    book, trial = Book(connection), _Trial()

    def watch(progress: CallProgress) -> None:
        trial.has_thought |= not trial.replies and (progress.part == "thinking" or progress.usage.reasoning > 0)
        if progress.is_over:
            notice(f"Turn {len(trial.replies) + 1} {progress}.")

    padding = _padding_tokens(model, budget_usd)
    _converse(MeteredModel(model, book, budget_usd, notice, on_progress=watch), padding, trial)
    more = f"Add --budget {10 * budget_usd:.2f}."
    return [_tools(trial, more), _reasoning(trial), _caching(trial, padding, more), _usage(trial)], book.totals()


def _padding_tokens(model: Model, budget_usd: Decimal) -> int:
    """The most padding for which both turns could be paid even if nothing were cached."""
    cached = CLAUDES_CACHED_TOKENS if "claude" in model.name else CACHED_TOKENS
    for tokens in (OPENING_TOKENS, cached):
        turn = Usage(cache_write_5m=tokens + OTHER_TOKENS, output=ANSWER_TOKENS)
        if 2 * model.prices.cost(turn) <= budget_usd:
            return tokens
    return 0


def _converse(model: MeteredModel, padding_tokens: int, trial: _Trial) -> None:
    # Digits between commas are a token a byte, so the reservation for them is no more than their price.
    padding = ",".join(random.Random(0).choices("0123456789", k=padding_tokens // 2))
    words = yaml.safe_load(prompts.render("model_check", padding=padding, word=WORD))
    parameters = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
    tool = ToolSpec.model_validate({"name": "report", "description": words["does"], "parameters": parameters})
    opening = Message(text=words["task"])
    asked = Conversation(
        line="doctor", version=0, system=words["system"], tools=(tool,), message=opening, least_output=MIN_OUTPUT
    )
    try:
        first = _ask(model, asked, trial)
        if _has_a_call(first):
            results = tuple(ToolResult(call_id=call.id, text=words["result"]) for call in first.calls)
            later = {"history": (Exchange(message=opening, turn=first),), "message": Message(results=results)}
            _ask(model, asked.model_copy(update=later), trial)
    except BudgetSpent:
        trial.is_out_of_money = True
    except ModelError as error:
        trial.failure = str(error)


def _ask(model: MeteredModel, conversation: Conversation, trial: _Trial) -> Turn:
    turn = model.next_turn(conversation)
    assert model.last_call
    trial.replies.append(model.last_call[1])
    return turn


def _has_a_call(turn: Turn) -> bool:
    return turn.ending == "complete" and any(call.name == "report" and call.arguments for call in turn.calls)


def _tools(trial: _Trial, more_money: str) -> CheckResult:
    if trial.failure:
        return CheckResult(TOOLS, False, trial.failure)
    if trial.is_out_of_money:
        return CheckResult(TOOLS, None, f"the budget does not cover turn {len(trial.replies) + 1}. {more_money}")
    last = trial.replies[-1].turn
    if last.ending == "refused":
        return CheckResult(TOOLS, False, f"it refused to answer ({last.reason}).")
    if len(trial.replies) == 2:
        has_read_it = WORD in last.text.lower() or last.ending == "cut"
        return CheckResult(
            TOOLS, has_read_it, "" if has_read_it else f"it did not repeat the result, but said {_quote(last)}"
        )
    if last.ending == "cut":
        return CheckResult(TOOLS, None, f"it was cut off after {trial.replies[0].usage.output:,} tokens. {more_money}")
    return CheckResult(
        TOOLS, False, f"it made no valid call, but said {_quote(last)} Its server may need tools switched on."
    )


def _quote(turn: Turn) -> str:
    return f'"{" ".join(turn.text.split())[:100]}".'


def _reasoning(trial: _Trial) -> CheckResult:
    if trial.has_thought and (trial.failure or len(trial.replies) == 2):
        return CheckResult(REASONING, not trial.failure, "the turn after it failed." if trial.failure else "")
    if trial.replies and not trial.has_thought:
        return CheckResult(REASONING, None, "it showed none. Some models think only about harder tasks.")
    return CheckResult(REASONING, None, "there was no second turn.")


def _caching(trial: _Trial, padding_tokens: int, more_money: str) -> CheckResult:
    if len(trial.replies) < 2:
        return CheckResult(CACHING, None, "there was no second turn.")
    first, second = (reply.usage for reply in trial.replies)
    if second.cache_read and not trial.replies[1].estimated:
        return CheckResult(CACHING, True, f"{second.cache_read:,} of {second.prompt:,} tokens.")
    if padding_tokens < ALWAYS_CACHED_TOKENS:
        return CheckResult(CACHING, None, f"{first.prompt:,} tokens may be too few to be cached. {more_money}")
    # Some caches take seconds to fill, and promise nothing.
    return CheckResult(CACHING, None, "it reported no read. If that lasts, each turn pays for the whole conversation.")


def _usage(trial: _Trial) -> CheckResult:
    if not trial.replies:
        return CheckResult(USAGE, None, "there was no answer.")
    if any(reply.estimated for reply in trial.replies):
        return CheckResult(USAGE, False, "it reported none, so its bill would be an estimate.")
    return CheckResult(USAGE, True)
