"""An object or a module that lives in a child process, on one thread, so that its CPU can be billed to one line.

The child is started as `python -m harness.matches.child_object DESCRIPTOR`. It runs the project's code, never a brain.
"""

import os
import pkgutil
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from harness.errors import HarnessError
from harness.matches.child_process import ChildProcess

PATIENCE_SECONDS = 600  # for a message that is half sent, which waits while the libraries load
POLL_SECONDS = 0.25


class ChildObject(ChildProcess):
    """The module of this name, or with `arguments` a new object of the class of this name."""

    def __init__(self, name: str, *arguments: object, ending: str) -> None:
        """`ending` is what the user is told if the process dies."""
        super().__init__(__name__, patience_seconds=PATIENCE_SECONDS)
        self._unsent: list[object] = [(name, arguments)]
        self._ending = ending

    def call(self, meanwhile: Callable[[], None], *request: object) -> Any:
        """Call a method, given by its name and arguments.

        `meanwhile` is called a few times a second while it works, and may raise to stop it.
        """
        messages, self._unsent = [*self._unsent, request], []
        try:
            for message in messages:
                self.connection.send(message)
            while not self.connection.poll(POLL_SECONDS):
                meanwhile()
            return self.connection.recv()
        except (EOFError, ConnectionError) as error:
            raise HarnessError(self._ending) from error


def serve(connection: Connection) -> None:
    """Find or build what the first message names, and then answer calls of its methods."""
    name, arguments = connection.recv()
    target = pkgutil.resolve_name(name)(*arguments) if arguments else pkgutil.resolve_name(name)
    while True:
        method, *arguments = connection.recv()
        connection.send(getattr(target, method)(*arguments))


if __name__ == "__main__":
    os.environ |= {"PJRT_NPROC": "1", "JAX_PLATFORMS": "cpu"}  # more threads finish sooner, and cost more
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        sys.exit()
