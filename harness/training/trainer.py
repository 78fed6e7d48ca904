"""Trains a learner for one cycle at a time, and saves it as it goes."""

import contextlib
import io
import time
from typing import Any

import numpy as np

from brains.learners.protocol import RolloutRequest
from harness.errors import HarnessError
from harness.matches.match import MatchResult, Player
from harness.prompts import say
from harness.run.context import Run
from harness.training import schedule
from harness.training.learner_handle import LearnerHandle, as_brain
from harness.training.rollouts import STEPS_A_SELF, RolloutMatches, as_rollout
from harness.workspace.artifacts import Artifact
from harness.workspace.records import Version
from ledger.cpu_meter import CpuMeter
from sim.npz import packed

SECONDS_A_SAVE = 10  # of CPU, which is the most that a stop can lose
MAX_FORFEITS = 3  # steps in a row


class Trainer:
    """A learner's process and its saved progress.

    Each step's luck comes from the line's seed and the step's number, so stopping changes nothing that is learnt.
    """

    def __init__(self, run: Run, stack: contextlib.ExitStack) -> None:
        self._run, self._artifacts = run, run.workspace.artifacts(run.line.name)
        saved = self._artifacts.kept("training")
        self._learner = stack.enter_context(LearnerHandle(run.line, run.workspace.store, saved.get("learner", b"")))
        record: Any = np.load(io.BytesIO(saved["practice"])) if saved else {"steps": np.zeros(2, int), "selves": []}
        self._step, self._cycles_first_step = record["steps"].tolist()
        self._selves, self._forfeits = list(record["selves"]), 0
        self._meter: CpuMeter

    def train(self, run: Run, version: Version, steps: int | None) -> None:
        """Train for so many steps, or else for the cycle's share of the budget, and submit the brain."""
        self._run = run
        owed, most = schedule.seconds_to_train(run, version), schedule.seconds_left(run)
        with run.billing_cpu("training", self._cpu_seconds) as self._meter:
            started = saved_at = self._cpu_seconds()
            practice, was_imitation = self._practice(version), False
            while (used := self._cpu_seconds() - started) < most:
                rng = np.random.default_rng(run.line.seed_for(1, f"step {self._step}"))
                ask_rng, tell_rng = rng.spawn(2)
                requests: list[RolloutRequest] = self._call("ask", ask_rng)
                is_imitation = any(each.weights is None for each in requests)  # the clone gets a version to itself
                if steps:
                    is_done = self._step - self._cycles_first_step >= steps
                else:
                    has_had_its_share = not is_imitation and (was_imitation or used >= owed)
                    is_done = has_had_its_share or run.deadline.author_seconds() <= 0
                if is_done:
                    break
                self._take_step(practice, requests, rng, tell_rng)
                was_imitation = is_imitation
                if self._cpu_seconds() - saved_at >= SECONDS_A_SAVE:
                    saved_at = self._cpu_seconds()
                    self._save(practice, self._call("state"))
            brain, state = as_brain(self._call("brain")), self._call("state")
        summary = say("trained", first=self._cycles_first_step + 1, last=self._step)
        self._cycles_first_step, self._selves = self._step, practice.selves
        with run.workspace.transaction():
            self._save(practice, state)
            store = run.workspace.store
            store.save(version, brain=store.add_brain(brain), summary=summary, proposed="submitted")

    def _practice(self, version: Version) -> RolloutMatches:
        run, training = self._run, self._run.line.training
        player = Player(run.line.name, as_brain(self._call("practice_brain")), version.brief.guardrails.grants)
        teacher = run.workspace.store.entered(training.teacher) if training and training.teacher else None
        return RolloutMatches(run.matchup(version.brief), player, teacher, self._selves)

    def _take_step(
        self, practice: RolloutMatches, requests: list[RolloutRequest], rng: np.random.Generator, tell_rng: object
    ) -> None:
        run = self._run
        if self._step % STEPS_A_SELF == 0:
            practice.remember(self._call("best"))
        results = run.executor.play(practice.matches(requests, rng), lambda _: self._watch())
        if broken := next((each for each in results if any(each.forfeits)), None):
            self._handle_forfeit(practice, broken)
        else:
            with run.executor.borrowing_a_core(self._watch):
                self._call("tell", tell_rng, [as_rollout(each) for each in results])
            self._forfeits = 0
        self._step += 1
        run.progress.show(
            games=run.progress.status.games + sum(each.games for each in requests), step=self._step, activity="training"
        )
        run.show_bill()

    def _handle_forfeit(self, practice: RolloutMatches, result: MatchResult) -> None:
        """Drop a rival that forfeited, or count the learner's own forfeit.

        Nothing is learnt from such a step, since a rival's forfeit would look like a great win.
        """
        match = result.match
        culprit, fault = (match.player, result.fault) if result.fault else (match.opponent, result.opponent_fault)
        problem = f"`{culprit.name}` broke in training. {say('forfeit', fault=fault)}"
        if not result.fault and culprit.weights is None:
            practice.dropped.add(culprit.name)
            problem += "\nIt is out of the pool for this cycle."
        else:
            self._forfeits += 1
        if self._forfeits >= MAX_FORFEITS or not practice.has_opponents:
            raise HarnessError(problem)
        self._run.progress.notice(problem)

    def _save(self, practice: RolloutMatches, state: bytes) -> None:
        record = {"steps": np.array([self._step, self._cycles_first_step]), "selves": np.array(practice.selves)}
        with self._run.workspace.transaction():
            self._artifacts.keep(Artifact("training", "learner", state))
            self._artifacts.keep(Artifact("training", "practice", packed(record)))

    def _call(self, *request: object) -> Any:
        return self._learner.call(self._watch, *request)

    def _watch(self) -> None:
        self._run.deadline.check()
        self._meter.tick()
        self._run.progress.show()

    def _cpu_seconds(self) -> float:
        return self._run.executor.cpu_seconds + self._learner.cpu_seconds() + time.thread_time()
