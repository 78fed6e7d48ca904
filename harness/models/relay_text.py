"""The relay's plain-text form of a conversation, in which code needs no escaping."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from harness import prompts
from harness.errors import BadInput
from harness.models.conversation import Conversation, ToolCall, ToolSpec, Turn

MOST_CALLS = 100
CALL_START = re.compile(r"<tool\s+name\s*=\s*[\"'“”]?(\w+)[\"'“”]?\s*(/?)>")
ARGUMENT_START = re.compile(r"\s*<(\w+)>")
CALL_END = re.compile(r"\s*</tool>")
FENCED = re.compile(r"\s*```\w*\n(.*)\n```\s*", re.DOTALL)
BARE_FENCE = re.compile(r"^`{3,}\w*\s*$", re.MULTILINE)


def opening_text(system: str, tools: Sequence[ToolSpec], report: str) -> str:
    return prompts.render("relay_opening", system=system, tools=tools, report=report)


def request_text(conversation: Conversation) -> str:
    """What the author has not yet seen."""
    message = conversation.message
    if not conversation.history:
        return opening_text(conversation.system, conversation.tools, message.text)
    pairs = zip(conversation.history[-1].turn.calls, message.results, strict=True)
    return prompts.say("relay_results", pairs=list(pairs), text=message.text)


def earlier_text(conversation: Conversation) -> str:
    parts = []
    for number, exchange in enumerate(conversation.history):
        then = conversation.model_copy(update={"history": conversation.history[:number], "message": exchange.message})
        parts += [request_text(then), prompts.say("relay_turn", turn=exchange.turn)]
    return "\n\n".join(parts)


def parse_reply(text: str, tools: Sequence[ToolSpec], id_prefix: str) -> Turn:
    """Raises BadInput, and runs nothing, unless every call is whole."""
    if not text.strip():
        raise BadInput(prompts.say("empty_reply"))
    schemas = {tool.name: tool.parameters["properties"] for tool in tools}
    prose: list[str] = []
    calls: list[ToolCall] = []
    position = 0
    while start := CALL_START.search(text, position):
        prose.append(text[position : start.start()])
        name, is_empty = start.groups()
        values, position = ({}, start.end()) if is_empty else _arguments(text, start.end(), name)
        arguments = {key: _typed(value, schemas.get(name), key) for key, value in values.items()}
        calls.append(ToolCall(id=f"{id_prefix}_{len(calls)}", name=name, arguments=arguments))
        if len(calls) > MOST_CALLS:
            raise BadInput(prompts.say("too_many_calls", limit=MOST_CALLS))
    said = "\n".join(part.strip() for part in (*prose, text[position:]) if BARE_FENCE.sub("", part).strip())
    if re.search(r"</?tool\b", said):
        raise BadInput(prompts.say("broken_call", tool="", expected='<tool name="NAME">'))
    return Turn(text=said, calls=tuple(calls))


def _arguments(text: str, position: int, tool: str) -> tuple[dict[str, str], int]:
    values: dict[str, str] = {}
    while not (end := CALL_END.match(text, position)):
        start = ARGUMENT_START.match(text, position)
        if not start or start[1] in values:
            raise BadInput(prompts.say("broken_call", tool=tool, expected="<ARGUMENT> (once each) or </tool>"))
        closing = f"</{start[1]}>"
        stop = text.find(closing, start.end())
        if stop < 0:
            raise BadInput(prompts.say("broken_call", tool=tool, expected=closing))
        value = text[start.end() : stop]
        fenced = FENCED.fullmatch(value)
        values[start[1]] = fenced[1] if fenced else value.removeprefix("\n").removesuffix("\n")
        position = stop + len(closing)
    return values, end.end()


def _typed(value: str, properties: Any, key: str) -> JsonValue:
    """Numbers stay text, which the tool's own validation converts."""
    if (properties or {}).get(key, {}).get("type") == "array":
        return [item.strip(" \"'") for item in re.split(r"[,\n]", value.strip().strip("[]")) if item.strip()]
    return value
