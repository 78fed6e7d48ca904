"""The run that an MCP server speaks for: one that it starts, or one that is already using the relay."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.arenas import load_arena
from harness.author.specs import tool_specs
from harness.errors import BadInput, HarnessError
from harness.matches.executor import Executor
from harness.models.conversation import ToolSpec
from harness.models.relay import Mailbox, find_mailbox
from harness.prompts import say
from harness.workflow.plan import Plan, Request, make_plan
from harness.workflow.progress import Status, Watcher
from harness.workspace.folder import Workspace


class ServedLine(Watcher):
    """A run that it starts lives in a thread, so it ends with the server, and resumes with the next."""

    def __init__(self, workspace: Workspace, name: str, tools: tuple[ToolSpec, ...]) -> None:
        self.workspace, self.name, self.tools = workspace, name, tools
        self.mailbox = Mailbox(workspace, name)
        self.activity = self.stopped = ""
        self._thread: threading.Thread | None = None
        self._has_asked = threading.Event()

    def status(self, status: Status) -> None:
        # Never the score, which may be a yardstick's.
        self.activity = f"{status.stage}, {status.games:,} games so far"
        if status.stage == "propose":
            self._has_asked.set()

    @property
    def is_over(self) -> bool:
        return not (self._thread.is_alive() if self._thread else self.workspace.is_running(self.name))

    @property
    def is_ready(self) -> bool:
        """Whether the mailbox holds this run's words, and not those of one that has stopped."""
        return not self._thread or self._has_asked.is_set()

    def start(self, plan: Plan, executor: Executor) -> None:
        self._thread = threading.Thread(target=self._run, args=(plan, executor), daemon=True)
        self._thread.start()

    def _run(self, plan: Plan, executor: Executor) -> None:
        from harness.workflow.start import run_line  # slow to import, and the client is waiting for the server

        try:
            with Workspace.open(self.workspace.root) as workspace, executor:
                self.stopped = run_line(workspace, plan, executor, self) or ""
        except (HarnessError, OSError) as error:
            # The cause may name a yardstick, so it goes to the person's log and not to the author.
            print(f"Error: {error}", file=sys.stderr, flush=True)
            self.stopped = say("run_failed")


@contextlib.contextmanager
def served_line(root: Path, request: Request, has_brief: bool, executor: Executor) -> Iterator[ServedLine]:
    """With no brief of its own, it joins a run that is using the relay, if there is one."""
    with Workspace.open(root, create=False) as existing:
        mailbox = None if has_brief else find_mailbox(existing, request.line)
        joined = mailbox.line if mailbox and existing.is_running(mailbox.line) else None
        plan = None if joined else make_plan(existing, replace(request, model="mcp"))
    with Workspace.open(root) as workspace:
        if plan:
            if workspace.is_running(plan.line.name):
                raise BadInput(f"Line `{plan.line.name}` is being run already. Drop --brief to join it, or use --line.")
            line = ServedLine(workspace, plan.line.name, tool_specs(plan.cast.arena, plan.brief.guardrails))
            line.start(plan, executor)
        else:
            arena, latest = (
                load_arena(workspace.store.line(str(joined)).arena),
                workspace.store.versions(str(joined))[-1],
            )
            line = ServedLine(workspace, str(joined), tool_specs(arena, latest.brief.guardrails))
        yield line
