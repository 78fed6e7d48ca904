"""Errors that the command line prints as a cause and a way out, with no traceback."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class HarnessError(Exception):
    """An error that stops the work, and that the user can act on."""

    exit_code = 1


class BadInput(HarnessError):
    """An error in a file, name or option that the user gave."""

    exit_code = 2


@contextlib.contextmanager
def error_context(culprit: object) -> Iterator[None]:
    """Put a file or a key in front of any complaint about bad input."""
    try:
        yield
    except BadInput as error:
        raise type(error)(f"{culprit}: {error}") from error


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"Choose from: {', '.join(choices)}."
