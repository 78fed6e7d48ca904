"""Keeps the finished matches of an author's long call, so that a stop or a kill does not cost them again."""

import contextlib
import dataclasses
import io
import pickle
import shutil
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from harness.arenas.brain import Brain
from harness.arenas.registry import rules_id
from harness.files import write_atomically
from harness.matches import match as match_module
from harness.matches.match import Match, MatchResult
from harness.workspace.folder import Workspace
from harness.workspace.records import Version
from sim.cache import digest_of

MAX_BYTES = 1_000_000_000  # for one call. Later matches are not kept
ARRAY_MAKERS = ("_frombuffer", "_reconstruct", "dtype", "ndarray", "scalar")


class Journal:
    """One call's results, a file each. It is only a cache: a match that cannot be written or read is played again."""

    def __init__(self, workspace: Workspace, version: Version, call: str) -> None:
        self._folder = _folder(workspace, version) / call
        self._asked = Counter[str]()
        self._bytes = sum(each.stat().st_size for each in self._folder.glob("*"))
        self.is_resumed = self._bytes > 0

    def key(self, match: Match) -> str:
        """The name of this match's result. A match that a call asks for twice, as to time it again, has two."""
        digest = digest_of(rules_id(match.arena), repr(_identity(match)))
        self._asked[digest] += 1
        return f"{digest}-{self._asked[digest]}"

    def read(self, key: str, match: Match) -> MatchResult | None:
        try:
            return MatchResult(match=match, **_Reader(io.BytesIO((self._folder / key).read_bytes())).load())
        except (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError, TypeError, ValueError):
            return None

    def write(self, key: str, result: MatchResult) -> None:
        content = pickle.dumps({name: value for name, value in vars(result).items() if name != "match"})
        if self._bytes + len(content) <= MAX_BYTES:
            self._bytes += len(content)
            with contextlib.suppress(OSError):
                write_atomically(self._folder / key, content)


def discard_journals(workspace: Workspace, version: Version, but: Collection[str] = ()) -> None:
    """Delete the journals of a version's calls, but for those that are named."""
    folder = _folder(workspace, version)
    for journal in [each for each in folder.glob("*") if each.name not in but] if but else [folder]:
        shutil.rmtree(journal, ignore_errors=True)


def _folder(workspace: Workspace, version: Version) -> Path:
    return workspace.state / "journals" / version.line / version.label


def _identity(value: object) -> object:
    """A value whose `repr` tells it from any that would play differently."""
    if isinstance(value, Brain):
        return value.id
    if isinstance(value, np.ndarray):
        return value.shape, digest_of(value.tobytes())
    if dataclasses.is_dataclass(value):
        return [_identity(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return value


class _Reader(pickle.Unpickler):
    """Reads only arrays and the parts of a result, since a workspace may have come from somebody else."""

    def find_class(self, module: str, name: str) -> Any:
        is_array = module.partition(".")[0] == "numpy" and name in ARRAY_MAKERS
        is_part = module == match_module.__name__ and name in ("Fault", "Comparison", "Difference")
        if not (is_array or is_part):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a result")
        return super().find_class(module, name)
