"""The tools that a brief leaves on, as an author is told of them."""

from typing import Any

import yaml

from harness import prompts
from harness.author.tools import tools_under
from harness.brief import Guardrails
from harness.lab import limits
from harness.lab.scoreboard import groups_shown
from harness.models.conversation import ToolSpec
from sim.arena import Arena

NEED_OPEN_GAMES = ("start", "save_as")


def tool_specs(arena: Arena, rules: Guardrails) -> tuple[ToolSpec, ...]:
    on = tools_under(rules)
    words = yaml.safe_load(
        prompts.render("tools", arena=arena, on=on, groups=groups_shown(arena, rules), limits=limits)
    )
    return tuple(_spec(name, tool.model_json_schema(), words[name], arena) for name, tool in on.items())


def _spec(name: str, schema: dict[str, Any], words: dict[str, str], arena: Arena) -> ToolSpec:
    del schema["title"]
    for argument, details in list(schema["properties"].items()):
        del details["title"]
        details["description"] = words[argument]
        if details.get("type") == "array":  # pydantic words a limit as a text's if a validator comes before it
            details |= {
                f"{end}Items": details.pop(f"{end}Length") for end in ("min", "max") if f"{end}Length" in details
            }
        if argument in NEED_OPEN_GAMES and not arena.state_shape:
            del schema["properties"][argument]
    return ToolSpec(name=name, description=words["does"].strip(), parameters=schema)
