"""The tool loop of a live author. Every turn and every result is stored at once, so it resumes anywhere."""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from harness.author import reminders
from harness.author.idle_turns import MAX_IDLE_TURNS, idle_turns
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect
from harness.author.tools.jobs import Jobs
from harness.author.tools.runner import ToolRunner
from harness.author.tools.schemas import LONG_TOOLS
from harness.formatting import dollars
from harness.models.conversation import Conversation, Exchange, ToolCall, ToolResult, Turn
from harness.models.model import ContextFull, ConversationRefused, Model, ModelError, NoMoreTurns
from harness.prompts import say
from harness.run.context import Run
from harness.run.forecast import Forecast
from harness.run.journal import discard_journals
from harness.run.limits import LimitReached
from harness.run.stalls import MAX_STALLS
from harness.settings import SETTINGS_FILE
from harness.workspace.records import CallPlace, Resource, Step, Version
from ledger.budget import BudgetSpent


def run_tool_loop(run: Run, version: Version, model: Model, is_cancelled: Callable[[], bool] | None = None) -> None:
    """Ask the model for turns and carry out their calls, until the version is proposed.

    `is_cancelled` says whether an outside author has called off its running call.
    """
    _ToolLoop(run, version, model, is_cancelled).finish()


class _ToolLoop:
    def __init__(self, run: Run, version: Version, model: Model, is_cancelled: Callable[[], bool] | None) -> None:
        self._run, self._store, self._version = run, run.workspace.store, version
        self._is_cancelled = is_cancelled
        self._context, self._opening = ToolContext.of(run, version), self._store.opening(version)
        self._sees_images = bool(model.limits.image_tokens)
        self._steps = self._store.steps(version)
        self._jobs = Jobs(self._context, self._carry_out_job)
        self._model = run.metered(model)
        self._same_start_as = self._version_with_the_same_start()
        # These count from the start of this run, since the user may have changed the model or its limits.
        self._turn_seconds: list[float] = []
        self._turns_without_a_call = 0
        self._was_told_it_is_late = False

    def finish(self) -> None:
        try:
            self._jobs.resume()
            self._converse()
        finally:
            self._jobs.stop()
        discard_journals(self._run.workspace, self._version)

    def _converse(self) -> None:
        self._answer_calls()
        try:
            while not self._version.proposed:
                self._require_a_reason_to_go_on()
                self._take_turn()
                self._answer_calls()
        except NoMoreTurns as ending:
            self._leave(ending)
            self._run.stalls.end_cycle(str(ending), isinstance(ending, ConversationRefused))
        else:
            self._run.stalls.end_cycle("", was_refused=False)

    def _require_a_reason_to_go_on(self) -> None:
        """With no draft to judge, a run that must stop does so in mid-cycle, where it can carry on."""
        has_draft = bool(self._version.brain)
        if self._steps and self._steps[-1].turn.ending == "refused":
            raise ConversationRefused("Its conversation was refused, and would be again.")
        if self._run.stalls.stop:
            raise NoMoreTurns("Its turns were cut off.") if has_draft else LimitReached(self._run.stalls.stop)
        if self._turns_without_a_call >= MAX_STALLS and not has_draft:
            raise LimitReached(
                f"The run stopped, as the author made no tool call that could be read in {MAX_STALLS} turns. "
                "See whether its server can call tools with `harness doctor --model`, or choose another --model."
            )
        if self._turns_without_a_call >= MAX_STALLS:
            raise NoMoreTurns("It stopped calling tools.")
        if idle_turns(self._steps) >= MAX_IDLE_TURNS:
            raise NoMoreTurns(f"It did nothing new in {MAX_IDLE_TURNS} turns. A stronger --model may do better.")
        if len(self._steps) >= self._version.brief.max_turns:
            raise NoMoreTurns("It has had the brief's `max_turns`.")
        if has_draft and self._was_told_it_is_late and self._run.deadline.author_seconds() <= 0:
            raise NoMoreTurns("Its time is up. Raise --minutes to give it longer.")

    def _take_turn(self) -> None:
        self._run.deadline.check()
        self._run.progress.show(activity=f"waiting for the author's turn {len(self._steps) + 1}", seconds_left=None)
        started = time.monotonic()
        try:
            # A message that was answered before a crash must be rebuilt exactly as it was sent.
            is_paid = self._run.workspace.book.answer(self._version.line, self._version.number, len(self._steps))
            conversation = self._conversation(self._version) if is_paid else self._with_new_reminder()
            turn = self._run.ask(self._model, conversation, self._with_new_reminder)
        except BudgetSpent as error:
            if not self._version.brain:
                raise self._run.meter.out_of_money() from error
            raise NoMoreTurns("The budget would not cover another turn of so long a conversation.") from error
        except ContextFull as error:
            advice = (
                f"Choose a model with a larger context, or raise its server's and `context_tokens` in {SETTINGS_FILE}."
            )
            if not self._steps:
                raise ModelError(f"{error} Even the opening prompt is too long. {advice}") from error
            raise NoMoreTurns(f"{error} {advice}") from error
        except ConversationRefused as error:
            advice = "Test the model with `harness doctor --model`, reword the brief, or choose another model."
            if not self._steps:
                raise ModelError(f"{error} {advice}") from error
            self._run.stalls.count_refusal(advice)
            raise
        finally:
            self._run.meter.promise.usd = Decimal(0)
        self._turn_seconds.append(time.monotonic() - started)
        self._keep(turn)

    def _keep(self, turn: Turn) -> None:
        self._steps.append(Step(message=self._conversation(self._version).message, turn=turn))
        self._store.save_step(self._version, len(self._steps) - 1, self._steps[-1])
        # An outside author has no server that might lack tools, and may be a person who pasted the wrong text.
        if turn.ending == "complete" and not self._model.model.limits.billed_by_estimate:
            has_call = any(call.arguments is not None for call in turn.calls)
            self._turns_without_a_call = 0 if has_call else self._turns_without_a_call + 1
        self._run.progress.watcher.turn(turn, recorded=False)

    def _with_new_reminder(self) -> Conversation:
        """Works out and stores the next message's reminder, and returns the conversation that ends with it."""
        run, version, seconds = self._run, self._version, self._run.deadline.author_seconds()
        plan = self._model.plan(self._conversation(version.model_copy(update={"reminder": ""})), run.meter.gate_usd)
        left_usd = run.meter.left_usd() - run.meter.gate_usd
        is_late = seconds <= reminders.LAST_PAID_TURNS * statistics.median_low(self._turn_seconds or [0])
        now = reminders.allowance_for(plan, left_usd, seconds, is_late)
        if self._is_too_poor_to_start(plan.turns_left):
            raise run.meter.out_of_money()
        if self._model.model.limits.billed_by_estimate:
            run.meter.promise.usd = plan.worst.cost(plan.output_tokens)
        is_due = (
            not self._turn_seconds or self._steps[-1].turn.ending == "cut" or reminders.is_news(now, version.allowance)
        )
        if is_due and plan.output_tokens and plan.bound == "budget":
            run.progress.notice(
                f"With {dollars(left_usd)} left, a turn can have {plan.output_tokens:,} tokens at most."
            )
        text = reminders.reminder(
            version, self._steps, now if is_due else None, is_late, self._jobs.statuses(self._last_call())
        )
        self._version = self._store.save(version, allowance=now if is_due else version.allowance, reminder=text)
        self._was_told_it_is_late = is_late
        return self._conversation(self._version)

    def _last_call(self) -> CallPlace | None:
        return CallPlace(turn=len(self._steps) - 1, index=len(self._steps[-1].results) - 1) if self._steps else None

    def _is_too_poor_to_start(self, turns_left: int) -> bool:
        """An author that is told at once to submit can only hand the incumbent back, at the price of its opening."""
        is_later_opening = not self._steps and self._version.cycle > 1
        needs_turns = not self._version.brief.guardrails.one_shot
        return is_later_opening and needs_turns and turns_left <= reminders.LAST_PAID_TURNS

    def _version_with_the_same_start(self) -> int | None:
        if self._version.cycle == 1:
            return None
        earlier = self._store.version(self._version.line, self._version.number - 1)
        then, now = self._store.opening(earlier), self._opening
        return earlier.number if (then.system, then.tools) == (now.system, now.tools) else None

    def _conversation(self, version: Version) -> Conversation:
        return Conversation(
            line=self._version.line,
            version=self._version.number,
            system=self._opening.system,
            tools=self._opening.tools,
            history=tuple(Exchange(message=step.message, turn=step.turn) for step in self._steps),
            message=reminders.latest_message(version, self._steps, self._opening.report),
            same_start_as=self._same_start_as,
        )

    def _leave(self, why: NoMoreTurns) -> None:
        """Sends the draft to the gate. One that was left in mid-change gives way to the last that could play."""
        self._run.progress.notice(f"The author's part of this cycle is over. {why}")
        brain, sound = self._version.brain, self._version.sound_draft
        if sound not in (None, brain) and self._context.inspect(self._context.draft).breaches:
            label = self._context.artifacts.draft_label(str(sound))
            self._run.progress.notice(f"Its draft breaks a guardrail, so {label}, the last that did not, is judged.")
            brain = sound
        self._store.save(self._version, brain=brain, proposed="left", ran_out_of=self._ran_out_of(why))

    def _ran_out_of(self, why: NoMoreTurns) -> Resource | None:
        if isinstance(why.__cause__, BudgetSpent):
            return "money"
        return "time" if self._run.deadline.author_seconds() <= 0 else None

    def _answer_calls(self) -> None:
        """Gives each call of the last turn exactly one result."""
        for call in self._steps[-1].turn.calls[len(self._steps[-1].results) :] if self._steps else ():
            step = self._steps[-1]
            self._run.progress.show(activity=call.name, seconds_left=None)
            if step.turn.ending != "complete" or self._version.proposed:
                effect = ToolEffect(say("not_run", submitted=bool(self._version.proposed)), failed=True)
            else:
                effect = self._use(call, CallPlace(turn=len(self._steps) - 1, index=len(step.results)))
            result = ToolResult(call_id=call.id, text=effect.text, failed=effect.failed, image=effect.image)
            answered = {"results": (*step.results, result), "breaches": (*step.breaches, *effect.breaches)}
            self._commit(step.model_copy(update=answered), effect)
            self._run.progress.watcher.tool(call, result, recorded=False)

    def _use(self, call: ToolCall, place: CallPlace) -> ToolEffect:
        run = self._run.cancellable(self._why_cancelled, spares_gate=False)
        if call.name.strip() in LONG_TOOLS:
            context = self._context.for_a_long_call(run, place, Forecast())
        else:  # which at most saves a draft, and that is always worth its trial
            context = self._context.for_a_call(run, place)
        effect = ToolRunner(context, self._sees_images, self._jobs).use(call)
        self._context = replace(self._context, draft=effect.draft or self._context.draft)
        return effect

    def _carry_out_job(self, context: ToolContext, call: ToolCall) -> ToolEffect:
        return ToolRunner(context, self._sees_images).carry_out(call)

    def _why_cancelled(self) -> str:
        return say("cancelled") if self._is_cancelled and self._is_cancelled() else ""

    def _commit(self, step: Step, effect: ToolEffect) -> None:
        artifacts = self._context.artifacts
        with self._run.workspace.transaction():
            for brain in filter(None, (effect.draft, effect.aside)):
                artifacts.add_draft(self._store.add_brain(brain))
            for artifact in effect.artifacts:
                artifacts.keep(artifact)
            if effect.measured:
                artifacts.add_measurement(effect.measured)
            draft = effect.draft.id if effect.draft else self._version.brain
            sound = draft if draft and self._context.has_passed(draft) else self._version.sound_draft
            if sound != self._version.sound_draft:
                self._run.stalls.cuts = 0
            self._version = self._store.save(self._version, brain=draft, sound_draft=sound, **effect.changes)
            if effect.note:
                self._store.add_note(self._version.line, effect.note)
            self._store.save_step(self._version, len(self._steps) - 1, step)
        self._steps[-1] = step
        discard_journals(self._run.workspace, self._version, but=[str(each) for each in self._jobs.open_places()])
