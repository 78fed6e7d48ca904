"""Decides the next cycle's brief and steers: from a recording, from what a person has said, or from a plateau."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from harness.author.steering import check_steer, steers_in_force
from harness.errors import BadInput
from harness.prompts import say
from harness.run.context import LimitReached, Run
from harness.workflow.plateau import own_brief, plateau_report
from harness.workspace.brief import LIMITS, Brief
from harness.workspace.brief_differences import differences, settings_of
from harness.workspace.records import Note, Version


class Paused(LimitReached):
    """The line waits for a person."""


@dataclass
class NextBrief:
    brief: Brief
    is_detour: bool = False
    steers: dict[int, str] = field(default_factory=dict)


def notice_plateau(run: Run, versions: Sequence[Version]) -> bool:
    """Cycles from before the last steer, change of brief or plateau do not count towards another."""
    store, last = run.workspace.store, versions[-1].number
    notes = store.notes(run.line.name)
    plateaus = [note.version for note in notes if note.kind == "plateau"]
    turns = [note.version - 1 for note in notes if note.kind in ("steer", "new_brief")]
    since = max(number for number in (1, *plateaus, *turns) if number < last or number == 1)
    if run.line.replay or run.line.training or last - since < run.brief.plateau.after:
        return False
    found = plateau_report(store, run.line.name, run.brief)
    if found.has_stalled and last not in plateaus:
        store.add_note(run.line.name, Note(version=last, text=str(found), kind="plateau"))
        run.watcher.notice(str(found))
    return found.has_stalled


def choose_next_brief(
    run: Run, versions: Sequence[Version], has_stalled: bool, vet: Callable[[str], None]
) -> NextBrief:
    if run.recorded_briefs:
        return NextBrief(run.recorded_briefs[len(versions) - 1])
    rule, next_brief = run.brief.plateau, NextBrief(run.brief)
    detoured = next(count for count, each in enumerate(reversed(versions)) if not each.is_detour)
    is_rewritten = _is_rewritten(own_brief(versions), run.brief)  # which is a person's own answer to the plateau
    wants_detour = detoured < (rule.for_cycles or detoured + 1) if detoured else has_stalled
    if run.other_brief and wants_detour and not is_rewritten:
        next_brief = NextBrief(run.other_brief, is_detour=True)
    next_brief.steers = _acceptable_steers(run, versions[-1], next_brief.brief, vet)
    if has_stalled and not next_brief.steers and not is_rewritten:
        ways_on = f'To go on, {"edit the brief or " * (not run.in_study)}use `harness steer {run.line.name} "…"`'
        if rule.then == "stop":
            raise LimitReached(f"The line has stopped at a plateau, as its brief asks. {ways_on}, and run it again.")
        if rule.then == "pause":
            raise Paused(f"The line has paused at a plateau, and spends nothing. {ways_on}")
    return next_brief


def note_next_brief(run: Run, next_brief: NextBrief, previous: Version, version: Version) -> None:
    """Call it in the transaction that opens the version."""
    store = run.workspace.store
    changes = differences([settings_of(previous.brief), settings_of(version.brief)])
    changes = {key: values for key, values in changes.items() if key not in LIMITS}
    if changes and not run.line.replay:
        text = say("brief_changed", changes=changes, is_detour=version.is_detour and not previous.is_detour)
        store.add_note(version.line, Note(version=version.number, text=text, kind="new_brief"))
        run.watcher.notice(text)
    for steer, text in next_brief.steers.items():
        store.add_note(version.line, Note(version=version.number, text=text, kind="steer"))
        store.drop_steer(steer)
        run.watcher.notice(f"The author is told: {text}")


def _is_rewritten(old: Brief, new: Brief) -> bool:
    """More money, or another answer to a plateau, is no reason to expect more from the author."""
    ignored = {*LIMITS, "plateau"}
    return old.model_dump(exclude=ignored) != new.model_dump(exclude=ignored)


def _acceptable_steers(run: Run, previous: Version, brief: Brief, vet: Callable[[str], None]) -> dict[int, str]:
    """Checked again, since the brief may have changed and only a run has a model to judge them."""
    store, accepted = run.workspace.store, dict[int, str]()
    for steer, text in store.waiting_steers(run.line.name).items():
        earlier = [*(note.text for note in steers_in_force(store, run.line.name)), *accepted.values()]
        try:
            check_steer(text, earlier, brief.guardrails, run.matchup_for(brief))
            if brief.guardrails.no_recipe:
                vet(text)
        except BadInput as error:
            with run.workspace.transaction():
                store.drop_steer(steer)
                run.report_refusal(previous, f'The steer "{text}" was dropped: {error}')
        else:
            accepted[steer] = text
    return accepted
