"""Holds Ctrl-C back while something that must not be lost is under way."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator


def uninterrupted() -> contextlib.AbstractContextManager[None]:
    """Hold Ctrl-C back until the block is over."""
    return _deferring(lambda presses: None)


def finishing_first(tell: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
    """Let the block finish after one Ctrl-C, but not after two.

    This holds only at a terminal, since elsewhere nobody could press twice.
    """

    def on_press(presses: int) -> None:
        if presses > 1:
            raise KeyboardInterrupt
        tell()

    return _deferring(on_press) if os.isatty(0) else contextlib.nullcontext()


@contextlib.contextmanager
def _deferring(on_press: Callable[[int], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # which alone is ever interrupted
        yield
        return
    presses = 0

    def handle(number: int, frame: object) -> None:
        nonlocal presses
        presses += 1
        on_press(presses)

    usual = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if presses:
            signal.raise_signal(signal.SIGINT)
