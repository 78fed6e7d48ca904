"""Follows a running line's brief as a person edits it."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from harness.brief import read_brief
from harness.errors import BadInput, blaming
from harness.workflow.newcomers import try_newcomers
from harness.workflow.plan import Plan, Request, plan_line, read_other_brief
from harness.workflow.run import Run
from harness.workflow.stages import Author

GLANCE_SECONDS = 0.5


def adopt(run: Run, plan: Plan) -> None:
    run.brief, run.other_brief, run.recorded_briefs = plan.brief, plan.other_brief, plan.recorded_briefs
    run.budget_usd, run.cycles, run.minutes = plan.budget_usd, plan.cycles, plan.minutes


@dataclass(frozen=True)
class Editor:
    run: Run
    author: Author
    request: Request
    file: Path

    def follow(self) -> bool:
        """Whether there is a new brief. An edit is held to all that a brief is at the start."""
        run, workspace = self.run, self.run.workspace
        latest = workspace.store.versions(run.line.name)[-1]
        try:
            brief = read_brief(self.file)
            with blaming(self.file):
                other = read_other_brief(brief, workspace.root)
            if (brief, other) == (run.brief, run.other_brief):
                return False
            plan = plan_line(workspace, replace(self.request, line=run.line.name), brief, other, None)
            with blaming(self.file):
                try_newcomers(run, plan)
                for each in (brief, other):
                    if each and each.guardrails.no_recipe:
                        self.author.vet(run, each.goal, latest.number + 1)
        except BadInput as error:
            run.report_refusal(latest, f"The edited brief cannot be used, so the last good one stays in force. {error}")
            return False
        adopt(run, plan)
        run.show_bill()
        return True

    def wait_for_a_word(self) -> None:
        """Until there is a steer or a new brief. The run's clock stands still."""
        run = self.run
        while not (run.workspace.store.waiting_steers(run.line.name) or self.follow()):
            time.sleep(GLANCE_SECONDS)
            run.started += GLANCE_SECONDS
