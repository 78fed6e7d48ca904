"""One agent's spaces, as a view and a move."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from harness.errors import BadInput
from sim.arena import Field

MASK = "action_mask"


@dataclass(frozen=True)
class Spaces:
    """One agent's observation space and action space."""

    seen: Any  # the observation's, without the mask
    actions: Any

    @classmethod
    def of(cls, env: Any, agent: object) -> "Spaces":
        """Read an agent's spaces, and raise BadInput if a brain could not use them."""
        seen, actions = env.observation_space(agent), env.action_space(agent)
        is_wrapped = isinstance(seen, spaces.Dict) and set(seen) == {"observation", MASK}
        found = cls(seen["observation"] if is_wrapped else seen, actions)
        if not isinstance(actions, spaces.Discrete | spaces.Box | spaces.MultiDiscrete):
            raise BadInput(f"The actions of `{agent}` are {actions}. They must be Discrete, MultiDiscrete or Box.")
        if not found.seen.is_np_flattenable or not isinstance(spaces.flatten_space(found.seen), spaces.Box):
            raise BadInput(f"The observations of `{agent}` are {found.seen}, which is no fixed number of numbers.")
        return found

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.actions, spaces.Discrete)

    @property
    def is_flattened(self) -> bool:
        return isinstance(self.seen, spaces.Dict | spaces.Tuple) or self.seen.shape is None

    @property
    def fields(self) -> tuple[Field, ...]:
        shape = (spaces.flatdim(self.seen),) if self.is_flattened else self.seen.shape
        seen = Field("observation", shape, whole=isinstance(self.seen, spaces.Discrete))
        if self.is_discrete:
            return seen, Field(MASK, (int(self.actions.n),))
        return seen, Field("action_low", self.actions.shape), Field("action_high", self.actions.shape)

    def view(self, observation: Any, info: Mapping[str, Any]) -> dict[str, Any]:
        """An observation as the fields of a view. The mask may be beside the observation, inside it, or in the info."""
        is_wrapped = isinstance(observation, Mapping) and set(observation) == {"observation", MASK}
        seen = observation["observation"] if is_wrapped else observation  # whether or not its space says so
        view = {"observation": spaces.flatten(self.seen, seen) if self.is_flattened else seen}
        if not self.is_discrete:
            return view | dict(zip(("action_low", "action_high"), self._bounds(), strict=True))
        holder = observation if isinstance(observation, Mapping) and MASK in observation else info
        return view | {MASK: np.ones(self.actions.n) if holder.get(MASK) is None else holder[MASK]}

    def objection(self, view: Mapping[str, Any], move: Any) -> str | None:
        """The reason that a move is illegal, if it is. Only a discrete move can be."""
        if self.is_discrete:
            is_legal = move == int(move) and 0 <= move < self.actions.n and view[MASK][int(move)]
            return None if is_legal else f"{move:g} is not among {np.flatnonzero(view[MASK]).tolist()!s:.200}"
        return None

    def action(self, move: Any) -> Any:
        """A move as the environment's action, clipped to its bounds."""
        if self.is_discrete:
            return int(move + self.actions.start)
        clipped = np.clip(move, *self._bounds())
        return np.asarray(np.rint(clipped) if self.actions.dtype.kind in "iu" else clipped, self.actions.dtype)

    def _bounds(self) -> tuple[Any, Any]:
        if isinstance(self.actions, spaces.Box):
            return self.actions.low, self.actions.high
        return self.actions.start, self.actions.start + self.actions.nvec - 1
