"""Every migration keeps the rows that it is given. No release wrote the first schema, so released rows fill it."""

import contextlib
import sqlite3

from harness.workspace.schema import MIGRATIONS
from ledger.chain import NO_HASH, row_hash
from tests.released.data import DATABASE, REPORTS, query, row_counts
from tests.released.reports import reported

COPIED_TABLES = ("brains", "lines", "versions", "rivals", "openings", "steps", "trespasses", "ledger_responses")


def rewrite_in_first_schema(folder):
    released = (folder / DATABASE).rename(folder / "released.sqlite")
    with contextlib.closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
        connection.executescript(";".join([*MIGRATIONS[0], "PRAGMA user_version = 1"]))
        connection.execute("ATTACH ? AS released", (str(released),))
        for table in COPIED_TABLES:
            connection.execute(f"INSERT INTO {table} SELECT * FROM released.{table}")
        connection.execute("INSERT INTO relay SELECT line, request, reply, ended_at FROM released.relay")
        connection.execute(
            "INSERT INTO notes SELECT id, line, version, json_extract(record, '$.text') FROM released.notes"
        )
        copy_ledger(connection)


def copy_ledger(connection):
    """The chain is hashed again, since the first schema has fewer columns."""
    columns = [name for (name,) in connection.execute("SELECT name FROM pragma_table_info('ledger_entries', 'main')")]
    previous = NO_HASH
    for values in connection.execute(f"SELECT {', '.join(columns)} FROM released.ledger_entries ORDER BY id"):
        row = dict(zip(columns, values, strict=True))
        previous = row["hash"] = row_hash(previous, row)
        connection.execute(f"INSERT INTO ledger_entries VALUES ({', '.join('?' * len(row))})", [*row.values()])


def test_a_workspace_in_the_first_schema_keeps_its_rows_its_bill_and_its_notes(folder):
    rewrite_in_first_schema(folder)
    before = row_counts(folder / DATABASE)
    del before["results"]  # the league's migration drops it

    audit = reported(folder, "ledger audit")
    assert audit["passed"] and audit["entries"] == REPORTS["ledger audit"]["entries"]
    assert query(folder / DATABASE, "PRAGMA user_version") == [(len(MIGRATIONS),)]
    after = row_counts(folder / DATABASE)
    assert all(before.values()) and {table: after.get(table) for table in before} == before
    assert reported(folder, "ledger show")["total_usd"] == REPORTS["ledger show --by version"]["total_usd"]
    notes = [each["hypothesis"] for each in reported(folder, "notebook api")]
    assert notes == [each["hypothesis"] for each in REPORTS["notebook api"]]
