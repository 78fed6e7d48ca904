"""Arena files are known by their paths, so those inside a workspace are renamed when it moves."""

import sqlite3
from pathlib import Path


def follow_a_move(connection: sqlite3.Connection, root: Path) -> None:
    here = f"{root.resolve()}/"
    if connection.execute("SELECT 1 FROM home WHERE folder = ?", (here,)).fetchone():
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for (old,) in connection.execute("DELETE FROM home RETURNING folder").fetchall():
            names = {"old": old, "new": here}
            for table in ("members", "rounds", "matches"):
                connection.execute(f"UPDATE {table} SET arena = {_moved('arena')}", names)
            arena = _moved("json_extract(record, '$.arena')")
            connection.execute(f"UPDATE lines SET record = json_set(record, '$.arena', {arena})", names)
        connection.execute("INSERT INTO home VALUES (?)", (here,))


def _moved(path: str) -> str:
    return f"IIF(instr({path}, :old) = 1, :new || substr({path}, length(:old) + 1), {path})"
