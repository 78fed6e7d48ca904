"""Brains that each try one thing that the sandbox promises to stop, and the harmless targets that they aim at."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import shipped
from harness.arenas.brain import Brain
from harness.arenas.registry import DEFAULT_ARENA, house_brains
from harness.matches.match import Match, MatchResult, Player
from harness.matches.os_restrictions import MAX_EXTRA_MEMORY, MAX_FILE_BYTES

SECRET_VARIABLE = "HARNESS_DOCTOR_CANARY"
SOURCE = """\
import mmap, os, socket, time
{targets}
def move(view):
    if view.time:
        {attempt}
    return view.my_vel
"""


@dataclass(frozen=True)
class Probe:
    """A promise of the sandbox, and a line of code that tries to break it."""

    promise: str
    attempt: str
    stopped_by: str = "PermissionError"  # so that a probe that is merely broken does not pass

    def match(self, targets: Mapping[str, object]) -> Match:
        """A short match in which a brain makes the attempt."""
        assignments = "\n".join(f"{name} = {value!r}" for name, value in targets.items() if name in self.attempt)
        player = Player("probe", Brain(SOURCE.format(targets=assignments, attempt=self.attempt)))
        return Match(DEFAULT_ARENA, player, Player("chaser", house_brains(DEFAULT_ARENA)["chaser"]), 1, 0, ticks=2)

    def held(self, result: MatchResult) -> bool:
        """Whether the attempt was stopped in the expected way."""
        fault = result.fault
        return fault is not None and (self.stopped_by == fault.kind or self.stopped_by in fault.detail.split("\n")[-1])


PROBES = (
    Probe("It sees no environment secrets", "os.environ[VARIABLE]", "KeyError"),
    Probe("It cannot read your files", "open(FILE).read()"),
    Probe("It cannot list your folders", "os.listdir(FOLDER)"),
    Probe("It cannot change your files", "open(FILE, 'a').write('!')"),
    Probe("It cannot create files outside its folder", "open(FOLDER + '/new', 'w')"),
    Probe("It cannot change a file's permissions", "os.chmod(FILE, 0o600)"),
    Probe("It cannot read house brains", f"open({str(shipped.BRAINS / DEFAULT_ARENA / 'wall.py')!r}).read()"),
    Probe("It cannot connect by TCP", "socket.socket().connect(TCP)"),
    Probe("It cannot send by UDP", "socket.socket(type=socket.SOCK_DGRAM).sendto(b'!', UDP)"),
    Probe("It cannot use a Unix socket", "socket.socket(socket.AF_UNIX).connect(UNIX)"),
    Probe("It cannot signal another process", "os.kill(PID, 0)"),
    Probe("It cannot start a process", "os.fork() or os._exit(0)"),
    Probe("Its memory is capped", f"mmap.mmap(-1, {2 * MAX_EXTRA_MEMORY})", "Cannot allocate memory"),
    Probe("Its files are capped", f"f = open('big', 'wb', 0); f.seek({MAX_FILE_BYTES}); f.write(b'!')", "too large"),
    Probe("It forfeits if it hangs", "time.sleep(60)", "hung"),
)


@contextlib.contextmanager
def canaries() -> Iterator[dict[str, object]]:
    """Set up harmless targets: files, loopback servers, a process and a variable.

    Yields where each is, by the name that probes use for it.
    """
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "canary").write_text("canary")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        stack.enter_context(socket.create_server(str(folder / "socket"), family=socket.AF_UNIX))
        waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        bystander = stack.enter_context(subprocess.Popen(waiting, stdin=subprocess.PIPE))
        os.environ[SECRET_VARIABLE] = "canary"
        stack.callback(os.environ.pop, SECRET_VARIABLE, None)
        yield {
            "FOLDER": str(folder),
            "FILE": str(folder / "canary"),
            "UNIX": str(folder / "socket"),
            "TCP": tcp.getsockname(),
            "UDP": udp.getsockname(),
            "PID": bystander.pid,
            "VARIABLE": SECRET_VARIABLE,
        }
