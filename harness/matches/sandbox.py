"""What any process that runs untrusted code does first, and how it tells of that code's errors."""

import importlib
import os
import re
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

import numpy as np
from numba.core.errors import NumbaError

from harness.matches import audit_hook, os_restrictions
from harness.matches.channel import BRAINS_FOLDER, CHECKOUT_FOLDER, SeatPlan
from harness.matches.compiler import dispatcher
from sim.cache import cache_folder

MAX_FRAMES_SHOWN = 6
DRIVER_EXCERPT = re.compile(r'File "driver\.py".*?\^', re.DOTALL)
COMPILER_NOISE = re.compile(r"\s*($|During:|Failed in nopython|raised from|<source elided>|\* \(|- Of which|No match)")


class _Unreadable(MetaPathFinder):
    """An import finder that reports a package outside the sandbox as not installed.

    Libraries with optional imports expect that.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        spec = PathFinder.find_spec(name) if path is None else None
        try:
            if spec and spec.origin:
                Path(spec.origin).open("rb").close()
        except PermissionError:
            raise ModuleNotFoundError(f"No module named {name!r} is granted", name=name) from None


def enter(plan: SeatPlan, scratch: Path, keep: tuple[int, ...], report_trespass: Callable[[str], None]) -> None:
    """Prepare this process for untrusted code and confine it, keeping only the descriptors in `keep`."""
    # The simulator's files are out of reach afterwards, so what is not loaded here cannot be imported.
    for module in plan.modules:
        importlib.import_module(module)
    caches = cache_folder() / BRAINS_FOLDER
    dispatcher.install(plan)
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(plan.folder))
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    np.random.seed()  # forked seats would draw alike, and a brain that uses this would pass for repeatable
    nothing = os.open(os.devnull, os.O_RDWR)
    # Pointed at nothing rather than closed: inherited objects may still close these numbers.
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - set(keep):
        os.dup2(nothing, descriptor)
    if plan.sandbox:
        os_restrictions.confine(plan.folder, (plan.compiled, scratch), plan.packages)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Unreadable())
    audit_hook.install(report_trespass, (plan.folder, plan.compiled), caches)


def describe(error: BaseException, folder: Path, scratch: Path) -> str:
    """The sandboxed code's own frames and the message, without the compiler's boilerplate."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_own(frame.filename, folder)]
    text = "".join(traceback.format_list(frames[-MAX_FRAMES_SHOWN:]) + traceback.format_exception_only(error))
    for prefix in (os.path.relpath(folder, scratch), folder):  # numba gives paths from the working folder
        text = re.sub(rf"{re.escape(str(prefix))}/({CHECKOUT_FOLDER}/\d+/)?", "", text)
    if isinstance(error, NumbaError):
        lines = (line for line in DRIVER_EXCERPT.sub("", text).splitlines() if not COMPILER_NOISE.match(line))
        text = "\n".join(line[:200].replace("numba.core.errors.", "") for line in dict.fromkeys(lines))
    return text.strip()


def _is_own(file: str, folder: Path) -> bool:
    return Path(file).is_relative_to(folder) and Path(file) != folder / "driver.py"
