"""What passes between the harness and an author, in no provider's terms."""

from base64 import b64encode
from typing import Literal

from pydantic import JsonValue

from harness.validation import Frozen

AUTHOR = "author"  # the purpose of the calls that make up a transcript


class ToolSpec(Frozen):
    """A tool, as it is described to a model."""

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
    """A message from the harness: one result for each call of the last turn or, if it made none, words."""

    results: tuple[ToolResult, ...] = ()
    text: str = ""
    reminder: str = ""  # a copy of what `with_reminder` added

    def with_reminder(self, reminder: str) -> "Message":
        """Adds words to the last result, or to the text if there are no results.

        Text after the results would be a new user turn. That makes Claude answer with nothing, Mistral refuse the
        request, and older OpenAI models drop their reasoning.
        """
        if not reminder:
            return self
        if not self.results:
            return Message(text=f"{self.text}\n\n{reminder}".strip(), reminder=reminder)
        *others, last = self.results
        reminded = last.model_copy(update={"text": f"{last.text}\n\n{reminder}"})
        return Message(results=(*others, reminded), reminder=reminder)

    @property
    def images(self) -> int:
        return sum(bool(result.image) for result in self.results)


class Turn(Frozen):
    """An answer from the author. The calls of a turn that is not `complete` are never run."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Literal["complete", "cut", "refused"] = "complete"
    reason: str = ""  # the provider's own, for a turn that is not complete
    native: JsonValue = None  # the provider's own form, to be sent back unchanged


class Exchange(Frozen):
    """A message, and the turn that answered it."""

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
    least_output: int = 1024  # tokens, for a small edit and a submission. No call is made with a lower limit
    cache_expired: bool = False  # since the last request. Only estimates go by it
    same_start_as: int | None = None  # an earlier version whose system prompt and tools were these
