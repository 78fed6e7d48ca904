"""What an author is told of its limits. It hears of them when they have changed a lot, and not on every turn."""

from collections.abc import Sequence
from decimal import Decimal

from harness import prompts
from harness.author.idle_turns import MAX_IDLE_TURNS, idle_turns
from harness.author.tools.jobs import JobStatus
from harness.models.conversation import Message
from harness.models.planning import CallPlan
from harness.workspace.records import Allowance, Step, Version

LAST_TURNS = 3  # the author is told when the brief allows so few more
LAST_PAID_TURNS = 2  # or the budget
IDLE_TURNS_BEFORE_WARNING = 2
REMINDER_TOKENS = 250  # the reminder is itself paid for out of the limit that it states


def allowance_for(plan: CallPlan, usd: Decimal, seconds: float, is_late: bool) -> Allowance:
    output = plan.output_tokens - REMINDER_TOKENS if plan.bound in ("budget", "context") else plan.output_tokens
    return Allowance(
        usd=max(usd, Decimal(0)),
        minutes=max(round(seconds / 60), 0),
        output_tokens=max(output // 100 * 100, 100),
        is_short=is_late or plan.turns_left <= LAST_PAID_TURNS,
    )


def is_news(now: Allowance, told: Allowance | None) -> bool:
    """Whether the money or the time has halved since the author was told, or its output limit is a quarter lower."""
    if told is None or now.is_short or told.is_short:
        return True
    has_halved = now.usd < told.usd / 2 or now.minutes < told.minutes / 2
    return has_halved or now.output_tokens <= 0.75 * told.output_tokens


def reminder(
    version: Version, steps: Sequence[Step], allowance: Allowance | None, is_late: bool, jobs: Sequence[JobStatus] = ()
) -> str:
    turns_left, idle = version.brief.max_turns - len(steps), idle_turns(steps)
    return prompts.render(
        "reminder",
        last=steps[-1].turn if steps else None,
        allowance=allowance,
        is_late=is_late,
        jobs=jobs,
        has_draft=bool(version.brain),
        can_edit="edit_brain" not in version.brief.guardrails.withheld,
        turns_left=turns_left if turns_left <= LAST_TURNS else None,
        idle=idle if idle >= IDLE_TURNS_BEFORE_WARNING else None,
        most_idle=MAX_IDLE_TURNS,
    )


def latest_message(version: Version, steps: Sequence[Step], report: str) -> Message:
    """The message with the stored reminder, exactly as it is sent, since a provider's signatures depend on that."""
    message = Message(results=steps[-1].results) if steps else Message(text=report)
    if version.reminder is not None:
        return message.with_reminder(version.reminder)
    # Release 0.1.0 sent it, and stored only the allowance.
    facts = {"turns_left": version.brief.max_turns - len(steps), "idle": idle_turns(steps)}
    text = prompts.render("reminder_0_1", last=steps[-1].turn if steps else None, allowance=version.allowance, **facts)
    return message.model_copy(update={"text": f"{message.text}\n\n{text}".strip()})
