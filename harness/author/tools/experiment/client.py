"""What an experiment imports as `lab`. It runs inside the sandbox, and can only ask."""

import functools
import json
from collections.abc import Mapping
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class LabError(Exception):
    """The error for a request that the harness refused."""

    __module__ = "lab"


class Lab:
    """A script's way to ask the harness for games and source, and to save arrays and states."""

    def __init__(self, harness: Connection) -> None:
        self._harness = harness

    def play(
        self,
        opponent: str,
        brain: str = "draft",
        games: int = 2,
        ticks: int | None = None,
        params: Mapping[str, float] | None = None,
        start: str | ArrayLike | None = None,
        record: bool = True,
        seed: int = 0,
    ) -> list[SimpleNamespace]:
        arrays = {} if start is None or isinstance(start, str) else {"start": start}
        facts = {"opponent": opponent, "brain": brain, "games": games, "ticks": ticks, "record": record, "seed": seed}
        played = self.ask("play", arrays, **facts, params=dict(params or {}), start="" if arrays else start or "")
        return [SimpleNamespace(**game) for game in played]

    def games(self, brain: str = "", opponent: str = "", logged: str = "") -> list["StoredGame"]:
        stored = (StoredGame(self, number, facts) for number, facts in self.ask("games").items())
        return [
            each
            for each in stored
            if brain in ("", each.brain, each.brain.split()[0])
            and opponent in ("", each.opponent)
            and logged in ("", *each.logged)
        ]

    def source(self, name: str = "draft") -> str:
        return str(self.ask("source", name=name))

    def save_arrays(self, **arrays: ArrayLike) -> None:
        self.ask("save_arrays", arrays)

    def save_states(self, name: str, states: ArrayLike) -> None:
        self.ask("save_states", {"states": states}, name=name)

    def ask(self, kind: str, arrays: Mapping[str, ArrayLike] | None = None, **facts: object) -> Any:
        """Send a request, and return its answer.

        Requests are JSON and raw numbers, since the harness unpickles nothing that a sandbox wrote.
        """
        values = {name: np.asarray(array) for name, array in (arrays or {}).items()}
        layouts = {name: (array.dtype.name, array.shape) for name, array in values.items()}
        self._harness.send_bytes(json.dumps({"kind": kind, "arrays": layouts, **facts}, default=float).encode())
        self._harness.send_bytes(b"".join(array.tobytes() for array in values.values()))
        refusal, answer = self._harness.recv()
        if refusal:
            raise LabError(refusal)
        return answer


class StoredGame:
    """A game in the line's store. Its arrays are fetched when one is first read, and only the last game's are held."""

    def __init__(self, lab: Lab, number: int, facts: Mapping[str, Any]) -> None:
        vars(self).update(facts, _lab=lab, _number=number)

    def __getattr__(self, name: str) -> Any:
        return getattr(_fetch(self._lab, self._number), name)


@functools.lru_cache(maxsize=1)
def _fetch(lab: Lab, number: int) -> SimpleNamespace:
    """A stored game's arrays, with those such as `log.choice` gathered under `log`."""
    if not (record := lab.ask("stored_game", number=number)):
        raise LabError("That game has made way for newer ones.")
    game = SimpleNamespace(log=SimpleNamespace(), events=SimpleNamespace())
    for name, array in record.items():
        group, _, field = name.rpartition(".")
        setattr(getattr(game, group) if group else game, field, array)
    return game
