"""An author who has already spoken. Only its brains are run again, by the gate and the league."""

from dataclasses import dataclass

from harness.run.context import Run
from harness.workspace.recording import Recording
from harness.workspace.records import Note, Version


@dataclass(frozen=True)
class ReplayAuthor:
    recording: Recording
    keeps_verdicts: bool = False  # so that not even the gate runs

    @property
    def name(self) -> str:
        return "replay"

    def vet(self, run: Run, prose: str, version: int) -> None:
        """A recording cannot be asked anything."""

    def propose(self, run: Run, version: Version) -> None:
        cycle, store = self.recording.cycles[version.number - 2], run.workspace.store
        for step in cycle.steps:
            run.watcher.turn(step.turn, recorded=True)
            for call, result in zip(step.turn.calls, step.results, strict=False):
                run.watcher.tool(call, result, recorded=True)
        with run.workspace.transaction():
            store.save_opening(version, cycle.opening)
            for number, step in enumerate(cycle.steps):
                store.save_step(version, number, step)
            for note in cycle.notes:
                store.add_note(version.line, Note(version=version.number, text=note) if isinstance(note, str) else note)
            brain = store.add_brain(cycle.brain) if cycle.brain else None
            said = {"summary": cycle.summary, "submission": cycle.submission, "proposed": cycle.proposed}
            then = {"recorded_outcome": cycle.outcome, "recorded_usd": cycle.lineage_usd}
            verdict = cycle.verdict if self.keeps_verdicts else None
            version = store.save(version, brain=brain, verdict=verdict, **then, **said)
        if verdict:
            run.watcher.verdict(version)
