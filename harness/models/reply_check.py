"""Finds, from the usage that a server reports, that it did not keep to the request."""

from harness.models.model import Model, ModelError, Reply
from harness.models.planning import CallPlan
from harness.models.token_estimates import prose_tokens
from harness.settings import SETTINGS_FILE

# A server's count is never this far below ours, which also leaves out the tools' schemas and all framing.
MIN_SHARE_READ = 0.85
MIN_GROWTH = 200  # tokens of new text, which must show in a server's count


def check_reply(model: Model, plan: CallPlan, output_limit: int, reply: Reply) -> None:
    """Raises a `ModelError` if the server wrote past the limit, or left out a part of the prompt."""
    if reply.estimated:
        return
    if reply.usage.output > output_limit and model.prices.rates().output:
        raise ModelError(
            f"{model.name} wrote {reply.usage.output:,} tokens against a limit of {output_limit:,}, so the budget "
            f"cannot be kept. If the server knows the limit by another name, set `output_limit_parameter` in "
            f"{SETTINGS_FILE}."
        )
    if model.limits.may_truncate and _was_truncated(plan, reply.usage.prompt):
        raise ModelError(
            f"{model.name}'s server read only {reply.usage.prompt:,} tokens of a prompt of about "
            f"{prose_tokens(plan.conversation):,} or more, so it is truncating prompts. Give it a context of 64,000 "
            f"tokens or more (Ollama takes that from $OLLAMA_CONTEXT_LENGTH), and set `context_tokens` to match in "
            f"{SETTINGS_FILE}."
        )


def _was_truncated(plan: CallPlan, read: int) -> bool:
    """Whether the server read only part of the prompt.

    Its count is then far too low, or is low and has stopped following a conversation that only grows.
    """
    conversation, previous = plan.conversation, plan.previous
    sent = prose_tokens(conversation)
    if read < MIN_SHARE_READ * sent:
        return True
    if previous is None or previous.estimated or read >= sent:
        return False
    *earlier, last = conversation.history
    added = sent - prose_tokens(conversation.model_copy(update={"history": tuple(earlier), "message": last.message}))
    return added >= MIN_GROWTH and read <= previous.usage.prompt
