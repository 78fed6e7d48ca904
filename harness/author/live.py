"""The tool loop of a live author. Every turn and every result is stored at once, so it resumes anywhere."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from harness.author.bench import Bench
from harness.author.circles import idle_turns
from harness.author.recipe_judge import refuse_a_recipe
from harness.lab import limits
from harness.lab.effect import Effect
from harness.models.conversation import Conversation, Exchange, Message, ToolResult
from harness.models.model import ContextFull, Model, ModelError, NoMoreTurns
from harness.prompts import say
from harness.workflow.run import Run
from harness.workspace.records import Allowance, Step, Version
from ledger.budget import BudgetSpent

MOST_IDLE_TURNS = 4  # in a row, with no new call that worked
IDLE_TURNS_BEFORE_WARNING = 2
LAST_TURNS = 3  # the author is told when so few are left
GATE_CPU_SECONDS = 1800  # kept back from the author, so that its last draft can be judged
MOST_KEPT_BACK = Decimal("0.2")  # of the budget


@dataclass(frozen=True)
class LiveAuthor:
    model: Model
    is_cancelled: Callable[[], bool] = bool  # whether an outside author has called off its running call

    @property
    def name(self) -> str:
        return self.model.name

    def vet(self, run: Run, prose: str, version: int) -> None:
        # An outside author has one context, so it would read the recipe that it was asked to judge.
        if not self.model.limits.billed_by_estimate:
            refuse_a_recipe(run, self.model, prose, version)

    def propose(self, run: Run, version: Version) -> None:
        _Loop(run, version, self.model, self.is_cancelled).finish()


class _Loop:
    def __init__(self, run: Run, version: Version, model: Model, is_cancelled: Callable[[], bool]) -> None:
        self._run, self._store, self._version = run, run.workspace.store, version
        self._is_cancelled = is_cancelled
        self._bench, self._opening = Bench(run, version, bool(model.limits.image_tokens)), self._store.opening(version)
        self._steps = self._store.steps(version)
        self._model = run.metered(model)
        self._kept_back = min(run.workspace.book.cpu_usd(GATE_CPU_SECONDS), MOST_KEPT_BACK * run.budget_usd)

    def finish(self) -> None:
        self._answer_calls()
        while not self._version.proposed and self._may_go_on() and self._take_turn():
            self._answer_calls()
        if not self._version.proposed:
            self._store.save(self._version, proposed="left")

    def _may_go_on(self) -> bool:
        return idle_turns(self._steps) < MOST_IDLE_TURNS and len(self._steps) < self._version.brief.max_turns

    def _take_turn(self) -> bool:
        """False when the author can say no more, and its draft goes to the gate as it is."""
        self._run.check_time()
        self._run.show(activity=f"waiting for the author's turn {len(self._steps) + 1}")
        # A message that was answered before a crash must be rebuilt exactly as it was sent.
        if not self._run.workspace.book.answer(self._version.line, self._version.number, len(self._steps)):
            self._version = self._store.save(self._version, allowance=self._allowance())
        conversation = self._conversation(self._version.allowance)
        try:
            turn = self._model.next_turn(conversation, self._kept_back)
        except BudgetSpent as error:
            if self._version.brain:
                return False
            raise self._run.out_of_money() from error
        except ContextFull as error:
            if self._steps:
                return False
            raise ModelError(f"{error} Even the opening prompt is too long for this model.") from error
        except NoMoreTurns:
            return False
        finally:
            self._run.show_bill()
        self._steps.append(Step(message=conversation.message, turn=turn))
        self._store.save_step(self._version, len(self._steps) - 1, self._steps[-1])
        self._run.watcher.turn(turn, recorded=False)
        return True

    def _allowance(self) -> Allowance:
        run, seconds = self._run, self._run.authors_seconds()
        usd = run.budget_usd - self._kept_back - run.workspace.book.spent_usd(run.line.name)
        is_short = seconds <= 0 or self._model.nearly_spent(self._conversation(None), self._kept_back)
        return Allowance(usd=max(usd, Decimal(0)), minutes=max(round(seconds / 60), 0), is_short=is_short)

    def _conversation(self, allowance: Allowance | None) -> Conversation:
        last = self._steps[-1] if self._steps else None
        turns_left = self._version.brief.max_turns - len(self._steps)
        reminder = say(
            "reminder",
            turn=last.turn if last else None,
            turns_left=turns_left if turns_left <= LAST_TURNS else None,
            allowance=allowance,
        )
        if (idle := idle_turns(self._steps)) >= IDLE_TURNS_BEFORE_WARNING:
            reminder = f"{reminder}\n{say('going_in_circles', idle=idle, most=MOST_IDLE_TURNS)}".strip()
        text = reminder if last else f"{self._opening.report}\n\n{reminder}".strip()
        return Conversation(
            line=self._version.line,
            version=self._version.number,
            system=self._opening.system,
            tools=self._opening.tools,
            history=tuple(Exchange(message=step.message, turn=step.turn) for step in self._steps),
            message=Message(results=last.results if last else (), text=text),
        )

    def _answer_calls(self) -> None:
        """Gives each call of the last turn exactly one result."""
        for call in self._steps[-1].turn.calls[len(self._steps[-1].results) :] if self._steps else ():
            step = self._steps[-1]
            self._run.show(activity=call.name)
            if step.turn.ending != "complete" or self._version.proposed:
                effect = Effect(say("not_run", submitted=bool(self._version.proposed)), failed=True)
            else:
                with self._run.cancellable(partial(self._why_cancelled, self._run.executor.cpu_seconds)):
                    effect = self._bench.use(call)
            result = ToolResult(call_id=call.id, text=effect.text, failed=effect.failed, image=effect.image)
            self._commit(step.model_copy(update={"results": (*step.results, result)}), effect)
            self._run.watcher.tool(call, result, recorded=False)

    def _why_cancelled(self, cpu_seconds_before: float) -> str:
        """The time is counted in CPU, so that a busy machine costs the author no work."""
        executor, most = self._run.executor, 2 * limits.LONGEST_CALL_SECONDS
        if executor.cpu_seconds - cpu_seconds_before > most * executor.size:
            return say("call_overran", limit=most)
        return say("cancelled") if self._is_cancelled() else ""

    def _commit(self, step: Step, effect: Effect) -> None:
        locker = self._run.workspace.locker(self._version.line)
        with self._run.workspace.transaction():
            for brain in filter(None, (effect.draft, effect.aside)):
                locker.add_draft(self._store.add_brain(brain))
            for keepsake in effect.keepsakes:
                locker.keep(keepsake)
            if effect.measured:
                locker.add_measurement(effect.measured)
            draft = effect.draft.id if effect.draft else self._version.brain
            self._version = self._store.save(self._version, brain=draft, **effect.changes)
            if effect.note:
                self._store.add_note(self._version.line, effect.note)
            self._store.save_step(self._version, len(self._steps) - 1, step)
        self._steps[-1] = step
