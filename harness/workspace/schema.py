"""The database's tables. To change them, append a migration: a released one is never edited."""

import json
import sqlite3
from collections.abc import Callable

from harness.errors import BadInput
from harness.workspace import upgrades
from ledger import chain
from sim.cache import digest_of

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


def _store_breaches(connection: sqlite3.Connection) -> None:
    """Add to each verdict and step the guardrails that it found broken."""
    verdicts = "SELECT rowid, json_extract(record, '$.verdict.reason') AS reason FROM versions WHERE reason NOT NULL"
    for row, reason in connection.execute(verdicts).fetchall():
        change = "UPDATE versions SET record = json_set(record, '$.verdict.breaches', json(?)) WHERE rowid = ?"
        connection.execute(change, (json.dumps(upgrades.verdict_breaches(reason)), row))
    for (row,) in connection.execute("SELECT rowid FROM steps WHERE json_valid(record)").fetchall():
        (record,) = connection.execute("SELECT record FROM steps WHERE rowid = ?", (row,)).fetchone()
        if breaches := upgrades.step_breaches(json.loads(record)):
            change = "UPDATE steps SET record = json_set(record, '$.breaches', json(?)) WHERE rowid = ?"
            connection.execute(change, (json.dumps(breaches), row))


def _share_arrays(connection: sqlite3.Connection) -> None:
    """Move each brain's arrays to the table that holds one copy of each."""
    for (brain,) in connection.execute("SELECT id FROM brains WHERE length(arrays)").fetchall():
        (content,) = connection.execute("SELECT arrays FROM brains WHERE id = ?", (brain,)).fetchone()
        arrays_id = digest_of(content)
        connection.execute("UPDATE brains SET arrays = x'' WHERE id = ?", (brain,))  # frees the pages for the copy
        connection.execute("INSERT OR IGNORE INTO arrays VALUES (?, ?)", (arrays_id, content))
        connection.execute("UPDATE brains SET arrays_id = ? WHERE id = ?", (arrays_id, brain))


_ANCESTRY_AND_FILES = (
    "ALTER TABLE lines ADD COLUMN incumbent INTEGER NOT NULL DEFAULT 1",
    """UPDATE lines SET incumbent = (SELECT COALESCE(MAX(number), 1) FROM versions
        WHERE line = lines.name AND json_extract(record, '$.verdict.outcome') = 'accepted')""",
    # Until now `parent` meant the baseline, and `kept_draft` named any other version that the draft started from.
    """UPDATE versions SET record = json_remove(json_set(record,
        '$.cycle', number - 1,
        '$.baseline', json_extract(record, '$.parent'),
        '$.parent', COALESCE(json_extract(record, '$.kept_draft'), json_extract(record, '$.parent')),
        '$.baseline_scores', json(COALESCE(json_extract(record, '$.parents_scores'), '{}'))
        ), '$.kept_draft', '$.parents_scores')""",
    "UPDATE lines SET record = json_remove(record, '$.training.inherited')",  # which the ledger gives
    _store_breaches,
    "CREATE TABLE arrays (id TEXT PRIMARY KEY, content BLOB NOT NULL)",
    "ALTER TABLE brains ADD COLUMN arrays_id TEXT REFERENCES arrays",
    _share_arrays,
    "ALTER TABLE brains DROP COLUMN arrays",
    "ALTER TABLE lines ADD COLUMN notebook_digest TEXT",
    # The rules that an arena file had when a line or a member was added, by which it is known if it moves.
    "CREATE TABLE arena_files (arena TEXT, rules TEXT, PRIMARY KEY (arena, rules))",
)
_POOLS = (
    """CREATE TABLE pools (line TEXT REFERENCES lines, version INTEGER, record TEXT NOT NULL,
        PRIMARY KEY (line, version))""",
    """CREATE TABLE series (line TEXT REFERENCES lines, version INTEGER, opponent TEXT, seeds INTEGER, rules TEXT,
        record TEXT NOT NULL, PRIMARY KEY (line, version, opponent, seeds, rules))""",
    "CREATE TABLE forfeits (line TEXT REFERENCES lines, match TEXT, record TEXT NOT NULL, PRIMARY KEY (line, match))",
    # What a challenger's author leaves behind is kept apart, under its version's number.
    "ALTER TABLE drafts ADD COLUMN challenger INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE measurements ADD COLUMN challenger INTEGER NOT NULL DEFAULT 0",
)
_RELAY_ENDINGS = ("ALTER TABLE relay ADD COLUMN ending TEXT",)  # what the last run ran out of

Change = str | Callable[[sqlite3.Connection], None]
MIGRATIONS: tuple[tuple[Change, ...], ...] = (
    _FIRST,
    chain.AUDIT_TABLES,
    _LABORATORY,
    _LEAGUE,
    _STUDIES,
    _ANCESTRY_AND_FILES,
    _POOLS,
    _RELAY_ENDINGS,
)


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a database up to today's schema.

    Each migration happens whole or not at all, even when two commands open the workspace at once.
    """
    while (version := _version(connection)) < len(MIGRATIONS):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if _version(connection) == version:
                for change in MIGRATIONS[version]:
                    if isinstance(change, str):
                        connection.execute(change)
                    else:
                        change(connection)
                connection.execute(f"PRAGMA user_version = {version + 1}")
    if version > len(MIGRATIONS):
        raise BadInput("This workspace was written by a newer release of the harness. Upgrade to open it.")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
