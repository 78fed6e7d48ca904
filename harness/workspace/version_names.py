"""Writes and reads the names of versions, such as `open/v002`."""

import re
from typing import NamedTuple, Self

VERSION_NAME = re.compile(r"([^/]+)/v([0-9]+)")


class VersionName(NamedTuple):
    line: str
    number: int

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """The line and number in a version's name, or None for the name of any other brain."""
        found = VERSION_NAME.fullmatch(name)
        return cls(found[1], int(found[2])) if found else None

    @property
    def label(self) -> str:
        """Its name within its line, such as `v002`."""
        return f"v{self.number:03d}"

    def __str__(self) -> str:
        return f"{self.line}/{self.label}"


def is_version(name: str) -> bool:
    """Whether the name is a version's, and not a house brain's or a league member's."""
    return VersionName.parse(name) is not None


def is_label(name: str) -> bool:
    """Whether the name is a version's within its own line, such as `v002`."""
    return is_version(f"line/{name}")


def line_of(name: str) -> str:
    """The line in a version's name, however its number was typed. Any other name is returned whole."""
    return name.partition("/")[0]


def typed_label(name: str) -> str:
    """What follows the line in a version's name, such as `v2` or `v002`. It is empty if only a line is named."""
    return name.partition("/")[2]
