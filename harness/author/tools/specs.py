"""The tools that a brief leaves on, as an author is told of them."""

from typing import Any

import yaml

from harness import prompts
from harness.arenas.registry import formats_of, load_arena
from harness.author.tools import limits
from harness.author.tools.schemas import tools_under
from harness.evaluation.scoreboard import groups_shown
from harness.models.conversation import ToolSpec
from harness.workspace.brief import Guardrails

NEED_OPEN_GAMES = ("start", "save_as")


def tool_specs(reference: str, rules: Guardrails) -> tuple[ToolSpec, ...]:
    on, arena = tools_under(rules), load_arena(reference)
    unusable = NEED_OPEN_GAMES * (not arena.state_shape) + ("format",) * (len(formats_of(reference)) == 1)
    words = yaml.safe_load(
        prompts.render("tools", arena=arena, on=on, rules=rules, groups=groups_shown(arena, rules), limits=limits)
    )
    return tuple(
        _spec(name, tool.model_json_schema(), words["any long tool"] | words[name], unusable)
        for name, tool in on.items()
    )


def _spec(name: str, schema: dict[str, Any], words: dict[str, str], unusable: tuple[str, ...]) -> ToolSpec:
    del schema["title"]
    if "background" in schema["properties"]:  # which is inherited, and so would come first
        schema["properties"]["background"] = schema["properties"].pop("background")
    for argument, details in list(schema["properties"].items()):
        del details["title"]
        details["description"] = words[argument]
        if details.get("type") == "array":  # pydantic words a limit as a text's if a validator comes before it
            details |= {
                f"{end}Items": details.pop(f"{end}Length") for end in ("min", "max") if f"{end}Length" in details
            }
        if argument in unusable:
            del schema["properties"][argument]
    return ToolSpec(name=name, description=words["does"].strip(), parameters=schema)
