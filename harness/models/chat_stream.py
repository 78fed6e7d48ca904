"""Puts a Chat Completions answer together from its chunks, and keeps all that the server put in it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from harness.models.failures import ApiFailure
from harness.models.well_formed import Json, well_formed

# Fields whose text arrives in pieces. Any other is sent whole, perhaps more than once.
GROWING_FIELDS = {
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "reasoning_text",
    "text",
    "summary",
    "thinking",
}
# Fields that describe a chunk, and have no place in a message.
CHUNK_FIELDS = {"role", "index", "metadata", "tool_call_id", "token_ids", "tool_calls", "function_call"}


@dataclass
class CallDraft:
    """A tool call, as its pieces arrive."""

    index: object
    id: str = ""
    name: str = ""
    arguments: str | Json = ""
    extras: Json = field(default_factory=dict)  # such as Gemini's signature

    @property
    def is_whole(self) -> bool:
        """Whether its arguments are a finished JSON object."""
        if not isinstance(self.arguments, str):
            return True
        try:
            return self.arguments.rstrip().endswith("}") and from_json(self.arguments) is not None
        except ValueError:
            return False


class MessageDraft:
    """An answer, as its chunks arrive."""

    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self._calls: list[CallDraft] = []
        self._fields: Json = {}
        self._usage: Json = {}
        self._timings: Json = {}
        self.finish_reason = ""

    def add(self, chunk: Json) -> None:
        self._usage = chunk.get("usage") or self._usage
        self._timings = chunk.get("timings") or self._timings
        for choice in chunk.get("choices") or ():
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            if self.finish_reason == "error":
                raise ApiFailure(choice.get("error") or "error")
            delta = choice.get("delta") or {}
            _merge(self._fields, {name: value for name, value in delta.items() if name not in CHUNK_FIELDS})
            for piece in call_pieces(delta):
                self._add_to_call(piece)

    @property
    def fields(self) -> Json:
        """The message, apart from its role and its calls."""
        fields: Json = _whole_characters(self._fields)
        return fields

    @property
    def calls(self) -> list[CallDraft]:
        """The tool calls, less any name that a server only repeated, with no id or arguments, to close a call."""
        return [
            call
            for before, call in zip([None, *self._calls], self._calls, strict=False)
            if not before or call.id or call.arguments != "" or (call.index, call.name) != (before.index, before.name)
        ]

    @property
    def raw_usage(self) -> Json:
        """The server's usage, to which the counts that it gave in its own way are added under OpenAI's names."""
        usage = dict(self._usage)
        # These are DeepSeek's name and llama.cpp's.
        if read := usage.get("prompt_cache_hit_tokens") or self._timings.get("cache_n"):
            usage["prompt_tokens_details"] = {**(usage.get("prompt_tokens_details") or {}), "cached_tokens": read}
        # Gemini counts thinking only in the total.
        prompt, output, total = (usage.get(f"{name}_tokens") or 0 for name in ("prompt", "completion", "total"))
        if prompt and output and total > prompt + output and not usage.get("completion_tokens_details"):
            usage["completion_tokens_details"] = {"reasoning_tokens": total - prompt - output}
        return usage

    def _add_to_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        index, call_id = piece.get("index"), str(piece.get("id") or "")
        name, more = function.get("name") or "", function.get("arguments")
        call = self._latest_like(index, call_id, name)
        if call and name and self._continues_name(call, name):
            name = call.name + name
        elif not call or self._starts_another(call, call_id, name, more):
            call = CallDraft(index)
            self._calls.append(call)
        call.id, call.name = call.id or call_id, name or call.name
        _merge(call.extras, {key: value for key, value in piece.items() if key not in ("index", "id", "function")})
        if isinstance(more, dict):
            call.arguments = more or call.arguments or {}
        elif more and (_opens_an_object(more) and call.is_whole):
            call.arguments = more  # it replaces a placeholder, or repeats the whole at the end
        elif more and isinstance(call.arguments, str):
            call.arguments += more

    def _latest_like(self, index: object, call_id: str, name: str) -> CallDraft | None:
        """The call that a piece may belong to. Servers give calls one index, or none, or a new one for each piece."""
        newest_first = self._calls[::-1]
        same_index = [call for call in newest_first if index is None or call.index == index]
        if same_index:
            return next((call for call in same_index if call_id and call.id == call_id), same_index[0])
        unfinished = [call for call in newest_first[:1] if call_id in ("", call.id) and not call.is_whole]
        return unfinished[0] if unfinished and not name else None

    def _continues_name(self, call: CallDraft, more: str) -> bool:
        if call.arguments or not call.name or call.name in self._tools:
            return False
        return any(tool.startswith(call.name + more) for tool in self._tools)

    def _starts_another(self, call: CallDraft, call_id: str, name: str, more: object) -> bool:
        if not (name and call.name):
            return False
        if name != call.name:
            return True
        if call_id and call_id == call.id:  # some servers give every call the same id
            return _opens_an_object(more) and call.is_whole and call.arguments not in ("{}", more)
        has_new_id = bool(call_id and call.id)
        if call.arguments == "":
            return has_new_id and not more
        if call.is_whole:
            return has_new_id or not more or _opens_an_object(more)
        # A new id is not enough, since some servers give each piece its own. No text inside JSON starts like this.
        return has_new_id and str(more).startswith('{"')


def call_pieces(delta: Json) -> list[Json]:
    """The pieces of tool calls in a chunk, in the present form or in the older one that allowed a single call."""
    if older := delta.get("function_call"):
        return [{"function": older}]
    return delta.get("tool_calls") or []


def text_of(content: object) -> str:
    """The words of a message's content, which is text or a list of parts, less any thinking."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return str(content or "")


def _opens_an_object(arguments: object) -> bool:
    return isinstance(arguments, dict) or (isinstance(arguments, str) and arguments.lstrip().startswith("{"))


def _merge(whole: Json, piece: Json) -> None:
    """Adds a chunk's fields to those that came before."""
    for name, more in piece.items():
        earlier = whole.get(name)
        if more is None or (more in ("", []) and earlier is not None):
            continue
        if isinstance(more, dict) and isinstance(earlier, dict):
            _merge(earlier, more)
        elif isinstance(more, list) or isinstance(earlier, list):
            whole[name] = _merged_parts(_as_parts(earlier), _as_parts(more))
        elif name in GROWING_FIELDS and isinstance(earlier, str):
            whole[name] = earlier + more
        else:
            whole[name] = more


def _as_parts(value: object) -> list[object]:
    """Content as a list of parts. Mistral streams its thinking as parts, and then its words as plain text."""
    if isinstance(value, list):
        return value
    return [{"type": "text", "text": value}] if value else []


def _merged_parts(parts: list[object], more: list[object]) -> list[object]:
    for part in more:
        last = parts[-1] if parts else None
        if isinstance(last, dict) and isinstance(part, dict) and _continues_part(last, part):
            _merge(last, part)
        else:
            parts.append(part)
    return parts


def _continues_part(last: Json, part: Json) -> bool:
    """Whether a part continues the last one. A signature closes a part, and encrypted reasoning comes whole."""
    is_alike = all(part.get(key) in (None, last.get(key)) or key not in last for key in ("type", "index", "id"))
    is_text = bool(GROWING_FIELDS & last.keys()) and "data" not in part
    return is_alike and is_text and not last.get("signature")


def _whole_characters(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _whole_characters(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_whole_characters(each) for each in value]
    return well_formed(value) if isinstance(value, str) else value
