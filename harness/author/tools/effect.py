"""What a tool call comes to. Tools store nothing but labels, so that a call and its effects commit together."""

from dataclasses import dataclass, field

from harness.arenas.brain import Brain
from harness.workspace.artifacts import Artifact
from harness.workspace.records import Note


class ToolError(Exception):
    """The call did nothing. The message tells the author why."""


@dataclass(frozen=True)
class ToolEffect:
    text: str
    failed: bool = False
    image: bytes = b""
    draft: Brain | None = None
    aside: Brain | None = None  # gets a label, but does not become the draft
    measured: str = ""  # one sentence, which notes can cite
    breaches: tuple[str, ...] = ()  # the guardrails that the call ran into
    note: Note | None = None
    artifacts: tuple[Artifact, ...] = ()
    changes: dict[str, object] = field(default_factory=dict)  # to the version
