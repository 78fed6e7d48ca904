"""Follows a running line's brief as a person edits it."""

from dataclasses import replace

from harness.errors import BadInput, error_context
from harness.evaluation.matchup import no_legal_step
from harness.prompts import say
from harness.run.context import Run
from harness.workflow.brief_brains import try_brief_brains
from harness.workflow.plan import Plan, plan_line, read_other_brief
from harness.workspace.brief import Brief, read_brief
from harness.workspace.brief_differences import differences
from harness.workspace.records import Note


class BriefFollower:
    """Reads a plan's brief again. Trying an edit can cost games, so one follower tries each only once."""

    def __init__(self) -> None:
        self._last_tried: tuple[Brief, Brief | None] | None = None

    def edited_plan(self, run: Run, plan: Plan) -> Plan | None:
        """The plan under the edited brief, or None if there is no edit that can be used."""
        if not plan.file:
            return None
        run = run.billed_to("brief", run.workspace.store.count_versions(run.line.name))
        try:
            brief = read_brief(plan.file)
            with error_context(plan.file):
                other = read_other_brief(brief, run.workspace.root)
            if (brief, other) in ((plan.brief, plan.other_brief), self._last_tried):
                return None
            self._last_tried = brief, other
            edited = _checked(run, plan, brief, other)
        except BadInput as error:
            run.report_once(f"The edited brief cannot be used, so the last good one stays in force. {error}")
            return None
        if changes := differences([plan.limits.model_dump(), edited.limits.model_dump()]):
            text = say("brief_changed", changes=changes, is_detour=False)
            run.workspace.store.add_note(run.line.name, Note(version=run.version, text=text, kind="new_limits"))
            run.progress.notice(text)
        run.with_limits(edited.limits).show_bill()
        return edited


def _checked(run: Run, plan: Plan, brief: Brief, other: Brief | None) -> Plan:
    """The plan under an edited brief, which is held to all that a brief is at the start."""
    store, line = run.workspace.store, run.line.name
    edited = plan_line(run.workspace, replace(plan.request, line=line), plan.author, brief, other)
    with error_context(plan.file):
        if problem := no_legal_step(store.player(store.incumbent(line)).brain, brief.guardrails):
            raise BadInput(f"The incumbent {problem}")
        try_brief_brains(run, edited)
        edited.vet_goals(run.billed_to("brief", run.version + 1))
    return replace(edited, file=plan.file)
