"""A workspace: SQLite under `.harness/` is the truth, and the files beside it are readable copies."""

import contextlib
import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Self

from harness import shipped
from harness.arenas.plugins import arena_file, is_arena_file
from harness.arenas.registry import arena_reference, rules_id
from harness.errors import BadInput, HarnessError
from harness.files import ReservedSpace, is_full, try_lock, write_atomically
from harness.settings import SETTINGS_FILE, SETTINGS_TEMPLATE, Settings, load_settings
from harness.workspace import relocation
from harness.workspace.artifacts import ArtifactStore
from harness.workspace.records import Version
from harness.workspace.schema import migrate
from harness.workspace.store import Store
from ledger.book import Book

BUSY_SECONDS = 60
STATE, DATABASE = ".harness", "workspace.sqlite"


class Workspace:
    """An open workspace: its store, its ledger, its settings and its locks."""

    def __init__(
        self, root: Path, connection: sqlite3.Connection, is_read_only: bool = False, settings: Settings | None = None
    ) -> None:
        self.root, self.state, self.connection = root, root / STATE, connection
        self._is_read_only = is_read_only
        self.use_settings(settings or load_settings(root))
        connection.execute("PRAGMA foreign_keys = ON")
        with self._updating():
            migrate(connection)
            relocation.follow_workspace(connection, root)
        self.store = Store(connection)

    def use_settings(self, settings: Settings) -> None:
        self.settings, self.book = settings, Book(self.connection, settings.cpu_usd_per_hour)

    @classmethod
    def open(cls, root: Path = Path(), create: bool = True) -> Self:
        """Open the workspace in a folder, to write in it.

        Without `create`, a folder that holds none reads as an empty one and is left untouched, and a read-only
        workspace is read from a copy in memory.
        """
        database = root / STATE / DATABASE
        is_read_only = database.exists() and not all(os.access(each, os.W_OK) for each in (database, database.parent))
        if create and is_read_only:
            raise _read_only_error(root)
        if create and not database.exists():
            write_atomically(root / STATE / ".gitignore", "*\n")
        try:
            if is_read_only:
                with contextlib.closing(_connect_read_only(database)) as original:
                    return cls(root, _copy_in_memory(original), is_read_only=True)
            return cls(root, connect(database if create or database.exists() else ":memory:"))
        except sqlite3.DatabaseError as error:
            if is_full(error):
                raise
            raise BadInput(f"{database}: {error}.") from error

    def for_another_thread(self) -> "Workspace":
        """This workspace with a connection of its own, and the same settings."""
        return Workspace(self.root, connect(self.state / DATABASE), settings=self.settings)

    def copy_in_memory(self) -> "Workspace":
        return Workspace(self.root, _copy_in_memory(self.connection))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.connection.close()
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_READONLY:
            raise _read_only_error(self.root) from error

    def find_arena(self, name: str, folder: Path = Path()) -> str:
        """The reference of an arena that the user has named, as from `folder`.

        If it is an arena file that has moved, its lines, its league and its stored briefs follow it.
        """
        reference = arena_reference(name, folder)
        if is_arena_file(reference):
            file = arena_file(reference)
            if old := relocation.former_place(self.connection, file, rules_id(reference)):
                with self._updating(), self.transaction():
                    relocation.move_arena(self.connection, self.root.resolve(), old, file)
        return reference

    @contextlib.contextmanager
    def _updating(self) -> Iterator[None]:
        """Allow the writes that bring records up to date. A read-only workspace's copy refuses all others."""
        self.connection.execute("PRAGMA query_only = OFF")
        try:
            yield
        finally:
            self.connection.execute(f"PRAGMA query_only = {self._is_read_only}")

    def transaction(self) -> contextlib.AbstractContextManager[None]:
        """A write transaction, or the one that is already open."""
        return self.book.writing()

    def artifacts(self, line: str, challenger: int = 0) -> ArtifactStore:
        return ArtifactStore(self.connection, line, challenger)

    def brain_file(self, version: Version) -> Path:
        return self.root / "brains" / "generated" / f"{version.name}.py"

    def notebook_file(self, line: str) -> Path:
        return self.root / "notebooks_llm" / f"{line}.md"

    @contextlib.contextmanager
    def lock_line(self, line: str) -> Iterator[None]:
        """Hold a line's lock, or raise BadInput if another run has it. The system frees it however its holder ends."""
        with self._lock_file(line) as lock:
            # Tried again, since `is_running` holds the lock for an instant.
            if not any(_try_lock_after(after, lock) for after in (0, 0.05, 0.2)):
                lock.seek(0)
                raise BadInput(f"Line `{line}` is being run by process {lock.read()}. Wait, or use --line.")
            lock.truncate(0)
            lock.write(str(os.getpid()))
            lock.flush()
            yield

    @contextlib.contextmanager
    def try_named_lock(self, name: str) -> Iterator[bool]:
        """Hold a lock that is not a line's, and yield whether it was free to take."""
        with self._lock_file(name) as lock:
            yield any(_try_lock_after(after, lock) for after in (0, 0.05))

    def reserved_space(self, line: str) -> ReservedSpace:
        return ReservedSpace(self.state / "spare" / line)

    def is_running(self, line: str) -> bool:
        """Whether any process holds the lock of this name."""
        path = self.state / "locks" / line
        if not path.exists():
            return False
        with path.open() as lock:
            return not try_lock(lock, fcntl.LOCK_SH)

    def _lock_file(self, name: str) -> IO[str]:
        if self._is_read_only:
            raise _read_only_error(self.root)
        (self.state / "locks").mkdir(exist_ok=True)
        return (self.state / "locks" / name).open("a+")


def init_workspace(root: Path) -> dict[Path, bool]:
    """Copy the shipped briefs and settings into a folder, and return whether each file was written.

    One that exists is never overwritten.
    """
    briefs = (shipped.BRIEFS / f"{name}.md" for name in shipped.BRIEF_NAMES)
    contents = {root / "briefs" / brief.name: brief.read_bytes() for brief in briefs}
    contents[root / SETTINGS_FILE] = SETTINGS_TEMPLATE.encode()
    written = {path: not path.exists() for path in contents}
    for path in filter(written.get, contents):
        write_atomically(path, contents[path])
    return written


def connect(database: Path | str) -> sqlite3.Connection:
    """Open a database in autocommit mode, with a write-ahead log so that readers never wait for a writer."""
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


def _connect_read_only(database: Path) -> sqlite3.Connection:
    # SQLite would have to create a write-ahead log that is not there, unless it is told that the file stands alone.
    mode = "mode=ro" if Path(f"{database}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{database.resolve().as_uri()}?{mode}", BUSY_SECONDS, uri=True)


def _copy_in_memory(original: sqlite3.Connection) -> sqlite3.Connection:
    copy = connect(":memory:")
    original.backup(copy)
    return copy


def _read_only_error(root: Path) -> HarnessError:
    return HarnessError(
        f"The workspace {root.resolve()} is read-only, and this command has to write in it. "
        f"Make its {STATE} folder and the files in it writable, or work in a copy."
    )


def _try_lock_after(seconds: float, file: IO[str]) -> bool:
    time.sleep(seconds)
    return try_lock(file)
