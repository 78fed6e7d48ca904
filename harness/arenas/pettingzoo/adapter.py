"""Describes a PettingZoo environment as an arena."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pettingzoo import ParallelEnv

from harness import prompts, shipped
from harness.arenas.pettingzoo.episode import Episode
from harness.arenas.pettingzoo.lookup import find_maker
from harness.arenas.pettingzoo.spaces import Spaces
from harness.errors import BadInput
from sim.adjustable import Rule, rules_in
from sim.arena import Arena, Field, Role
from sim.plain import MAX_TICKS, plain_arena

SMALLEST_GAIN = 0.05
STARTER, RIVALS, YARDSTICKS = "dicer", ("dicer", "lowballer"), ("repeater",)
MAX_MANUAL = 12_000
CLUTTER = re.compile(r"```\{figure\}.*?```|^#+ Version History.*", re.DOTALL | re.MULTILINE)


def adapt(name: str) -> tuple[Arena, Path]:
    """The arena, and the file that defines the environment."""
    try:
        env = (make := find_maker(name))()
    except ModuleNotFoundError as error:
        raise BadInput(f"`{name}` needs the module `{error.name}`, which is not installed.") from error
    kind, agents = type(env.unwrapped), list(env.possible_agents)
    spaces = [Spaces.of(env, agent) for agent in agents]
    seats, cycles = _roles(agents, spaces), getattr(env.unwrapped, "max_cycles", None)
    manual = CLUTTER.sub("", inspect.getdoc(inspect.getmodule(kind)) or kind.__doc__ or "").strip()[:MAX_MANUAL]
    facts = {"is_parallel": isinstance(env, ParallelEnv), "seats": list(zip(agents, seats, spaces, strict=True))}
    arena = plain_arena(
        partial(Episode, make, spaces),
        name=env.metadata.get("name", name),
        seats=seats,
        unit="reward a game",
        smallest_gain=SMALLEST_GAIN,
        rules=prompts.render("arenas/pettingzoo", manual=manual, **facts),
        ticks=max(MAX_TICKS, (cycles or 0) * len(agents)),
        adjustable=_rules(make, kind),
        house=shipped.BRAINS / "zoo",
    )
    env.close()
    return arena, Path(inspect.getfile(kind))


def _rules(make: Callable[..., Any], kind: type) -> dict[str, Rule]:
    arguments = inspect.signature(make).parameters
    passes_on = any(each.kind is each.VAR_KEYWORD for each in arguments.values())
    found = {name: rule for name, rule in rules_in(kind).items() if passes_on or name in arguments} | rules_in(make)
    return {name: rule for name, rule in found.items() if not name.startswith(("screen", "render"))}


def _roles(agents: Sequence[Any], spaces: Sequence[Spaces]) -> list[Role]:
    """The role of each agent.

    Agents share a role if they have the same spaces, and their names differ only by a number.
    """
    kinds = [
        (re.sub(r"[_-]?\d+$", "", str(agent)) or "player", each) for agent, each in zip(agents, spaces, strict=True)
    ]
    if all(each == spaces[0] for each in spaces) and len({name for name, _ in kinds}) == len(agents) == 2:
        kinds = [("player", spaces[0])] * 2  # such as black and white
    roles = []
    for agent, (name, each) in zip(agents, kinds, strict=True):
        is_mixed = any(other == name and theirs != each for other, theirs in kinds)
        view = (*each.fields, Field("seat", whole=True), Field("turn", whole=True))
        role_name = str(agent) if is_mixed else name
        roles.append(Role(role_name, view, each.actions.shape, starter=STARTER, rivals=RIVALS, yardsticks=YARDSTICKS))
    return roles
