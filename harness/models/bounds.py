"""The most that the next call can cost."""

from dataclasses import replace

from harness.frozen import Frozen
from harness.models.conversation import Conversation, Message
from harness.models.estimate import estimated_prompt
from harness.models.model import ContextFull, Model
from ledger.budget import WorstCase
from ledger.usage import Usage

USEFUL_OUTPUT = 1024  # tokens for a small edit and a submission
ROOMY_OUTPUT = 4096  # for a whole brain
# Tokens that a server adds: once to explain tool use, and around each message, call and result.
PREAMBLE, FRAME = 1024, 32


def worst_case(model: Model, conversation: Conversation, previous: Usage | None) -> WorstCase:
    """`previous` is what this model reported for the last turn of the history, if it did."""
    limits = model.limits
    if limits.billed_by_estimate:
        prompt = estimated_prompt(conversation)
        rates = model.prices.rates(prompt.prompt)
    else:
        tokens = prompt_bound(conversation, previous, limits.image_tokens)
        rates = model.prices.rates(tokens, limits.dearest_service)
        # The cache may have expired, so all of the prompt goes into its dearest bucket.
        buckets = ("input", "cache_read", f"cache_write_{limits.cache_lifetime(conversation)}")
        prompt = Usage(**{max(buckets, key=vars(rates).__getitem__): tokens})
    most = limits.max_output_tokens
    # An author that has just been cut off gets all the room that the budget can buy.
    was_cut = bool(conversation.history) and conversation.history[-1].turn.ending == "cut"
    roomy = None if was_cut or limits.billed_by_estimate else ROOMY_OUTPUT
    worst = WorstCase(rates, prompt, min(USEFUL_OUTPUT, most), most, roomy)
    if limits.context_tokens is None or prompt.prompt + most <= limits.context_tokens:
        return worst
    room = limits.context_tokens - _likely_prompt(conversation, previous)
    if room < worst.least_output:
        raise ContextFull(f"The conversation fills {model.name}'s context of {limits.context_tokens:,} tokens.")
    return replace(worst, most_output=min(most, room))


def prompt_bound(conversation: Conversation, previous: Usage | None, image_tokens: int = 0) -> int:
    """What was counted before, and a token for each byte since: no token is shorter than a byte."""
    newest = _size(conversation.message, image_tokens)
    if previous is not None:
        turn = conversation.history[-1].turn
        # Output covers hidden reasoning. The visible part counts again, as it may be split differently.
        visible = _bytes(turn.model_copy(update={"native": None})) + FRAME * (1 + len(turn.calls))
        return previous.prompt + previous.output + visible + newest
    opening = len(conversation.system.encode()) + sum(_bytes(tool) + FRAME for tool in conversation.tools)
    history = sum(_size(each.message, image_tokens) + _bytes(each.turn) + FRAME for each in conversation.history)
    return PREAMBLE + opening + history + newest


def _likely_prompt(conversation: Conversation, previous: Usage | None) -> int:
    estimate = estimated_prompt(conversation)
    if previous is None:
        return estimate.prompt
    return max(estimate.prompt, previous.prompt + previous.reasoning + estimate.cache_write)


def _size(message: Message, image_tokens: int) -> int:
    words = message.model_dump_json(exclude={"results": {"__all__": {"image"}}})
    return len(words.encode()) + FRAME * (1 + len(message.results)) + image_tokens * message.images


def _bytes(record: Frozen) -> int:
    return len(record.model_dump_json().encode())
