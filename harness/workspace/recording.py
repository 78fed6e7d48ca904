"""A run as one file, which `replay:` plays back."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field

from harness import shipped
from harness.arenas.brain import Brain
from harness.errors import BadInput
from harness.files import read_text, write_atomically
from harness.validation import Frozen, validated
from harness.workspace import upgrades
from harness.workspace.brief import Brief, PoolKind, read_brief
from harness.workspace.folder import Workspace
from harness.workspace.lineage import Lineages
from harness.workspace.records import Note, Opening, Step, Submission, Verdict, VerdictOutcome, Version

MAX_BYTES = 200_000_000
FORMAT = 2


class RecordedCycle(Frozen):
    brief: Brief
    opening: Opening
    steps: tuple[Step, ...]
    notes: tuple[Note | str, ...]
    source: str | None
    arrays: bytes = b""
    summary: str
    submission: Submission | None = None
    proposed: Literal["submitted", "left"]
    is_challenger: bool = False
    outcome: VerdictOutcome
    reason: str
    verdict: Verdict | None = None  # in full
    lineage_usd: Decimal | None = None

    @property
    def brain(self) -> Brain | None:
        return None if self.source is None else Brain(self.source, self.arrays)


class Recording(Frozen):
    format: Literal[1, 2] = 2
    model: str
    seed: int
    gate_pool: PoolKind = "fixed"  # the line's
    tokens_usd: Decimal
    estimated: bool
    outside_author: bool = False  # in the line or its ancestors
    total_usd: Decimal | None = None  # CPU and an unfinished last cycle included
    cycles: tuple[RecordedCycle, ...] = Field(min_length=1)

    def follows(self, brief: Brief) -> bool:
        """Whether it began under this brief."""
        return self.cycles[0].brief == brief


def record_line(workspace: Workspace, name: str) -> Recording:
    line = workspace.store.line(name)
    if line.why_no_author:
        raise BadInput(
            f"`{name}` is {line.why_no_author}, so it has no turns of its own to record. "
            "Its brains are in brains/generated."
        )
    judged = [version for version in workspace.store.versions(name)[1:] if version.verdict]
    if not judged:
        raise BadInput(f"`{name}` has not been through the gate yet, so there is nothing to save.")
    cost = workspace.book.totals(name, through_version=judged[-1].number)
    lineages = Lineages(workspace)
    return Recording(
        model=line.written_by(judged),
        seed=line.seed,
        gate_pool=line.gate_pool,
        tokens_usd=cost.tokens_usd,
        estimated=cost.estimated,
        outside_author=lineages.has_outside_author(name),
        total_usd=lineages.line_cost(name).total_usd,
        cycles=tuple(_cycle(workspace, version, lineages.cost(version.name).total_usd) for version in judged),
    )


def _cycle(workspace: Workspace, version: Version, lineage_usd: Decimal) -> RecordedCycle:
    assert version.verdict and version.proposed
    store = workspace.store
    brain = store.brain(version.brain) if version.brain else None
    return RecordedCycle(
        brief=version.brief,
        opening=store.opening(version),
        steps=tuple(map(_portable, store.steps(version))),
        notes=tuple(note for note in store.notes(version.line) if note.version == version.number),
        source=brain.source if brain else None,
        arrays=brain.arrays if brain else b"",
        summary=version.summary,
        submission=version.submission,
        proposed=version.proposed,
        is_challenger=version.challenge is not None,
        outcome=version.verdict.outcome,
        reason=version.verdict.reason,
        verdict=version.verdict,
        lineage_usd=lineage_usd,
    )


def _portable(step: Step) -> Step:
    """Without the provider's own blocks, and without the results that the step before already holds."""
    message, turn = (step.message.model_copy(update={"results": ()}), step.turn.model_copy(update={"native": None}))
    return step.model_copy(update={"message": message, "turn": turn})


def save_recording(recording: Recording, path: Path) -> None:
    write_atomically(path, recording.model_dump_json(indent=1) + "\n")


def read_recording(path: Path) -> Recording:
    try:
        data = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: this is not a recording, or not all of one ({error}).") from error
    if isinstance(data, dict) and data.get("format", 1) not in range(1, FORMAT + 1):
        raise BadInput(f"{path}: this recording is from a newer release of the harness. Upgrade to replay it.")
    recording = validated(Recording, data, path)
    if data.get("format", 1) == 1:
        return recording.model_copy(update={"format": FORMAT, "cycles": tuple(map(_with_breaches, recording.cycles))})
    return recording


def _with_breaches(cycle: RecordedCycle) -> RecordedCycle:
    """A cycle of format 1, with the guardrails that its steps and its verdict found broken."""
    steps = (
        step.model_copy(update={"breaches": tuple(upgrades.step_breaches(step.model_dump()))}) for step in cycle.steps
    )
    breaches = tuple(upgrades.verdict_breaches(cycle.reason))
    verdict = cycle.verdict and cycle.verdict.model_copy(update={"breaches": breaches})
    return cycle.model_copy(update={"steps": tuple(steps), "verdict": verdict})


def shipped_recording(brief: Brief) -> Recording | None:
    name = _recorded_as(brief)
    return read_recording(shipped.RECORDINGS / shipped.RECORDED_BRIEFS[name]) if name else None


def shipped_study(brief: Brief) -> list[Recording]:
    """The independent lines that were recorded under this brief."""
    name = _recorded_as(brief)
    return [read_recording(path) for path in sorted(shipped.RECORDINGS.glob(f"study/{name}-*.json"))] if name else []


def _recorded_as(brief: Brief) -> str | None:
    """The shipped brief that says exactly what this one does."""
    return next((name for name in shipped.RECORDED_BRIEFS if brief == read_brief(shipped.BRIEFS / f"{name}.md")), None)
