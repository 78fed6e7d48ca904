"""The types of the tools' arguments. Each also reads the other forms in which models send it."""

import contextlib
import io
import json
import re
import textwrap
import tokenize
from typing import Annotated
from xml.sax import saxutils

from pydantic import BeforeValidator, Field, model_validator

from harness.prompts import say
from harness.validation import Frozen, as_whole_number
from sim.network_format import MAX_UNITS

MAX_NAMES = 32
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


def as_passage(value: object) -> object:
    """Text, which may have come as a list of lines or as a number."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(line.removesuffix("\n") for line in value)
    if type(value) in (int, float):
        return str(value)
    return _unwrapped(value) if isinstance(value, str) else value


def _as_code(value: object) -> object:
    if not isinstance(code := as_passage(value), str):
        return code
    if code.lstrip("\n").startswith((" ", "\t")):
        code = textwrap.dedent(code)
    return unescaped(code) if is_escaped(code) else code


def _as_prose(value: object) -> object:
    return text.strip() if isinstance(text := as_passage(value), str) else text


def as_json_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, list) else _as_prose(value)


def as_scalar(value: object) -> object:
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


def _as_numbers(value: object) -> object:
    """A list of numbers, from a list, from one number, or from text such as `64, 32` or `[64, 32]`."""
    return _as_words(str(value).strip(AROUND_A_NAME)) if isinstance(value, int | str) else value


def as_name(value: object) -> object:
    if not isinstance(names := _as_names(value), list):
        return names
    if len(names) > 1:
        raise ValueError(say("one_name"))
    return names[0] if names else ""


def each_named(brains: tuple[str, ...]) -> tuple[str, ...]:
    """Refuses `draft lead=4, gap=1`, which could be one brain or two."""
    for words in brains:
        if "=" in words and len(words.partition("=")[0].split()) < 2:
            raise ValueError(say("bad_setting", words=words))
    return brains


Passage = Annotated[str, BeforeValidator(as_passage)]
Code = Annotated[str, BeforeValidator(_as_code)]
Prose = Annotated[str, Field(min_length=1, max_length=2000), BeforeValidator(_as_prose)]
Remark = Annotated[str, Field(max_length=2000), BeforeValidator(_as_prose)]
Name = Annotated[str, BeforeValidator(as_name)]
Label = Annotated[str, Field(pattern=r"^([a-z][a-z0-9_]{0,39})?$"), BeforeValidator(as_name)]
Names = Annotated[tuple[str, ...], Field(max_length=MAX_NAMES), BeforeValidator(_as_names)]
Words = Annotated[tuple[str, ...], Field(max_length=MAX_NAMES), BeforeValidator(_as_words)]
Integer = Annotated[int, BeforeValidator(lambda value: as_whole_number(as_scalar(value)))]
Sizes = Annotated[tuple[Annotated[Integer, Field(ge=1, le=MAX_UNITS)], ...], BeforeValidator(_as_numbers)]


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
