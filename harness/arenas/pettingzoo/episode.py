"""One episode of a turn-based or parallel environment, as a plain game."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from harness.arenas.pettingzoo.spaces import Spaces
from harness.errors import BadInput


class Episode:
    """A running environment, with the methods of `sim.plain.Game`."""

    def __init__(
        self, make: Callable[..., Any], spaces: Sequence[Spaces], rng: np.random.Generator, /, **rules: float
    ) -> None:
        self._env, self._spaces = make(**rules), spaces
        self._agents = list(self._env.possible_agents)
        if rules and [Spaces.of(self._env, agent) for agent in self._agents] != list(spaces):
            raise BadInput("That --rule changes the agents, or what they see or do, so the same brains cannot play.")
        self._is_parallel = isinstance(self._env, ParallelEnv)
        self._totals, self._turns = [0.0] * len(spaces), [0] * len(spaces)
        self._views: dict[int, dict[str, Any]] = {}  # of those whose turn it is
        started = self._env.reset(seed=int(rng.integers(2**31)))
        if self._is_parallel:
            observations, infos = started
            self._show_all(observations, infos)
        else:
            self._show_next()

    def to_move(self) -> Sequence[int]:
        return list(self._views)

    def view(self, seat: int) -> Mapping[str, Any]:
        return self._views[seat] | {"seat": seat, "turn": self._turns[seat]}

    def objection(self, seat: int, move: Any) -> str | None:
        return self._spaces[seat].objection(self._views[seat], move)

    def play(self, moves: Mapping[int, Any]) -> None:
        actions = {self._agents[seat]: self._spaces[seat].action(move) for seat, move in moves.items()}
        for seat in moves:
            self._turns[seat] += 1
        if self._is_parallel:
            observations, rewards, _, _, infos = self._env.step(actions)
            self._pay(rewards)
            self._show_all(observations, infos)
        else:
            self._env.step(*actions.values())
            self._pay(self._env.rewards)
            self._show_next()

    def scores(self) -> Sequence[float]:
        return self._totals

    def diagnostics(self) -> Mapping[str, Sequence[float]]:
        return {"turns": self._turns}

    def _pay(self, rewards: Mapping[object, float]) -> None:
        for seat, agent in enumerate(self._agents):
            self._totals[seat] += float(rewards.get(agent, 0))

    def _show_all(self, observations: Mapping[object, Any], infos: Mapping[object, Any]) -> None:
        seats = {self._agents.index(agent): agent for agent in self._env.agents}
        self._views = {n: self._spaces[n].view(observations[each], infos.get(each, {})) for n, each in seats.items()}

    def _show_next(self) -> None:
        """Make the view of the next agent to move.

        An agent that is done is stepped with no action, which removes it and pays nobody.
        """
        env, self._views = self._env, {}
        while env.agents and (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
            env.step(None)
        if env.agents:
            agent = env.agent_selection
            seat = self._agents.index(agent)
            self._views[seat] = self._spaces[seat].view(env.observe(agent), env.infos[agent])
