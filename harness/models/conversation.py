"""What passes between the harness and an author, in no provider's terms."""

from base64 import b64encode
from typing import Literal

from pydantic import JsonValue

from harness.frozen import Frozen

AUTHOR = "author"  # the purpose of the calls that make up a transcript


class ToolSpec(Frozen):
    name: str
    description: str
    parameters: dict[str, JsonValue]  # a JSON Schema of the arguments


class ToolCall(Frozen):
    id: str
    name: str
    arguments: dict[str, JsonValue] | None  # None when they were not a JSON object


class ToolResult(Frozen):
    call_id: str
    text: str
    failed: bool = False
    image: bytes = b""  # a PNG

    @property
    def image_base64(self) -> str:
        return b64encode(self.image).decode()

    @property
    def image_url(self) -> str:
        return f"data:image/png;base64,{self.image_base64}"


class Message(Frozen):
    """From the harness: one result for each call of the last turn, then any further words."""

    results: tuple[ToolResult, ...] = ()
    text: str = ""

    @property
    def images(self) -> int:
        return sum(bool(result.image) for result in self.results)


class Turn(Frozen):
    """From the author. The calls of a turn that is not `complete` are never run."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Literal["complete", "cut", "refused"] = "complete"
    native: JsonValue = None  # the provider's own form, to be sent back unchanged


class Exchange(Frozen):
    message: Message
    turn: Turn


class Conversation(Frozen):
    """One cycle's history, which only grows, and the message that awaits an answer."""

    line: str
    version: int
    stage: str = "propose"
    purpose: str = AUTHOR
    system: str
    tools: tuple[ToolSpec, ...]
    history: tuple[Exchange, ...] = ()
    message: Message
    cache_lifetime: str | None = None  # one of the model's, or else its first
