"""The most that the next call can cost."""

from dataclasses import replace

from harness.models.conversation import Conversation, Message
from harness.models.model import ContextFull, Limits
from harness.models.token_estimates import estimated_prompt
from harness.validation import Frozen
from ledger.budget import WorstCase
from ledger.prices import Prices
from ledger.usage import Usage

# Tokens that a server adds: once to explain tool use, and around each message, call and result.
PREAMBLE, FRAME = 1024, 32
# A server's own count of new text can pass our estimate by this factor, and its template adds some tokens.
ESTIMATE_MARGIN, TEMPLATE_TOKENS = 1.25, 256


def worst_case(prices: Prices, limits: Limits, conversation: Conversation, previous: Usage | None) -> WorstCase:
    """The most that a call can cost, by its output limit.

    `previous` is what this model reported for the history's last turn or, with no history, for the same start.
    """
    if limits.billed_by_estimate:
        prompt = estimated_prompt(conversation)
        rates = prices.rates(prompt.prompt)
    else:
        tokens = prompt_bound(conversation, previous, limits.image_tokens)
        rates = prices.rates(tokens, limits.dearest_service)
        # The cache may have expired, so all of the prompt goes into its dearest bucket.
        buckets = ("input", "cache_read", f"cache_write_{limits.cache_lifetime(conversation)}")
        prompt = Usage(**{max(buckets, key=vars(rates).__getitem__): tokens})
    most = limits.max_output_tokens
    worst = WorstCase(rates, prompt, min(conversation.least_output, most), most)
    if limits.context_tokens is None or prompt.prompt + most <= limits.context_tokens:
        return worst
    room = limits.context_tokens - min(_likely_prompt(conversation, previous), prompt.prompt)
    if room < worst.least_output:
        raise ContextFull(f"The conversation fills the model's context of {limits.context_tokens:,} tokens.")
    return replace(worst, most_output=min(most, room))


def prompt_bound(conversation: Conversation, previous: Usage | None, image_tokens: int = 0) -> int:
    """An upper bound on a prompt's tokens: what was counted before, and a token for each byte since."""
    newest = _size(conversation.message, image_tokens)
    if previous is not None and conversation.history:
        turn = conversation.history[-1].turn
        # The visible part counts by its bytes, as it may be split differently when it is read back.
        visible = _bytes(turn.model_copy(update={"native": None})) + FRAME * (1 + len(turn.calls))
        return previous.prompt + (previous.reasoning or previous.output) + visible + newest
    opening = PREAMBLE + len(conversation.system.encode()) + sum(_bytes(tool) + FRAME for tool in conversation.tools)
    if previous is not None:
        opening = min(opening, previous.prompt)
    history = sum(_size(each.message, image_tokens) + _bytes(each.turn) + FRAME for each in conversation.history)
    return opening + history + newest


def _likely_prompt(conversation: Conversation, previous: Usage | None) -> int:
    """A prompt's tokens with a margin, since some servers reject one that leaves no room for the output limit."""
    estimate = estimated_prompt(conversation)
    if previous is None or not conversation.history:
        return round(estimate.prompt * ESTIMATE_MARGIN) + TEMPLATE_TOKENS
    grown = previous.prompt + previous.reasoning + round(estimate.cache_write * ESTIMATE_MARGIN)
    return max(estimate.prompt, grown) + TEMPLATE_TOKENS


def _size(message: Message, image_tokens: int) -> int:
    words = message.model_dump_json(exclude={"reminder": True, "results": {"__all__": {"image"}}})
    return len(words.encode()) + FRAME * (1 + len(message.results)) + image_tokens * message.images


def _bytes(record: Frozen) -> int:
    return len(record.model_dump_json().encode())
