"""The author's tools, as typed arguments. Their descriptions are in `prompts/tools.j2`.

Each type also reads the other forms in which models send it, so that every kind of author is understood alike.
"""

import contextlib
import io
import json
import re
import textwrap
import tokenize
from typing import Annotated
from xml.sax import saxutils

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from harness.brief import Guardrails
from harness.frozen import Frozen
from harness.prompts import say
from harness.validation import as_whole_number
from harness.workspace.records import NoteKind

MEASURED_GAMES = 8
MOST_GAMES = 512
MOST_BRAINS = 8
MOST_NAMES = 32
CDATA_START, CDATA_END = "<![CDATA[", "]]>"
OPENING_FENCE = re.compile(r"(`{3,}+|~{3,}+)[^`\n]*+\n")
ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#39|#x27);")
QUOTE_ENTITIES = {"&quot;": '"', "&apos;": "'", "&#39;": "'", "&#x27;": "'"}
BETWEEN_ITEMS = re.compile(r"[,;\n]|</?\w+>|\] *\[")
BULLET = re.compile(r"\A\s*+(?:[-*+•]|\d++[.)])\s")
AROUND_A_NAME = " \t\n\N{NO-BREAK SPACE}\"'`“”‘’[]"


def unix_lines(text: str) -> str:
    return text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}").replace("\r\n", "\n").replace("\r", "\n")


def unescaped(text: str) -> str:
    """The text with HTML's escapes undone. `html.unescape` would also rewrite code such as `a &copy`."""
    return saxutils.unescape(text, QUOTE_ENTITIES)


def is_escaped(code: str) -> bool:
    """Whether an HTML escape stands outside strings and comments. Parsing cannot tell: `a &lt; b` is Python."""
    if not ENTITY.search(code):
        return False
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.ERRORTOKEN:
                break
            if token.string == "&" and ENTITY.match(token.line, token.start[1]):
                return True
    return False


def _unwrapped(text: str) -> str:
    """The text inside any CDATA section and any code fence that hold all of it, with its own whitespace."""
    text = unix_lines(text)
    if (whole := text.strip()).startswith(CDATA_START) and whole.endswith(CDATA_END):
        text = whole[len(CDATA_START) : -len(CDATA_END)].removeprefix("\n").removesuffix("\n")
    whole = text.strip()
    if (fence := OPENING_FENCE.match(whole)) and whole.endswith(fence[1], fence.end()):
        inside = whole[fence.end() :].rstrip(fence[1][0])
        body, _, last_line = inside.rpartition("\n")
        return inside if last_line.strip() else body
    return text


def _as_passage(value: object) -> object:
    """Text, which may have come as a list of lines or as a number."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(line.removesuffix("\n") for line in value)
    if type(value) in (int, float):
        return str(value)
    return _unwrapped(value) if isinstance(value, str) else value


def _as_code(value: object) -> object:
    if not isinstance(code := _as_passage(value), str):
        return code
    if code.lstrip("\n").startswith((" ", "\t")):
        code = textwrap.dedent(code)
    return unescaped(code) if is_escaped(code) else code


def _as_prose(value: object) -> object:
    return text.strip() if isinstance(text := _as_passage(value), str) else text


def _as_json_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, list) else _as_prose(value)


def _as_scalar(value: object) -> object:
    return _unwrapped(value).strip(AROUND_A_NAME) if isinstance(value, str) else value


def _as_names(value: object) -> object:
    """A list of names, from a list or from text: JSON, Python, bullets, tags, or items between commas or lines."""
    if isinstance(value, str):
        value = _unwrapped(value).strip()
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value) if value.startswith(("[", '"')) else value
    if isinstance(value, str):
        value = [value[1:-1] if value.startswith("(") and value.endswith(")") else value]
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        return value
    items = BETWEEN_ITEMS.split(unix_lines("\n".join(value)))
    return [name for item in items if (name := BULLET.sub("", item).strip(AROUND_A_NAME))]


def _as_words(value: object) -> object:
    """A list of names that hold no spaces, so that spaces may separate them too."""
    if not isinstance(names := _as_names(value), list):
        return names
    return [word.strip(AROUND_A_NAME) for name in names for word in str(name).split()]


def _as_name(value: object) -> object:
    if not isinstance(names := _as_names(value), list):
        return names
    if len(names) > 1:
        raise ValueError(say("one_name"))
    return names[0] if names else ""


def _each_named(brains: tuple[str, ...]) -> tuple[str, ...]:
    """Refuses `draft lead=4, gap=1`, which could be one brain or two."""
    for words in brains:
        if "=" in words and len(words.partition("=")[0].split()) < 2:
            raise ValueError(say("bad_setting", words=words))
    return brains


Passage = Annotated[str, BeforeValidator(_as_passage)]
Code = Annotated[str, BeforeValidator(_as_code)]
Prose = Annotated[str, Field(min_length=1, max_length=2000), BeforeValidator(_as_prose)]
Remark = Annotated[str, Field(max_length=2000), BeforeValidator(_as_prose)]
Name = Annotated[str, BeforeValidator(_as_name)]
Label = Annotated[str, Field(pattern=r"^([a-z][a-z0-9_]{0,39})?$"), BeforeValidator(_as_name)]
Names = Annotated[tuple[str, ...], Field(max_length=MOST_NAMES), BeforeValidator(_as_names)]
Words = Annotated[tuple[str, ...], Field(max_length=MOST_NAMES), BeforeValidator(_as_words)]
Integer = Annotated[int, BeforeValidator(lambda value: as_whole_number(_as_scalar(value)))]


class Arguments(Frozen):
    """The base of every tool's arguments."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, sent: object) -> object:
        if not isinstance(sent, dict):
            return sent
        return {name.strip(): value for name, value in sent.items() if not cls._means_default(name.strip(), value)}

    @classmethod
    def _means_default(cls, name: str, value: object) -> bool:
        field = cls.model_fields.get(name)
        if not field or field.is_required():
            return False
        word = value.strip() if isinstance(value, str) else value
        return word in (None, "", "null") or (word == "None" and not field.default)


class WriteBrain(Arguments):
    source: Code


class EditBrain(Arguments):
    old: Annotated[str, Field(min_length=1), BeforeValidator(_as_passage)]
    new: Passage
    check: Annotated[bool, BeforeValidator(_as_scalar)] = True


class RestoreBrain(Arguments):
    name: Name = "incumbent"


class ReadBrain(Arguments):
    name: Name = "draft"
    first_line: Integer = Field(1, ge=1)
    last_line: Integer = Field(0, ge=0)  # 0 for the end


class Play(Arguments):
    brains: Annotated[Names, Field(min_length=1, max_length=MOST_BRAINS), AfterValidator(_each_named)] = ("draft",)
    opponents: Names = ()
    games: Integer = Field(MEASURED_GAMES, ge=2, le=MOST_GAMES)
    diagnostics: Words = ("all",)
    start: Annotated[str, BeforeValidator(_as_json_text)] = ""
    format: Name = ""
    ticks: Integer = Field(0, ge=0)


class Look(Arguments):
    opponent: Name
    moment: Name = ""
    brain: Name = "draft"
    count: Integer = Field(4, ge=1, le=6)
    ticks: Integer = Field(90, ge=10, le=600)
    save_as: Label = ""


class Experiment(Arguments):
    code: Code = Field(max_length=100_000)
    module: Label = ""
    metric: Label = ""


class Tune(Arguments):
    params: Words = ()
    opponents: Names = ()
    games: Integer = Field(480, ge=64, le=100_000)


class Note(Arguments):
    hypothesis: Prose
    kind: Annotated[NoteKind, BeforeValidator(_as_name)] = "note"
    evidence: Remark = ""
    cites: Words = ()
    prediction: Remark = ""
    replaces: Words = ()


class SearchNotes(Arguments):
    words: Prose


class SubmitBlind(Arguments):
    saw: Prose
    changed: Prose
    predicts: Prose
    gain: Annotated[float | None, Field(allow_inf_nan=False), BeforeValidator(_as_scalar)] = None
    without_limits: Remark = ""


class Submit(SubmitBlind):
    cites: Annotated[Words, Field(min_length=1)]


TOOLS: dict[str, type[Arguments]] = {
    "write_brain": WriteBrain,
    "edit_brain": EditBrain,
    "restore_brain": RestoreBrain,
    "read_brain": ReadBrain,
    "play": Play,
    "look": Look,
    "experiment": Experiment,
    "tune": Tune,
    "note": Note,
    "search_notes": SearchNotes,
    "submit": Submit,
}
SWITCHABLE = tuple(name for name in TOOLS if name not in ("write_brain", "submit"))  # no cycle works without these


def tools_under(rules: Guardrails) -> dict[str, type[Arguments]]:
    """An author with no games has no measurement to cite."""
    every = TOOLS | {"submit": SubmitBlind} if rules.one_shot else TOOLS
    return {name: tool for name, tool in every.items() if name not in rules.withheld}
