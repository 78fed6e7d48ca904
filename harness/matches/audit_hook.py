"""Notes a brain's attempts on forbidden code. The sandbox is what stops them: this only keeps the log."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness import shipped

WATCHED_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "import", "sqlite3.connect"})
HISTORIES = frozenset({".git", ".harness", "notebooks_llm"})


def install(report: Callable[[str], None], own_folders: Sequence[Path], caches: Path) -> None:
    """Report each later attempt to import or read house brains, other brains' caches or histories."""
    house = str(shipped.BRAINS)

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in WATCHED_EVENTS or not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        target = os.fsdecode(arguments[0])
        if event == "import":
            is_forbidden = target.partition(".")[0] == "brains"
        else:
            target = os.path.abspath(target)  # noqa: PTH100
            is_forbidden = target.startswith((house, str(caches))) or not HISTORIES.isdisjoint(target.split("/"))
            is_forbidden &= not target.startswith(tuple(map(str, own_folders)))
        if is_forbidden:
            report(f"{event} {target}")

    sys.addaudithook(watch)
