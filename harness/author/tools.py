"""The author's tools, as typed arguments. Their descriptions are in `prompts/tools.j2`."""

import functools
from typing import Annotated, Any

import yaml
from pydantic import Field

from harness import prompts
from harness.author.practice import MEASURED_GAMES
from harness.brief import Names
from harness.frozen import Frozen
from harness.models.conversation import ToolSpec

MOST_GAMES = 128
Prose = Annotated[str, Field(min_length=1, max_length=2000)]


class WriteBrain(Frozen):
    source: str


class EditBrain(Frozen):
    old: str = Field(min_length=1)
    new: str


class RestoreBrain(Frozen):
    name: str = "incumbent"


class ReadBrain(Frozen):
    name: str = "draft"


class Play(Frozen):
    opponents: Names = ()
    games: int = Field(MEASURED_GAMES, ge=2, le=MOST_GAMES)


class Note(Frozen):
    text: Prose


class SearchNotes(Frozen):
    words: Prose


class Submit(Frozen):
    summary: Prose


TOOLS: dict[str, type[Frozen]] = {
    "write_brain": WriteBrain,
    "edit_brain": EditBrain,
    "restore_brain": RestoreBrain,
    "read_brain": ReadBrain,
    "play": Play,
    "note": Note,
    "search_notes": SearchNotes,
    "submit": Submit,
}


@functools.cache
def tool_specs() -> tuple[ToolSpec, ...]:
    words = yaml.safe_load(prompts.render("tools"))
    return tuple(_spec(name, arguments.model_json_schema(), words[name]) for name, arguments in TOOLS.items())


def _spec(name: str, schema: dict[str, Any], words: dict[str, str]) -> ToolSpec:
    del schema["title"]
    for argument, details in schema["properties"].items():
        del details["title"]
        details["description"] = words[argument]
    return ToolSpec(name=name, description=words["does"], parameters=schema)
