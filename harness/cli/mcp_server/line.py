"""The run that an MCP server speaks for: one that it starts, one that uses the relay, or a command's candidate."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.author.command.candidate import Candidate
from harness.author.relay.mailbox import Mailbox, farewell, find_mailbox
from harness.author.tools.specs import tool_specs
from harness.errors import HarnessError
from harness.matches.executor import Executor
from harness.models.conversation import ToolSpec
from harness.prompts import say
from harness.run.progress import Status, Watcher
from harness.workflow.plan import Plan, Request, make_plan
from harness.workspace.folder import Workspace
from harness.workspace.records import MCP


class ServedLine(Watcher):
    """The line that a server speaks for. With a plan, its run lives in a thread that ends with the server."""

    def __init__(
        self, workspace: Workspace, name: str, tools: tuple[ToolSpec, ...], work: tuple[Plan, Executor] | None
    ) -> None:
        self.workspace, self.name, self.tools = workspace, name, tools
        self.mailbox = Mailbox(workspace, name)
        self.activity = self.stopped = ""
        self._thread = threading.Thread(target=self._run, args=work, daemon=True) if work else None

    def status(self, status: Status) -> None:
        # Never the score, which may be a yardstick's.
        self.activity = f"{status.stage}, {status.games:,} games so far{status.time_left}"

    def is_over(self) -> bool:
        """Whether the run has ended. It starts when this is first asked, as an editor may start the server early."""
        if not self._thread:
            return not self.workspace.is_running(self.name)
        if not self._thread.ident:
            self._thread.start()
        return not self._thread.is_alive()

    def farewell(self) -> str:
        """What the agent is told once there is nothing more to do."""
        return f"{self.stopped}\n{farewell(self.workspace.root, self.name)}".strip()

    def earlier_turns(self) -> str:
        """What the briefing adds about turns that this agent did not see."""
        return ""

    def _run(self, plan: Plan, executor: Executor) -> None:
        from harness.workflow.start import run_line  # slow to import

        # If it fails, the cause may name a yardstick, so that goes to the person's log and not to the author.
        self.stopped = say("run_failed")
        try:
            with Workspace.open(self.workspace.root) as workspace, executor:
                self.stopped = run_line(workspace, plan, executor, self) or ""
        except (HarnessError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)


class ServedCandidate(ServedLine):
    """One candidate of a run that started this agent as its command. It is over when that candidate is."""

    def __init__(self, workspace: Workspace, candidate: Candidate) -> None:
        opening = workspace.store.opening(workspace.store.version(candidate.line, candidate.version))
        super().__init__(workspace, candidate.line, opening.tools, None)
        self._candidate = candidate

    def is_over(self) -> bool:
        return self._candidate.is_over(self.workspace)

    def farewell(self) -> str:
        return self._candidate.farewell(self.workspace)

    def earlier_turns(self) -> str:
        return self._candidate.earlier_turns(self.workspace)


@contextlib.contextmanager
def served_line(root: Path, request: Request, has_brief: bool, executor: Executor) -> Iterator[ServedLine]:
    """The line to serve. With no brief of its own, it joins a run that is using the relay, if there is one."""
    with Workspace.open(root, create=False) as existing:
        mailbox = None if has_brief else find_mailbox(existing, request.line)
        joined = mailbox.line if mailbox and existing.is_running(mailbox.line) else None
        plan = None if joined else make_plan(existing, replace(request, model=MCP))
    with Workspace.open(root) as workspace:
        if plan:
            yield ServedLine(
                workspace, plan.line.name, tool_specs(plan.matchup.reference, plan.brief.guardrails), (plan, executor)
            )
        else:
            line, latest = workspace.store.line(str(joined)), workspace.store.versions(str(joined))[-1]
            yield ServedLine(workspace, line.name, tool_specs(line.arena, latest.brief.guardrails), None)
