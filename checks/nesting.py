"""Lets recursive code handle any syntax tree that Python can parse, such as a chain of a thousand `elif`s."""

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

# The parser allows about 3,000 levels, and copying or printing a level takes up to six calls.
DEEP_RECURSION_LIMIT = 20_000

_changing_limit = threading.Lock()


def at_any_depth(work: Callable[[], Result]) -> Result:
    """Call `work`, and call it again under a higher recursion limit if it needs one.

    The limit is shared by all threads, so it is raised only for the rare tree that needs it.
    """
    try:
        return work()
    except RecursionError:
        with _changing_limit:
            usual = sys.getrecursionlimit()
            sys.setrecursionlimit(max(usual, DEEP_RECURSION_LIMIT))
            try:
                return work()
            finally:
                sys.setrecursionlimit(usual)
