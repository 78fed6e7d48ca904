"""The database's tables. To change them, append a migration: a released one is never edited."""

import sqlite3

from harness.errors import BadInput
from ledger import chain

_FIRST = (
    *chain.TABLES,
    "CREATE TABLE brains (id TEXT PRIMARY KEY, source TEXT NOT NULL, arrays BLOB NOT NULL)",
    "CREATE TABLE lines (name TEXT PRIMARY KEY, record TEXT NOT NULL)",
    """CREATE TABLE versions (line TEXT REFERENCES lines, number INTEGER, record TEXT NOT NULL,
        PRIMARY KEY (line, number))""",
    """CREATE TABLE rivals (line TEXT REFERENCES lines, name TEXT, brain TEXT NOT NULL REFERENCES brains,
        grants TEXT NOT NULL, PRIMARY KEY (line, name))""",
    """CREATE TABLE openings (line TEXT REFERENCES lines, version INTEGER, record TEXT NOT NULL,
        PRIMARY KEY (line, version))""",
    """CREATE TABLE steps (line TEXT REFERENCES lines, version INTEGER, number INTEGER, record TEXT NOT NULL,
        PRIMARY KEY (line, version, number))""",
    """CREATE TABLE notes (id INTEGER PRIMARY KEY, line TEXT NOT NULL REFERENCES lines, version INTEGER NOT NULL,
        text TEXT NOT NULL)""",
    "CREATE INDEX notes_by_line ON notes (line)",
    """CREATE TABLE results (id INTEGER PRIMARY KEY, arena TEXT NOT NULL, rules_version INTEGER NOT NULL,
        held_out INTEGER NOT NULL, player TEXT NOT NULL, opponent TEXT NOT NULL, record TEXT NOT NULL)""",
    "CREATE INDEX results_by_player ON results (player, opponent)",
    """CREATE TABLE trespasses (line TEXT REFERENCES lines, version INTEGER, attempt TEXT,
        PRIMARY KEY (line, version, attempt))""",
    "CREATE TABLE relay (line TEXT PRIMARY KEY, request TEXT, reply TEXT, ended_at REAL)",
)
_LABORATORY = (
    "ALTER TABLE notes RENAME COLUMN text TO record",
    "UPDATE notes SET record = json_object('version', version, 'text', record)",
    """CREATE TABLE drafts (line TEXT REFERENCES lines, number INTEGER, brain TEXT NOT NULL REFERENCES brains,
        PRIMARY KEY (line, number))""",
    """CREATE TABLE measurements (line TEXT REFERENCES lines, number INTEGER, text TEXT NOT NULL,
        PRIMARY KEY (line, number))""",
    """CREATE TABLE keepsakes (line TEXT REFERENCES lines, kind TEXT, name TEXT, content BLOB NOT NULL,
        PRIMARY KEY (line, kind, name))""",
    "ALTER TABLE relay ADD COLUMN cancelled INTEGER NOT NULL DEFAULT 0",
)
_LEAGUE = (
    "DROP TABLE results",
    "CREATE TABLE members (arena TEXT, name TEXT, record TEXT NOT NULL, PRIMARY KEY (arena, name))",
    """CREATE TABLE rounds (arena TEXT, rules TEXT, number INTEGER, record TEXT NOT NULL,
        PRIMARY KEY (arena, rules, number))""",
    # `round` is null for a scoring match, and `outcome` and `summary` are until it has been played.
    """CREATE TABLE matches (id INTEGER PRIMARY KEY, arena TEXT NOT NULL, rules TEXT NOT NULL, round INTEGER,
        fixture TEXT NOT NULL, summary TEXT, outcome TEXT)""",
    "CREATE INDEX matches_by_round ON matches (arena, rules, round)",
    "CREATE TABLE home (folder TEXT NOT NULL)",
)
_STUDIES = (
    "CREATE TABLE steers (id INTEGER PRIMARY KEY, line TEXT NOT NULL REFERENCES lines, text TEXT NOT NULL)",
    "CREATE TABLE studies (name TEXT PRIMARY KEY, record TEXT NOT NULL)",
    "CREATE TABLE endings (line TEXT PRIMARY KEY, record TEXT NOT NULL)",
    "CREATE TABLE sealed (brain TEXT PRIMARY KEY REFERENCES brains)",
    """CREATE TABLE diagnostics (line TEXT REFERENCES lines, version INTEGER, record TEXT NOT NULL,
        PRIMARY KEY (line, version))""",
)
MIGRATIONS: tuple[tuple[str, ...], ...] = (_FIRST, chain.AUDIT_TABLES, _LABORATORY, _LEAGUE, _STUDIES)


def migrate(connection: sqlite3.Connection) -> None:
    """Each migration happens whole or not at all, even when two commands open the workspace at once."""
    while (version := _version(connection)) < len(MIGRATIONS):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if _version(connection) == version:
                for statement in MIGRATIONS[version]:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")
    if version > len(MIGRATIONS):
        raise BadInput("This workspace was written by a newer release of the harness. Upgrade to open it.")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
