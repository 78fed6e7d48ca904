"""The relay as one started command sees it: a single candidate, and nothing after it."""

import math
import time
from pathlib import Path

from harness import prompts
from harness.author.relay.mailbox import POLL_SECONDS, Mailbox
from harness.errors import HarnessError
from harness.models.conversation import Turn
from harness.validation import Frozen
from harness.workspace.folder import Workspace


class Candidate(Frozen):
    """The candidate that a process was started for."""

    root: Path  # of the workspace
    line: str
    version: int
    first_turn: int  # the process has seen none of the turns before it

    def is_over(self, workspace: Workspace) -> bool:
        """Whether the candidate has been proposed, or its line has stopped."""
        return bool(workspace.store.version(self.line, self.version).proposed) or not workspace.is_running(self.line)

    def next_text(self, workspace: Workspace, whole: bool = False, timeout: float = math.inf) -> str | None:
        """Waits for the author's turn, and returns what this process has not seen. None once its work is done."""
        deadline = time.monotonic() + timeout
        while not self.is_over(workspace):
            request = Mailbox(workspace, self.line).pending()
            if request and request.version == self.version:
                return request.whole_text if whole or request.turn == self.first_turn else request.text
            if time.monotonic() >= deadline:
                raise HarnessError(prompts.say("still_waiting"))
            time.sleep(POLL_SECONDS)
        return None

    def reply(self, workspace: Workspace, text: str) -> Turn | None:
        """Sends the reply. None if its work was already done, in which case nothing is sent."""
        with workspace.transaction():  # so that the next cycle cannot open between the check and the reply
            return None if self.is_over(workspace) else Mailbox(workspace, self.line).reply(text)

    def earlier_turns(self, workspace: Workspace) -> str:
        """The calls that were made before this process started, with their results."""
        steps = workspace.store.steps(workspace.store.version(self.line, self.version))
        return prompts.render("command_earlier", steps=steps[: self.first_turn])

    def farewell(self, workspace: Workspace) -> str:
        """The message that tells the command that its work is done."""
        version, ending = workspace.store.version(self.line, self.version), Mailbox(workspace, self.line).ending()
        return prompts.render("command_done", version=version, ending=ending)
