"""Audits a workspace's bill: the ledger against itself, and against the transcripts both ways."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import ValidationError

from harness.models.conversation import AUTHOR, Turn
from harness.models.reported_usage import usage_of
from harness.workspace.folder import Workspace
from harness.workspace.records import Step
from ledger.audit import AuditFindings, Problem, examine
from ledger.chain import snapshot

Place = tuple[str, int, int]  # line, version, turn


@dataclass(frozen=True)
class Audit:
    """The findings of a workspace's audit."""

    ledger: AuditFindings
    problems: list[Problem]  # the ledger's and the transcripts'
    matched_turns: int
    replayed_turns: int  # which bought nothing, and so have no entries
    side_calls: int  # such as the recipe judge's, whose only transcript is the ledger's journal
    awaiting: list[int]  # entries whose answers a resumed run will take up


def audit(workspace: Workspace) -> Audit:
    """Check the ledger and the transcripts against each other. It reads one snapshot, so it is safe beside a run."""
    with snapshot(workspace.connection):
        found = examine(workspace.connection, usage_of)
        replays = {name for name, line in workspace.store.lines().items() if line.replay}
        paid = {(line, v, turn): call.entry for (line, v, why, turn), call in found.calls.items() if why == AUTHOR}
        places = workspace.store.step_places()
        live = {place for place in places if place[0] not in replays}
        awaiting = {place for place in paid.keys() - places if _is_next(workspace, place, places)}
        problems = [
            *found.problems,
            *(Problem(None, "missing", f"{_name(place)} has no entry.") for place in sorted(live - paid.keys())),
            *(_unmatched(paid[place], place, "is in no live transcript") for place in paid.keys() - live - awaiting),
            *_differences(workspace, paid),
        ]
    problems.sort(key=lambda problem: (problem.entry is None, problem.entry))
    return Audit(
        ledger=found,
        problems=problems,
        matched_turns=len(live & paid.keys()),
        replayed_turns=len(places - live),
        side_calls=len(found.calls) - len(paid),
        awaiting=sorted(paid[place] for place in awaiting),
    )


def _is_next(workspace: Workspace, place: Place, places: set[Place]) -> bool:
    """Whether a turn is the next of an open cycle.

    An answer is journalled first, so a run can stop before its transcript has it.
    """
    line, number, turn = place
    is_open = any(each.number == number and not each.proposed for each in workspace.store.versions(line))
    return is_open and (turn == 0 or (line, number, turn - 1) in places)


def _differences(workspace: Workspace, paid: dict[Place, int]) -> Iterator[Problem]:
    for place, entry in paid.items():
        step, response = workspace.store.step_text(*place), workspace.book.response(entry)
        if step and response and not _agree(step, response):
            yield _unmatched(entry, place, "reads differently in the transcript")


def _agree(step: str, response: str) -> bool:
    try:
        return Step.model_validate_json(step).turn == Turn.model_validate_json(response)
    except ValidationError:
        return False


def _unmatched(entry: int, place: Place, complaint: str) -> Problem:
    return Problem(entry, "unmatched", f"Entry {entry} paid for {_name(place)}, which {complaint}.")


def _name(place: Place) -> str:
    line, version, turn = place
    return f"{line}/v{str(version).zfill(3)} turn {turn}"  # a tampered entry may hold anything as its version
