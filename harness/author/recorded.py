"""A recording as the author. Its turns are only shown, and its brains go through the gate and the league again."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from harness.author.prompted import PromptedAuthor
from harness.formatting import dollars
from harness.models.naming import HOW_TO_NAME_A_MODEL
from harness.run.author import Propose
from harness.run.context import Run
from harness.run.limits import LimitOverrides
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.recording import Recording
from harness.workspace.records import DEMO, Line, LineLimits, Note, Replay, Version
from sim.cache import digest_of


@dataclass(frozen=True)
class RecordedAuthor(PromptedAuthor):
    recording: Recording
    brief: Brief  # that it is replayed under, which need not be the recording's own
    measures: bool = True  # whether the measure stage plays, though no author will read its report
    keeps_verdicts: bool = False  # in place of playing its gates again
    name = "replay"
    is_recorded = True

    @property
    def is_as_recorded(self) -> bool:
        """Whether it is replayed under the brief that it began with."""
        return self.recording.follows(self.brief)

    @contextlib.contextmanager
    def open(self, workspace: Workspace, line: str) -> Iterator[Propose]:
        yield self._propose

    def line_name(self, wanted: str, lines: Mapping[str, Line]) -> str:
        """The first name under `demo-` that is free, or that already replays this recording."""
        name = DEMO + wanted.removeprefix(DEMO)
        names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        return next(each for each in names if each not in lines or lines[each].replay == self._replay)

    def seed(self, wanted: int | None) -> int:
        return self.recording.seed

    def mark(self, line: Line) -> Line:
        return line.model_copy(update={"replay": self._replay, "gate_pool": self.recording.gate_pool})

    def brief_in_force(self, brief: Brief) -> Brief:
        return _untimed(brief) if self.is_as_recorded else brief

    def limits(self, overrides: LimitOverrides, brief: Brief) -> LineLimits:
        recorded = len(self.recording.cycles)
        return overrides.applied_to(brief).model_copy(update={"cycles": min(overrides.cycles or recorded, recorded)})

    def recorded_brief(self, cycle: int) -> Brief | None:
        return _untimed(self.recording.cycles[cycle - 1].brief) if self.is_as_recorded else None

    def takes_a_challenge(self, cycle: int, is_due: bool) -> bool:
        return self.recording.cycles[cycle - 1].is_challenger

    def measure(self, run: Run, version: Version) -> None:
        if self.measures:
            super().measure(run, version)

    def introduction(self, line: str, limits: LineLimits) -> str:
        text = (
            f"This is a REPLAY of a recorded run, as line `{line}`. No model is called, and no tokens bought.\n"
            "The author's turns and tool results are shown as recorded. Guardrails, gates and league games run live.\n"
            f"{HOW_TO_NAME_A_MODEL}"
        )
        if self.is_as_recorded:
            return text
        return f"{text}\nThe recording was made under a different brief. This one's guardrails apply."

    def conclusion(self, has_cycles_left: bool) -> str:
        cost = dollars(self.recording.tokens_usd, self.recording.estimated)
        basis = " (estimated, and without any hidden reasoning)" if self.recording.estimated else ""
        return (
            f"This was a replay. The recorded run (--model {self.recording.model}) cost {cost} in tokens{basis}.\n"
            f"{HOW_TO_NAME_A_MODEL}"
        )

    @cached_property
    def _replay(self) -> Replay:
        """What its line remembers of the recording."""
        recording = self.recording
        # Only what a replay runs is hashed, so that a new field in the format does not start a new line.
        sources = [cycle.source or "" for cycle in recording.cycles]
        return Replay(
            recording=digest_of(str(recording.seed), self.brief.model_dump_json(exclude_defaults=True), *sources),
            model=recording.model,
            tokens_usd=recording.tokens_usd,
            estimated=recording.estimated,
            total_usd=recording.total_usd,
            cycles=len(recording.cycles),
            outside_author=recording.outside_author,
        )

    def _propose(self, run: Run, version: Version) -> None:
        cycle, store, watcher = self.recording.cycles[version.cycle - 1], run.workspace.store, run.progress.watcher
        for step in cycle.steps:
            watcher.turn(step.turn, recorded=True)
            for call, result in zip(step.turn.calls, step.results, strict=False):
                watcher.tool(call, result, recorded=True)
        with run.workspace.transaction():
            store.save_opening(version, cycle.opening)
            for number, step in enumerate(cycle.steps):
                store.save_step(version, number, step)
            for note in cycle.notes:
                store.add_note(version.line, Note(version=version.number, text=note) if isinstance(note, str) else note)
            version = store.save(
                version,
                brain=store.add_brain(cycle.brain) if cycle.brain else None,
                summary=cycle.summary,
                submission=cycle.submission,
                proposed=cycle.proposed,
                recorded_outcome=cycle.outcome,
                recorded_merit=cycle.verdict and cycle.verdict.merit,
                recorded_usd=cycle.lineage_usd,
            )
            if self.keeps_verdicts and cycle.verdict:
                version = store.save_verdict(version, cycle.verdict)
        if version.verdict:
            watcher.verdict(version)


def _untimed(brief: Brief) -> Brief:
    """The brief with no limit on thinking time, which depends on the machine and was judged when it was recorded."""
    return brief.model_copy(update={"guardrails": brief.guardrails.model_copy(update={"max_think_us": None})})
