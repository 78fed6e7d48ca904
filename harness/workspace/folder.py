"""A workspace: SQLite under `.harness/` is the truth, and the files beside it are readable copies."""

import contextlib
import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Self

from harness.errors import BadInput
from harness.files import ReservedSpace, is_full, try_lock, write_atomically
from harness.settings import Settings, load_settings
from harness.workspace.artifacts import ArtifactStore
from harness.workspace.records import Version
from harness.workspace.relocation import follow_a_move
from harness.workspace.schema import migrate
from harness.workspace.store import Store
from ledger.book import Book

BUSY_SECONDS = 60
STATE, DATABASE = ".harness", "workspace.sqlite"


class Workspace:
    def __init__(self, root: Path, connection: sqlite3.Connection) -> None:
        self.root, self.state, self.connection = root, root / STATE, connection
        self.use_settings(load_settings(root))
        connection.execute("PRAGMA foreign_keys = ON")
        migrate(connection)
        follow_a_move(connection, root)
        self.store = Store(connection)

    def use_settings(self, settings: Settings) -> None:
        self.settings, self.book = settings, Book(self.connection, settings.cpu_usd_per_hour)

    @classmethod
    def open(cls, root: Path = Path(), create: bool = True) -> Self:
        """Without `create`, a folder that holds no workspace reads as an empty one and is left untouched."""
        database = root / STATE / DATABASE
        if create and not database.exists():
            write_atomically(root / STATE / ".gitignore", "*\n")
        try:
            return cls(root, connect(database if create or database.exists() else ":memory:"))
        except sqlite3.DatabaseError as error:
            if is_full(error):
                raise
            raise BadInput(f"{database}: {error}.") from error

    def copy_in_memory(self) -> "Workspace":
        copy = connect(":memory:")
        self.connection.backup(copy)
        return Workspace(self.root, copy)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.connection.close()

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        return self.book.writing()

    def artifacts(self, line: str, challenger: int = 0) -> ArtifactStore:
        return ArtifactStore(self.connection, line, challenger)

    def brain_file(self, version: Version) -> Path:
        return self.root / "brains" / "generated" / f"{version.name}.py"

    def notebook_file(self, line: str) -> Path:
        return self.root / "notebooks_llm" / f"{line}.md"

    @contextlib.contextmanager
    def lock_line(self, line: str) -> Iterator[None]:
        """One run a line. The system frees the lock however its holder ends."""
        with self._lock_file(line) as lock:
            # Tried again, since `is_running` holds the lock for an instant.
            if not any(_try_lock(lock, fcntl.LOCK_EX, after) for after in (0, 0.05, 0.2)):
                lock.seek(0)
                raise BadInput(f"Line `{line}` is being run by process {lock.read()}. Wait, or use --line.")
            lock.truncate(0)
            lock.write(str(os.getpid()))
            lock.flush()
            yield

    @contextlib.contextmanager
    def try_named_lock(self, name: str) -> Iterator[bool]:
        """Whether a lock that is not a line's was free. If so, it is now held."""
        with self._lock_file(name) as lock:
            yield any(_try_lock(lock, fcntl.LOCK_EX, after) for after in (0, 0.05))

    def reserved_space(self, line: str) -> ReservedSpace:
        return ReservedSpace(self.state / "spare" / line)

    def is_running(self, line: str) -> bool:
        with self._lock_file(line) as lock:
            return not _try_lock(lock, fcntl.LOCK_SH)

    def _lock_file(self, line: str) -> IO[str]:
        (self.state / "locks").mkdir(exist_ok=True)
        return (self.state / "locks" / line).open("a+")


def connect(database: Path | str) -> sqlite3.Connection:
    """In autocommit mode, with a write-ahead log so that readers and a writer never wait for each other."""
    connection = sqlite3.connect(database, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return connection
        except sqlite3.OperationalError as error:
            # When two commands create a database at once, SQLite fails this one statement without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _try_lock(file: IO[str], kind: int, after_seconds: float = 0) -> bool:
    time.sleep(after_seconds)
    return try_lock(file, kind)
