"""Follows arena files that have moved, alone or with their workspace, since a workspace knows them by their paths.

Nothing here loads an arena.
"""

import json
import os
import sqlite3
from pathlib import Path
from typing import Any

from harness.arenas.plugins import arena_file, file_reference, is_arena_file

# Each arena in use, with all the rules that it is known to have had.
KNOWN_RULES = """
    SELECT arena, rules FROM arena_files
    UNION SELECT arena, NULL FROM members
    UNION SELECT arena, rules FROM rounds
    UNION SELECT arena, rules FROM matches
    UNION SELECT json_extract(lines.record, '$.arena'), json_extract(versions.record, '$.verdict.rules')
        FROM lines LEFT JOIN versions ON line = name"""


def follow_workspace(connection: sqlite3.Connection, root: Path) -> None:
    """If the workspace is not where it last was, move the arena files that were inside it along with it."""
    here = root.resolve()
    if _last_folders(connection) == [here]:
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for before in _last_folders(connection):
            for file in _arena_files(connection):
                if file.is_relative_to(before):
                    move_arena(connection, here, file, here / file.relative_to(before))
        connection.execute("DELETE FROM home")
        connection.execute("INSERT INTO home VALUES (?)", (os.fsencode(here),))  # its name need not be UTF-8


def former_place(connection: sqlite3.Connection, file: Path, rules: str) -> Path | None:
    """The place that an arena file has moved from, if the file is new here and one with its rules has gone."""
    if connection.execute("SELECT 1 FROM arena_files WHERE arena = ?", (file_reference(file),)).fetchone():
        return None  # without reading every match, as most calls end
    known = _arena_files(connection)
    if file in known:
        return None
    gone = [old for old, old_rules in known.items() if rules in old_rules and not old.is_file()]
    return max(gone, key=lambda old: _shared_ending(old, file), default=None)


def move_arena(connection: sqlite3.Connection, root: Path, old: Path, new: Path) -> None:
    """Point an arena's lines, league and stored briefs at its new file. Call it in a transaction."""
    names = {"old": file_reference(old), "new": file_reference(new)}
    for table in ("arena_files", "members", "rounds", "matches"):
        connection.execute(f"UPDATE {table} SET arena = :new WHERE arena = :old", names)
    moved = "json_set(record, '$.arena', :new)"
    connection.execute(f"UPDATE lines SET record = {moved} WHERE json_extract(record, '$.arena') = :old", names)
    for table in ("versions", "studies"):
        for row, text in connection.execute(f"SELECT rowid, record FROM {table}").fetchall():
            record = json.loads(text)
            briefs = [brief for brief in _briefs_in(record) if _file_named(brief["arena"], root) == old]
            for brief in briefs:
                _move_brief(brief, root, old, new)
            if briefs:
                connection.execute(f"UPDATE {table} SET record = ? WHERE rowid = ?", (json.dumps(record), row))


def _last_folders(connection: sqlite3.Connection) -> list[Path]:
    return [Path(os.fsdecode(folder)) for (folder,) in connection.execute("SELECT folder FROM home")]


def _arena_files(connection: sqlite3.Connection) -> dict[Path, set[str | None]]:
    """The arena files in use, each with the rules that it has had."""
    files: dict[Path, set[str | None]] = {}
    for arena, rules in connection.execute(KNOWN_RULES):
        if is_arena_file(arena):
            files.setdefault(arena_file(arena), set()).add(rules)
    return files


def _shared_ending(one: Path, other: Path) -> int:
    """The number of names at the end of two paths that are the same."""
    pairs = list(zip(reversed(one.parts), reversed(other.parts), strict=False))
    return next((count for count, (name, other_name) in enumerate(pairs) if name != other_name), len(pairs))


def _briefs_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The briefs in a stored version, or in the arms of a stored study."""
    holders = record.get("arms", [record])
    return [holder[key] for holder in holders for key in ("brief", "other_brief") if holder.get(key)]


def _move_brief(brief: dict[str, Any], root: Path, old: Path, new: Path) -> None:
    """Rename a stored brief's arena, and any starting or sealed brain that moved with the arena's folder.

    Rivals keep their names, under which the line has its own copies.
    """

    def followed(name: str) -> str:
        file = _file_named(name, root)
        if not file or not file.is_relative_to(old.parent) or file.exists():
            return name
        moved = new.parent / file.relative_to(old.parent)
        return _written_like(name, moved, root) if moved.exists() else name

    brief["arena"] = _written_like(brief["arena"], new, root)
    brief["start_from"] = followed(brief["start_from"])
    brief["guardrails"]["sealed"] = [followed(name) for name in brief["guardrails"]["sealed"]]


def _file_named(name: str, root: Path) -> Path | None:
    """The Python file that a name in a brief stands for, if it stands for one."""
    return (root / arena_file(name).expanduser()).resolve() if is_arena_file(name) else None


def _written_like(name: str, file: Path, root: Path) -> str:
    """A file's path in the form that `name` has, so that the user's corrected brief does not read as a new one."""
    if name.startswith("~/") and file.is_relative_to(Path.home()):
        return file_reference("~" / file.relative_to(Path.home()))
    if name.startswith(("/", "~")):
        return file_reference(file)
    relative = file_reference(Path(os.path.relpath(file, root)))
    return f"./{relative}" if name.startswith("./") else relative
