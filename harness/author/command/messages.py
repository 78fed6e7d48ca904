"""What the harness and a command's supervisor tell each other."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Start:
    """The harness's first message."""

    words: tuple[str, ...]
    environment: dict[str, str]
    folder: Path
    task: str  # for standard input
    log: Path


@dataclass(frozen=True)
class EndWithin:
    """The harness's word that the command has only so long to exit by itself."""

    seconds: float


@dataclass(frozen=True)
class Exit:
    """The supervisor's only message, sent once the command and all of its children have ended."""

    status: int  # or minus the signal that ended it
    last_output: str  # from standard error, or from standard output if that was empty
