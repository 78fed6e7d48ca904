"""The learners that ship, and how one is named with its options. Importing this loads none of them."""

import importlib.util
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.errors import BadInput, suggestion


@dataclass(frozen=True)
class Method:
    """A learner that ships: its class, its game and its options."""

    learner: str
    game: str
    goal: str
    needs: tuple[str, ...] = ()  # packages of the `learners` extra
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the default first
    names: str | None = None  # the option that names brains


JAX, REWARDS = ("jax", "optax"), {"reward": ("shaped", "goals")}
METHODS = {
    "ppo": Method(
        "ppo:Ppo", "soccer", "Train one small network for all five players, by PPO.", JAX, REWARDS, "imitate"
    ),
    "es": Method("es:Es", "soccer", "Train one small network for all five players, by evolution.", JAX, REWARDS),
    "gp": Method(
        "gp:Gp",
        "soccer",
        "Evolve a short program that tells each player where to go.",
        ("deap",),
        {"vocabulary": ("rich", "geometry")},
    ),
    "coach": Method("coach:Coach", "soccer", "Pick each player from the league brain that serves best.", names="squad"),
    "reinforce": Method("reinforce:Reinforce", "territory", "Train a tiny network to score moves, by REINFORCE.", JAX),
    "tabular": Method(
        "tabular:Tabular",
        "passrush",
        "Learn the opening tactic with a bandit, and each step by Q-learning.",
        choices={"reward": ("shaped", "outcomes")},
    ),
}


def is_learner(word: str) -> bool:
    """Whether a word names a learner, with or without options."""
    return word.partition(":")[0] in METHODS


def spelled(method: str, options: Mapping[str, str]) -> str:
    """A learner's name with the options that are not at their defaults, as in `ppo:imitate=planner`."""
    defaults = {name: values[0] for name, values in METHODS[method].choices.items()} if method in METHODS else {}
    return ":".join([method, *(f"{k}={v}" for k, v in sorted(options.items()) if v != defaults.get(k))])


def parse(spelling: str, more: Mapping[str, str] | None = None) -> tuple[str, dict[str, str]]:
    """The method in a learner's name, and all its options."""
    name, _, rest = spelling.partition(":")
    parts = re.split(r":(?=\w+=)", rest) if rest else []  # a brain's name may hold a colon too
    if name not in METHODS:
        raise BadInput(f"There is no learner `{name}`. {suggestion(name, METHODS)}")
    method, options = METHODS[name], dict[str, str]()
    known = [*method.choices, *filter(None, [method.names])]
    for key, value in [*(part.partition("=")[::2] for part in parts), *(more or {}).items()]:
        if key not in known:
            raise BadInput(f"`{name}` has no option `{key}`. It has {', '.join(known) or 'none'}.")
        if not value.strip() or options.setdefault(key, value) != value:
            raise BadInput(f"`{name}` needs one value for `{key}`.")
        if value not in method.choices.get(key, [value]):
            raise BadInput(f"`{name}` has no {key} `{value}`. It has {' and '.join(method.choices[key])}.")
    return name, {key: values[0] for key, values in method.choices.items()} | options


def require_packages(name: str) -> None:
    """Raise BadInput if a package that the learner needs is not installed."""
    if missing := [each for each in METHODS[name].needs if not importlib.util.find_spec(each)]:
        raise BadInput(f"`{name}` needs {missing[0]}. Install the harness with its extra: pip install '.[learners]'")
