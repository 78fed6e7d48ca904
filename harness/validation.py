"""Turns a settings mapping into a typed record, or into an error that names the file, the key and the fix."""

import re
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from harness.errors import BadInput, suggestion

Record = TypeVar("Record", bound=BaseModel)
MAX_PROBLEMS_SHOWN = 10
THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
EXPONENT = re.compile(r"\d{1,9}(?:\.\d{1,9})?[eE]\+?\d{1,2}")
PLAIN_NUMBER = "It should be a plain number, such as 90 or 2.5, with no unit, comma or colon"
ADVICE = {
    "model_type": "It should hold keys and values",
    "tuple_type": "It should be a list, as in [a, b]",
    "string_type": "It should be one piece of text. Put it in quotes",
    "int_parsing": "It should be a plain number, such as 90, with no unit or fraction",
    "float_parsing": PLAIN_NUMBER,
    "decimal_parsing": PLAIN_NUMBER,
}


def validated(record: type[Record], data: object, file: Path | str) -> Record:
    """Build a record from data, or raise BadInput that names the file and each bad key."""
    try:
        return record.model_validate(data)
    except ValidationError as error:
        problems = error.errors()[:MAX_PROBLEMS_SHOWN]
        raise BadInput("\n".join(f"{file}: {_explain(record, each)}" for each in problems)) from error


def as_whole_number(value: object) -> object:
    """The number in `1,000` or `1e3`, which pydantic does not read as an integer. Any other value is left to it."""
    if isinstance(value, str) and THOUSANDS.fullmatch(value):
        return value.replace(",", "")
    return float(value) if isinstance(value, str) and EXPONENT.fullmatch(value) else value


def _explain(record: type[BaseModel], problem: ErrorDetails) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{key}`. {_better_key(record, problem['loc'])}"
    if problem["type"] == "missing":
        return f"`{key}` is missing."
    value = problem["input"]
    shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else repr(value)[:60]
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    advice = ADVICE.get(problem["type"], message)
    return f"`{key}` is {shown}. {advice}." if key else f"{advice}."


def _better_key(record: type[BaseModel], location: tuple[int | str, ...]) -> str:
    word, section = str(location[-1]), record
    for part in location[:-1]:
        section = _sections(section).get(str(part), section)
    if word in record.model_fields:
        return "It belongs at the top level, with no indent."
    for name, other in _sections(record).items():
        if word in other.model_fields:
            return f"It belongs under `{name}`."
    return suggestion(word, section.model_fields)


def _sections(record: type[BaseModel]) -> dict[str, type[BaseModel]]:
    """The records nested in `record`, alone or as the values of a container."""
    found: dict[str, type[BaseModel]] = {}
    for name, field in record.model_fields.items():
        kinds: tuple[Any, ...] = (field.annotation, *get_args(field.annotation))
        for kind in kinds:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                found[name] = kind
    return found


class Frozen(BaseModel):
    """The base of every stored record: immutable, with no unknown keys, and with bytes as base 64 in JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")
