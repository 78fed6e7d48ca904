"""Counts a run's paid turns that came to nothing, so that it stops after two and says what to change."""

import re
from dataclasses import dataclass

from harness.models.model import Reply
from harness.models.planning import CallPlan
from harness.settings import SETTINGS_FILE

MAX_STALLS = 2
MAX_REASON = 400
LESS_THINKING = f'or have the model think less with `effort = "low"` in {SETTINGS_FILE}'
LIMITS = {
    "setting": ("`max_output_tokens`", f"Raise `max_output_tokens`, {LESS_THINKING}."),
    "server": ("the most that the server takes", f"Choose another --model, {LESS_THINKING}."),
    "context": ("the room left in the context", f"Raise the server's context and `context_tokens`, {LESS_THINKING}."),
    "budget": ("all that the budget could buy", f"Raise --budget, choose a cheaper --model, {LESS_THINKING}."),
}


@dataclass
class Stalls:
    cuts: int = 0  # in this cycle, since its last new draft that could play
    refusals: int = 0  # of conversations, one after another
    stop: str = ""  # why the run should go no further, once it should
    last_ending: str = ""  # why the last cycle's author stopped without submitting

    def count(self, plan: CallPlan, reply: Reply) -> str:
        """Takes note of a turn. Returns a sentence for the user if it was cut off or refused."""
        reason = " ".join(reply.turn.reason.split())[:MAX_REASON].rstrip(".") or "no reason was given"
        if reply.turn.ending == "refused":
            free = " That was not billed." if reply.is_free else ""
            self.count_refusal("Reword the brief, or choose another --model.")
            return f"The model refused to answer ({reason}).{free}"
        if reply.turn.ending == "cut":
            return self._count_cut(plan, reply.usage.output, reason)
        return ""

    def count_refusal(self, advice: str) -> None:
        self.refusals += 1
        if self.refusals >= MAX_STALLS:
            self.stop = f"The run stopped, as {self.refusals} conversations in a row were refused. {advice}"

    def end_cycle(self, ending: str, was_refused: bool) -> None:
        self.cuts, self.last_ending = 0, ending
        if not was_refused:
            self.refusals = 0

    def _count_cut(self, plan: CallPlan, written: int, reason: str) -> str:
        limit, advice = LIMITS[plan.bound]
        cause = f"at its limit of {plan.output_tokens:,} tokens, which is {limit}"
        if written < 0.95 * plan.output_tokens:  # servers count a few tokens either way
            cause = f"by the server after {written:,} tokens ({reason})"
            advice = "Raise the server's own limits on context and output, or choose another --model."
            if not re.search("length|token|context", reason):
                advice = "Run the same command to try again, or choose another --model."
        self.cuts += 1
        if self.cuts >= MAX_STALLS:
            self.stop = f"The run stopped, as {self.cuts} turns were cut off, the last {cause}. {advice}"
        return f"The turn was cut off {cause}. None of its calls were run."
