"""Saves a line as one file, and reads it for `replay:` to play back."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field

from harness import shipped
from harness.arenas.brain import Brain
from harness.errors import BadInput, error_context
from harness.files import read_text, write_atomically
from harness.validation import Frozen, validated
from harness.workspace import upgrades
from harness.workspace.brief import Brief, PoolKind, read_brief
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import Note, Opening, Step, Submission, Verdict, VerdictOutcome, Version

MAX_BYTES = 200_000_000
FORMAT = 2


class RecordedCycle(Frozen):
    """One cycle of a recording: its brief, its conversation, its brain and its verdict."""

    brief: Brief
    opening: Opening
    steps: tuple[Step, ...]
    notes: tuple[Note | str, ...]
    source: str | None
    arrays: bytes = b""
    arrays_of_cycle: int | None = None  # only in a file: the earlier cycle that holds the same arrays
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
    """A line's judged cycles, with its seed and its cost."""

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
        """Whether the recorded line began under this brief."""
        return self.cycles[0].brief == brief


def record_line(workspace: Workspace, name: str) -> Recording:
    """Make a recording of a line's judged cycles."""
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
    """A step without the provider's own blocks, and without the results that the step before already holds."""
    message, turn = (step.message.model_copy(update={"results": ()}), step.turn.model_copy(update={"native": None}))
    return step.model_copy(update={"message": message, "turn": turn})


def save_recording(recording: Recording, path: Path) -> None:
    """Write a recording, with each file of arrays in it once. One that could not be read back is refused."""
    stored = recording.model_copy(update={"cycles": tuple(_with_arrays_once(recording.cycles))})
    text = stored.model_dump_json(indent=1) + "\n"
    with error_context("Nothing was written"):
        if (size := len(text.encode())) > MAX_BYTES:
            raise BadInput(
                f"this recording would take {size:,} bytes, and a replay reads at most {MAX_BYTES:,}. "
                "To share the line, copy its brains from brains/generated, or the whole workspace."
            )
        _parse(text, path)
    write_atomically(path, text)


def read_recording(path: Path) -> Recording:
    """Read a recording of any released format, as one of today's."""
    return _parse(read_text(path, MAX_BYTES), path)


def _parse(text: str, path: Path) -> Recording:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: this is not a recording, or not all of one ({error}).") from error
    if isinstance(data, dict) and data.get("format", 1) not in range(1, FORMAT + 1):
        raise BadInput(f"{path}: this recording is from a newer release of the harness. Upgrade to replay it.")
    recording = validated(Recording, data, path)
    with error_context(path):
        cycles = _with_all_arrays(recording.cycles)
    if data.get("format", 1) == 1:
        cycles = [_with_breaches(cycle) for cycle in cycles]
    return recording.model_copy(update={"format": FORMAT, "cycles": tuple(cycles)})


def _with_arrays_once(cycles: Sequence[RecordedCycle]) -> Iterator[RecordedCycle]:
    """The cycles as a file holds them: one that repeats an earlier cycle's arrays only names that cycle."""
    first_cycles: dict[bytes, int] = {}
    for number, cycle in enumerate(cycles, start=1):
        first = first_cycles.setdefault(cycle.arrays, number)
        if cycle.arrays and first != number:
            yield cycle.model_copy(update={"arrays": b"", "arrays_of_cycle": first})
        else:
            yield cycle


def _with_all_arrays(stored: Sequence[RecordedCycle]) -> list[RecordedCycle]:
    """A file's cycles, each with its own arrays."""
    cycles: list[RecordedCycle] = []
    for number, cycle in enumerate(stored, start=1):
        if (earlier := cycle.arrays_of_cycle) is None:
            cycles.append(cycle)
        elif 1 <= earlier < number:
            cycles.append(cycle.model_copy(update={"arrays": cycles[earlier - 1].arrays, "arrays_of_cycle": None}))
        else:
            raise BadInput(f"cycle {number} takes its arrays from cycle {earlier}, which does not come before it.")
    return cycles


def _with_breaches(cycle: RecordedCycle) -> RecordedCycle:
    """A cycle of format 1, with the guardrails that its steps and its verdict found broken."""
    steps = (
        step.model_copy(update={"breaches": tuple(upgrades.step_breaches(step.model_dump()))}) for step in cycle.steps
    )
    breaches = tuple(upgrades.verdict_breaches(cycle.reason))
    verdict = cycle.verdict and cycle.verdict.model_copy(update={"breaches": breaches})
    return cycle.model_copy(update={"steps": tuple(steps), "verdict": verdict})


def shipped_recording(brief: Brief) -> Recording | None:
    """The recording that ships for this brief, if it is a shipped brief unedited."""
    name = _recorded_as(brief)
    return read_recording(shipped.RECORDINGS / shipped.RECORDED_BRIEFS[name]) if name else None


def shipped_study(brief: Brief) -> list[Recording]:
    """The independent lines that were recorded under this brief."""
    name = _recorded_as(brief)
    return [read_recording(path) for path in sorted(shipped.RECORDINGS.glob(f"study/{name}-*.json"))] if name else []


def _recorded_as(brief: Brief) -> str | None:
    """The shipped brief that says exactly what this one does."""
    return next((name for name in shipped.RECORDED_BRIEFS if brief == read_brief(shipped.BRIEFS / f"{name}.md")), None)
