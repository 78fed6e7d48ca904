"""Follows a running line's brief as a person edits it."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from harness.errors import BadInput, error_context
from harness.evaluation.matchup import no_legal_step
from harness.prompts import say
from harness.run.context import Run
from harness.workflow.newcomers import try_newcomers
from harness.workflow.plan import Plan, Request, plan_line, read_other_brief
from harness.workflow.stages import Author
from harness.workspace.brief import Brief, read_brief
from harness.workspace.brief_differences import differences
from harness.workspace.records import Note

POLL_SECONDS = 0.5


def adopt(run: Run, plan: Plan) -> None:
    run.brief, run.other_brief, run.recorded_briefs = plan.brief, plan.other_brief, plan.recorded_briefs
    run.budget_usd, run.cycles, run.minutes = plan.budget_usd, plan.cycles, plan.minutes


@dataclass
class BriefFollower:
    run: Run
    author: Author
    request: Request
    file: Path
    _last_tried: tuple[Brief, Brief | None] | None = None

    def follow(self, retries: bool = True) -> bool:
        """Whether there is a new brief. Trying one can cost games, so without `retries` each is tried once."""
        run, latest = self.run, self.run.workspace.store.versions(self.run.line.name)[-1]
        try:
            brief = read_brief(self.file)
            with error_context(self.file):
                briefs = brief, read_other_brief(brief, run.workspace.root)
            if briefs == (run.brief, run.other_brief) or (briefs == self._last_tried and not retries):
                return False
            self._last_tried = briefs
            plan = self._checked(*briefs, latest.number + 1)
        except BadInput as error:
            run.report_refusal(latest, f"The edited brief cannot be used, so the last good one stays in force. {error}")
            return False
        before = run.limits
        adopt(run, plan)
        if changes := differences([before.model_dump(), run.limits.model_dump()]):
            text = say("brief_changed", changes=changes, is_detour=False)
            run.workspace.store.add_note(run.line.name, Note(version=latest.number, text=text, kind="new_limits"))
            run.watcher.notice(text)
        run.show_bill()
        return True

    def wait_for_a_word(self) -> None:
        """Until there is a steer or a new brief. The run's clock stands still."""
        run = self.run
        while not (run.workspace.store.waiting_steers(run.line.name) or self.follow(retries=False)):
            time.sleep(POLL_SECONDS)
            run.started += POLL_SECONDS

    def _checked(self, brief: Brief, other: Brief | None, version: int) -> Plan:
        """An edit is held to all that a brief is at the start."""
        run, store = self.run, self.run.workspace.store
        plan = plan_line(run.workspace, replace(self.request, line=run.line.name), brief, other, None)
        with error_context(self.file):
            if problem := no_legal_step(store.player(store.incumbent(run.line.name)).brain, brief.guardrails):
                raise BadInput(f"The incumbent {problem}")
            try_newcomers(run, plan)
            for each in (brief, other):
                if each and each.guardrails.no_recipe:
                    self.author.vet(run, each.goal, version)
        return plan
