"""The relay's plain-text form of a conversation, in which code needs no escaping."""

import re
from collections.abc import Sequence

from harness import prompts
from harness.errors import BadInput
from harness.models.conversation import Conversation, ToolCall, ToolSpec, Turn

MAX_CALLS = 100
NAMED = r"""\s++name\s*+=\s*+["'“”]?\s*+(\w++)\s*+["'“”]?"""
CALL_START = re.compile(rf"<tool{NAMED}\s*+(/?)>")
ARGUMENT_START = re.compile(rf"\s*+<(?:(parameter|param|argument|arg){NAMED}|(\w++))\s*+(/?)>")
CALL_END = re.compile(r"\s*+</tool\s*+>")
CLOSING_TAG = re.compile(r"</(\w++)\s*+>")
BARE_FENCE = re.compile(r"^`{3,}\w*\s*$", re.MULTILINE)
REASONING = r"(?:\w{1,20}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
REASONING_START = rf"(?i:<{REASONING}(?:\s[^<>]{{0,200}})?>)|\[THINK\]"
REASONING_END = re.compile(rf"(?i:</{REASONING}\s*+>)|\[/THINK\]")
MARKUP = re.compile(
    r"(?P<call></?tool\b)"
    rf"|(?P<mention>`(?:{REASONING_START}|{REASONING_END.pattern})`)"
    rf"|(?P<start>{REASONING_START})"
    rf"|(?P<end>{REASONING_END.pattern})"
)
TAG_NAME = re.compile(r"[\w:]+")


def opening_text(system: str, tools: Sequence[ToolSpec], report: str) -> str:
    """The text of a cycle's first request."""
    return prompts.render("relay_opening", system=system, tools=tools, report=report)


def request_text(conversation: Conversation) -> str:
    """The part of the conversation that the author has not yet seen."""
    message = conversation.message
    if not conversation.history:
        return opening_text(conversation.system, conversation.tools, message.text)
    pairs = zip(conversation.history[-1].turn.calls, message.results, strict=True)
    return prompts.say("relay_results", pairs=list(pairs), text=message.text)


def earlier_text(conversation: Conversation) -> str:
    """The conversation before the latest request, for an author that joins late."""
    parts = []
    for number, exchange in enumerate(conversation.history):
        then = conversation.model_copy(update={"history": conversation.history[:number], "message": exchange.message})
        parts += [request_text(then), prompts.say("relay_turn", turn=exchange.turn)]
    return "\n\n".join(parts)


def parse_reply(text: str, tools: Sequence[ToolSpec], id_prefix: str) -> Turn:
    """The turn in a reply. Calls in its reasoning stay text, and values stay text for the tools to read.

    Raises BadInput, and runs nothing, unless every other call is whole.
    """
    if not text.strip():
        raise BadInput(prompts.say("empty_reply"))
    text = text.replace("\r\n", "\n")
    prose: list[str] = []
    calls: list[ToolCall] = []
    position = prose_start = 0
    has_reasoned = False
    while mark := MARKUP.search(text, position):
        position = mark.end()
        if mark["start"]:
            position, has_reasoned = _end_of_reasoning(text, mark), True
        elif mark["end"] and not has_reasoned:  # some chat templates put the opening tag in the prompt
            prose, calls, prose_start, has_reasoned = [], [], 0, True
        elif mark["end"] and calls:
            raise BadInput(prompts.say("unopened_reasoning", **_line_at(text, mark.start())))
        elif mark["call"]:
            try:
                call, position = _call(text, mark.start(), tools, f"{id_prefix}_{len(calls)}")
                if len(calls) == MAX_CALLS:
                    raise BadInput(prompts.say("too_many_calls", limit=MAX_CALLS))
            except BadInput:
                if has_reasoned or not (end := _unopened_end(text, position)):
                    raise
                position = end.start()
                continue
            prose.append(text[prose_start : mark.start()])
            calls.append(call)
            prose_start = position
    if not calls and CALL_START.search(text):
        raise BadInput(prompts.say("calls_only_in_reasoning"))
    said = "\n".join(part.strip() for part in (*prose, text[prose_start:]) if BARE_FENCE.sub("", part).strip())
    return Turn(text=said, calls=tuple(calls))


def _end_of_reasoning(text: str, start: re.Match[str]) -> int:
    """The position after the block that opens here. One that is never closed runs to the end of the reply."""
    name = _tag_name(start)
    for end in REASONING_END.finditer(text, start.end()):
        if _tag_name(end) == name:
            return end.end()
    if CALL_START.search(text, start.end()):
        raise BadInput(prompts.say("unclosed_reasoning", **_line_at(text, start.start())))
    return len(text)


def _unopened_end(text: str, position: int) -> re.Match[str] | None:
    """The next tag of reasoning, if it is a closing one."""
    tag = next((mark for mark in MARKUP.finditer(text, position) if mark["start"] or mark["end"]), None)
    return tag if tag and tag["end"] else None


def _tag_name(tag: re.Match[str]) -> str:
    return str(TAG_NAME.findall(tag[0])[0]).lower()


def _call(text: str, position: int, tools: Sequence[ToolSpec], call_id: str) -> tuple[ToolCall, int]:
    """The call that starts here, and the position after it."""
    if not (start := CALL_START.match(text, position)):
        raise BadInput(prompts.say("broken_call", **_line_at(text, position)))
    name, position = start[1], start.end()
    if start[2]:
        return ToolCall(id=call_id, name=name, arguments={}), position
    values: dict[str, str] = {}
    while not (end := CALL_END.match(text, position)):
        tag = ARGUMENT_START.match(text, position)
        if not tag or (argument := tag[2] or tag[3]) in values:
            spec = next((tool for tool in tools if tool.name == name), None)
            raise BadInput(prompts.say("broken_argument", tool=name, spec=spec, **_line_at(text, position)))
        values[argument], position = _value(text, tag)
    return ToolCall(id=call_id, name=name, arguments=dict(values)), end.end()


def _value(text: str, tag: re.Match[str]) -> tuple[str, int]:
    """The value that this tag opens, less one line break at each end, and the position after its closing tag."""
    if tag[4]:
        return "", tag.end()
    name = tag[1] or tag[3]
    for closing in CLOSING_TAG.finditer(text, tag.end()):
        if closing[1] == name:
            value = text[tag.end() : closing.start()]
            indent = tag[0].partition("<")[0].rpartition("\n")[2]
            if value.startswith("\n") and value.endswith(f"\n{indent}"):  # the closing tag is indented to match
                value = value.removesuffix(indent)
            return value.removeprefix("\n").removesuffix("\n"), closing.end()
    raise BadInput(prompts.say("unclosed_value", tag=name, **_line_at(text, tag.start())))


def _line_at(text: str, position: int) -> dict[str, object]:
    """The number and the text of the line that has the first word at or after this position."""
    position = min(len(text) - len(text[position:].lstrip()), len(text.rstrip()))
    start = text.rfind("\n", 0, position) + 1
    return {"number": text.count("\n", 0, position) + 1, "line": text[start:].partition("\n")[0]}
