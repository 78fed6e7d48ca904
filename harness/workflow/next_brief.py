"""Decides the next cycle's brief and steers: from a recording, from what a person has said, or from a plateau."""

from dataclasses import dataclass, field

from harness.author.steering import check_steer, steers_in_force
from harness.errors import BadInput
from harness.prompts import say
from harness.run.author import Author
from harness.run.context import Run
from harness.workflow.plan import Plan
from harness.workflow.plateau_report import own_brief
from harness.workspace.brief import LIMITS, Brief
from harness.workspace.brief_differences import differences, settings_of
from harness.workspace.records import Note, Version


@dataclass(frozen=True)
class NextBrief:
    brief: Brief
    is_detour: bool = False  # whether it is the one that the line's own brief names for a plateau
    steers: dict[int, str] = field(default_factory=dict)  # by their ids in the workspace
    is_rewritten: bool = False  # by a person, since the last cycle

    @property
    def answers_a_plateau(self) -> bool:
        """Whether a person has given the author something new to go on."""
        return self.is_rewritten or bool(self.steers)


def choose_next_brief(run: Run, plan: Plan, is_at_plateau: bool) -> NextBrief:
    """The brief that the line's next cycle runs under, with the waiting steers that it allows."""
    versions = run.workspace.store.versions(run.line.name)
    if recorded := plan.author.recorded_brief(versions[-1].cycle + 1):
        return NextBrief(recorded)
    is_rewritten = _is_rewritten(own_brief(versions), plan.brief)
    wants_detour = is_at_plateau
    if detoured := next(count for count, each in enumerate(reversed(versions)) if not each.is_detour):
        wants_detour = plan.brief.plateau.for_cycles is None or detoured < plan.brief.plateau.for_cycles
    detour = plan.other_brief if wants_detour and not is_rewritten else None
    brief = detour or plan.brief
    steers = _acceptable_steers(run.billed_to("brief", versions[-1].number), plan.author, brief)
    return NextBrief(brief, detour is not None, steers, is_rewritten)


def note_next_brief(run: Run, next_brief: NextBrief, previous: Version, version: Version) -> None:
    """Put any change of brief, and each new steer, in the notebook. Call it in the version's opening transaction."""
    store = run.workspace.store
    changes = differences([settings_of(previous.brief), settings_of(version.brief)])
    changes = {key: values for key, values in changes.items() if key not in LIMITS}
    if changes:
        text = say("brief_changed", changes=changes, is_detour=version.is_detour and not previous.is_detour)
        store.add_note(version.line, Note(version=version.number, text=text, kind="new_brief"))
        run.progress.notice(text)
    for steer, text in next_brief.steers.items():
        store.add_note(version.line, Note(version=version.number, text=text, kind="steer"))
        store.drop_steer(steer)
        run.progress.notice(f"The author is told: {text}")


def _is_rewritten(old: Brief, new: Brief) -> bool:
    """Whether the brief asks for something new. More money, or another answer to a plateau, does not count."""
    ignored = {*LIMITS, "plateau"}
    return old.model_dump(exclude=ignored) != new.model_dump(exclude=ignored)


def _acceptable_steers(run: Run, author: Author, brief: Brief) -> dict[int, str]:
    """The waiting steers that pass. They are checked again, since only a run has a model to judge them."""
    store, accepted = run.workspace.store, dict[int, str]()
    for steer, text in store.waiting_steers(run.line.name).items():
        earlier = [*(note.text for note in steers_in_force(store, run.line.name)), *accepted.values()]
        try:
            check_steer(text, earlier, brief.guardrails, run.matchup(brief))
            if brief.guardrails.no_recipe:
                author.vet(run.billed_to("brief", run.version + 1), text)
        except BadInput as error:
            with run.workspace.transaction():
                store.drop_steer(steer)
                run.report_once(f'The steer "{text}" was dropped: {error}')
        else:
            accepted[steer] = text
    return accepted
