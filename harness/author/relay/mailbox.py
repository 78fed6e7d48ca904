"""The relay: any outside model can be the author, by reading one command's output and answering another."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness import prompts
from harness.author.relay.text import earlier_text, parse_reply, request_text
from harness.errors import BadInput, HarnessError, suggestion
from harness.models.conversation import Conversation, ToolSpec, Turn
from harness.models.model import Limits, Reply
from harness.models.naming import RELAY_LIMITS
from harness.models.token_estimates import estimated_reply, turn_tokens
from harness.validation import Frozen
from harness.workspace.folder import Workspace
from harness.workspace.records import Ending
from ledger.prices import Prices

POLL_SECONDS = 0.1
RESTART_SECONDS, FIRST_START_SECONDS = 5, 60  # a run that was started a moment ago may not hold its line yet


class RelayRequest(Frozen):
    """The prompt for one turn of an outside author."""

    version: int
    turn: int
    text: str
    earlier: str  # the cycle up to this text, for an author that joins late
    tools: tuple[ToolSpec, ...]
    max_output_tokens: int
    reminder: str = ""  # the part of the text that is not results

    @property
    def whole_text(self) -> str:
        return f"{self.earlier}\n\n{self.text}".strip()


@dataclass(frozen=True)
class Mailbox:
    """One line's row in the workspace. A reply outlives the run, so a restart never asks for it again."""

    workspace: Workspace
    line: str

    @contextlib.contextmanager
    def attended(self) -> Iterator[Self]:
        """Mark the mailbox as in use by a run, and note when that ends."""
        sql = self.workspace.connection.execute
        sql(
            "INSERT INTO relay (line) VALUES (?) ON CONFLICT DO UPDATE SET ended_at = NULL, ending = NULL", (self.line,)
        )
        try:
            yield self
        finally:
            sql("UPDATE relay SET ended_at = ? WHERE line = ?", (time.time(), self.line))

    @contextlib.contextmanager
    def reserved(self) -> Iterator[Self]:
        """Attend the mailbox for a command, so that `relay next` and `mcp` pass over it unless it is named."""
        with self.workspace.lock_line(_reservation(self.line)), self.attended():
            yield self

    def note_ending(self, ending: Ending | None) -> None:
        """Store what the run has run out of, for its author's farewell. A line with no mailbox stores nothing."""
        self.workspace.connection.execute("UPDATE relay SET ending = ? WHERE line = ?", (ending, self.line))

    def ending(self) -> Ending | None:
        row = self.workspace.connection.execute("SELECT ending FROM relay WHERE line = ?", (self.line,)).fetchone()
        return row[0] if row else None

    def ask(self, request: RelayRequest, while_waiting: Callable[[RelayRequest], None] | None = None) -> Turn:
        """Post a request, and wait for its reply.

        `while_waiting` is called several times a second, and may raise to give up.
        """
        with self.workspace.transaction():
            asked, reply = self.read()
            if not (asked and reply and (asked.version, asked.turn) == (request.version, request.turn)):
                query = "UPDATE relay SET request = ?, reply = NULL, cancelled = 0 WHERE line = ?"
                self.workspace.connection.execute(query, (request.model_dump_json(), self.line))
        while not (reply := self.read()[1]):
            if while_waiting:
                while_waiting(request)
            time.sleep(POLL_SECONDS)
        return reply

    def withdraw(self) -> bool:
        """Take back the request. Returns False if it already has a reply, which then stands."""
        query = "UPDATE relay SET request = NULL WHERE line = ? AND reply IS NULL"
        return self.workspace.connection.execute(query, (self.line,)).rowcount > 0

    def pending(self) -> RelayRequest | None:
        """The request that is waiting for a reply, if there is one."""
        request, reply = self.read()
        return None if reply else request

    def cancel(self) -> None:
        """Call off what is left of the last reply's calls."""
        self.workspace.connection.execute(
            "UPDATE relay SET cancelled = 1 WHERE line = ? AND reply NOT NULL", (self.line,)
        )

    def is_cancelled(self) -> bool:
        row = self.workspace.connection.execute("SELECT cancelled FROM relay WHERE line = ?", (self.line,)).fetchone()
        return bool(row[0])

    def reply(self, text: str) -> Turn:
        """Answer the waiting request with a reply in the relay's text form."""
        return self.send(lambda request: parse_reply(text, request.tools, f"relay_{request.turn}"))

    def send(self, answer: Callable[[RelayRequest], Turn]) -> Turn:
        """Answer the waiting request with the turn that `answer` makes from it."""
        with self.workspace.transaction():
            request, earlier = self.read()
            if not request or earlier:
                raise BadInput("It is not the author's turn. `harness relay next` waits for it.")
            turn = answer(request)
            if (tokens := turn_tokens(turn)) > request.max_output_tokens:
                raise BadInput(prompts.say("reply_too_long", tokens=tokens, limit=request.max_output_tokens))
            row = (turn.model_dump_json(), self.line)
            self.workspace.connection.execute("UPDATE relay SET reply = ? WHERE line = ?", row)
        return turn

    def read(self) -> tuple[RelayRequest | None, Turn | None]:
        """The latest request and its reply."""
        query = "SELECT request, reply FROM relay WHERE line = ?"
        request, reply = self.workspace.connection.execute(query, (self.line,)).fetchone() or (None, None)
        return request and RelayRequest.model_validate_json(request), reply and Turn.model_validate_json(reply)


@dataclass(frozen=True)
class Relay:
    """A model whose answers come from a mailbox, and whose tokens are estimated."""

    mailbox: Mailbox
    prices: Prices
    name: str = "relay"
    limits: Limits = RELAY_LIMITS
    while_waiting: Callable[[RelayRequest], None] | None = None

    def answer(self, conversation: Conversation, max_output_tokens: int) -> Reply:
        request = RelayRequest(
            version=conversation.version,
            turn=len(conversation.history),
            text=request_text(conversation),
            earlier=earlier_text(conversation),
            tools=conversation.tools,
            max_output_tokens=max_output_tokens,
            reminder=conversation.message.reminder,
        )
        return estimated_reply(conversation, self.mailbox.ask(request, self.while_waiting))


def _reservation(line: str) -> str:
    """The name of the lock that is held while a command is the line's author."""
    return f".command-{line}"


def find_mailbox(workspace: Workspace, line: str | None) -> Mailbox | None:
    """The mailbox of the named line, or else of the only running one, or else of the last to end."""
    rows = workspace.connection.execute("SELECT line FROM relay ORDER BY ended_at IS NULL, ended_at")
    known = [name for (name,) in rows if line in (None, name)]
    if line is None:
        known = [name for name in known if not workspace.is_running(_reservation(name))]
    running = [name for name in known if workspace.is_running(name)]
    if len(running) > 1:
        raise BadInput(f"Several lines are using the relay: {', '.join(running)}. Choose one with --line.")
    return Mailbox(workspace, (running or known)[-1]) if known else None


def next_request(root: Path, line: str | None = None, timeout: float = math.inf) -> RelayRequest | None:
    """Wait for the author's turn, and return its request, or None once the run is over."""
    started = time.monotonic()
    while True:
        waited = time.monotonic() - started
        is_settled = waited >= min(RESTART_SECONDS, timeout)
        with Workspace.open(root, create=False) as workspace:
            mailbox = find_mailbox(workspace, line)
            if mailbox and workspace.is_running(mailbox.line):
                if request := mailbox.pending():
                    return request
            elif mailbox and is_settled:
                return None
            elif waited >= min(FIRST_START_SECONDS, timeout):
                raise no_run(workspace, line)
        if waited >= timeout:
            raise HarnessError(prompts.say("still_waiting"))
        time.sleep(POLL_SECONDS)


def farewell(root: Path, line: str | None) -> str:
    """The text that an author is shown once its run is over."""
    with Workspace.open(root, create=False) as workspace:
        mailbox = find_mailbox(workspace, line)
        versions = workspace.store.versions(mailbox.line) if mailbox else []
        ending = mailbox.ending() if mailbox else None
    return prompts.say("run_over", version=versions[-1] if versions else None, ending=ending)


def no_run(workspace: Workspace, line: str | None) -> BadInput:
    """The error for a relay command that has no run to talk to."""
    lines = workspace.store.lines()
    which = f" for the line `{line}`. {suggestion(line, lines)}" if line and lines else "."
    return BadInput(f"No run is using the relay in {workspace.root.resolve()}{which} Start one with --model relay.")
