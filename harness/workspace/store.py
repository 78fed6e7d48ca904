"""Reads and writes a workspace's lines, versions, brains and conversations."""

import sqlite3

from pydantic import TypeAdapter

from harness.arenas.brain import Brain
from harness.arenas.plugins import is_arena_file
from harness.arenas.registry import game_of, rules_id
from harness.errors import BadInput, suggestion
from harness.matches.match import Grants, Player
from harness.workspace.records import Diagnostics, Entrant, Line, Member, Note, Opening, Step, Verdict, Version
from sim.cache import digest_of

GRANTS = TypeAdapter(Grants)


class Store:
    """The queries on a workspace's database, less those of the ledger, the league and studies."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def add_brain(self, brain: Brain) -> str:
        """Store a brain, and return its id. Brains with the same arrays share one copy of them."""
        if self._sql("SELECT 1 FROM brains WHERE id = ?", (brain.id,)).fetchone():
            return brain.id
        arrays_id = digest_of(brain.arrays) if brain.arrays else None
        if arrays_id:
            self._sql("INSERT OR IGNORE INTO arrays VALUES (?, ?)", (arrays_id, brain.arrays))
        self._sql("INSERT OR IGNORE INTO brains VALUES (?, ?, ?)", (brain.id, brain.source, arrays_id))
        return brain.id

    def brain(self, brain_id: str) -> Brain:
        query = "SELECT source, content FROM brains LEFT JOIN arrays ON arrays.id = arrays_id WHERE brains.id = ?"
        source, arrays = self._sql(query, (brain_id,)).fetchone()
        return Brain(source, arrays or b"")

    def add_line(self, line: Line) -> None:
        self._sql("INSERT INTO lines (name, record) VALUES (?, ?)", (line.name, line.model_dump_json()))
        self._remember_rules(line.arena)

    def _remember_rules(self, arena: str) -> None:
        if is_arena_file(arena):
            self._sql("INSERT OR IGNORE INTO arena_files VALUES (?, ?)", (arena, rules_id(arena)))

    def notebook_digest(self, line: str) -> str | None:
        """The digest of the notebook file that was last written for the line."""
        digest: str | None = self._sql("SELECT notebook_digest FROM lines WHERE name = ?", (line,)).fetchone()[0]
        return digest

    def save_notebook_digest(self, line: str, digest: str) -> None:
        self._sql("UPDATE lines SET notebook_digest = ? WHERE name = ?", (digest, line))

    def lines(self) -> dict[str, Line]:
        rows = self._sql("SELECT name, record FROM lines ORDER BY rowid")
        return {name: Line.model_validate_json(record) for name, record in rows}

    def line(self, name: str) -> Line:
        """The line of this name. Raises BadInput if there is none."""
        lines = self.lines()
        if name not in lines:
            way_out = suggestion(name, lines) if lines else "This workspace has none yet: try `harness run`."
            raise BadInput(f"There is no line `{name}`. {way_out}")
        return lines[name]

    def save(self, version: Version, **changes: object) -> Version:
        """Store a version with these fields changed, and return it."""
        version = version.model_copy(update=changes)
        row = (version.line, version.number, version.model_dump_json())
        if "verdict" in changes:  # a new row, since rows are in the order of their verdicts
            self._sql("INSERT OR REPLACE INTO versions VALUES (?, ?, ?)", row)
        else:
            self._sql("INSERT INTO versions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record", row)
        return version

    def versions(self, line: str) -> list[Version]:
        rows = self._sql("SELECT record FROM versions WHERE line = ? ORDER BY number", (line,))
        return [Version.model_validate_json(record) for (record,) in rows]

    def version(self, line: str, number: int) -> Version:
        row = self._sql("SELECT record FROM versions WHERE line = ? AND number = ?", (line, number)).fetchone()
        return Version.model_validate_json(row[0])

    def latest(self, line: str) -> Version | None:
        """The line's newest version, judged or not."""
        row = self._sql("SELECT record FROM versions WHERE line = ? ORDER BY number DESC", (line,)).fetchone()
        return Version.model_validate_json(row[0]) if row else None

    def incumbent(self, line: str) -> Version:
        """The version that the line's candidates must beat."""
        (number,) = self._sql("SELECT incumbent FROM lines WHERE name = ?", (line,)).fetchone()
        return self.version(line, number)

    def save_verdict(self, version: Version, verdict: Verdict) -> Version:
        """Store a verdict, and make an accepted version its line's incumbent. Call it in a transaction."""
        judged = self.save(version, verdict=verdict)
        if judged.accepted:
            self._sql("UPDATE lines SET incumbent = ? WHERE name = ?", (version.number, version.line))
        return judged

    def count_versions(self, line: str) -> int:
        return int(self._sql("SELECT COUNT(*) FROM versions WHERE line = ?", (line,)).fetchone()[0])

    def player(self, version: Version) -> Player:
        """A version's brain, ready to play."""
        if version.brain is None:
            raise BadInput(f"{version.name} has no brain: its author wrote none.")
        return Player(version.name, self.brain(version.brain), version.brief.guardrails.grants)

    def accepted_versions(self) -> list[Version]:
        """The accepted versions of all lines, the most recently accepted first."""
        query = "SELECT record FROM versions WHERE json_extract(record, '$.verdict.outcome') = 'accepted'"
        return [Version.model_validate_json(record) for (record,) in self._sql(f"{query} ORDER BY rowid DESC")]

    def lines_brains(self) -> set[str]:
        """The brain id of every version and draft."""
        query = "SELECT json_extract(record, '$.brain') FROM versions UNION SELECT brain FROM drafts"
        return {brain for (brain,) in self._sql(query) if brain}

    def entrant(self, player: Player, role: str) -> Entrant:
        """Store a player's brain, and return it as an entrant.

        Its games can then be played again whatever happens to its file.
        """
        return Entrant(name=player.name, role=role, brain=self.add_brain(player.brain), grants=player.grants)

    def entered(self, entrant: Entrant) -> Player:
        """An entrant's stored brain, ready to play."""
        return Player(entrant.name, self.brain(entrant.brain), entrant.grants)

    def save_member(self, arena: str, member: Member) -> None:
        query = "INSERT INTO members VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"
        self._sql(query, (game_of(arena), member.entrant.name, member.model_dump_json()))
        self._remember_rules(arena)

    def members(self, arena: str) -> dict[str, Member]:
        """The brains that the user has added to an arena's league or retired from it, by name."""
        rows = self._sql("SELECT name, record FROM members WHERE arena = ? ORDER BY rowid", (game_of(arena),))
        return {name: Member.model_validate_json(record) for name, record in rows}

    def arenas(self) -> list[str]:
        """The arenas in use here, the one with the newest line last."""
        tables = ("members", "rounds")
        rows = [row for each in tables for row in self._sql(f"SELECT arena FROM {each} GROUP BY 1 ORDER BY MAX(rowid)")]
        return [*(arena for (arena,) in rows), *(line.arena for line in self.lines().values())]

    def pin_rival(self, line: str, rival: Player) -> None:
        """Store a line's rival as it is now, unless the line already has one of that name."""
        row = (line, rival.name, self.add_brain(rival.brain), GRANTS.dump_json(rival.grants).decode())
        self._sql("INSERT OR IGNORE INTO rivals VALUES (?, ?, ?, ?)", row)

    def pinned_rivals(self, line: str) -> dict[str, Player]:
        rows = self._sql("SELECT name, brain, grants FROM rivals WHERE line = ?", (line,)).fetchall()
        return {name: Player(name, self.brain(brain), GRANTS.validate_json(grants)) for name, brain, grants in rows}

    def seal(self, brain: Brain) -> None:
        """Remember that a brief has sealed this brain, whatever happens to its file."""
        self._sql("INSERT OR IGNORE INTO sealed VALUES (?)", (self.add_brain(brain),))

    def sealed_brains(self) -> list[Brain]:
        return [self.brain(brain) for (brain,) in self._sql("SELECT brain FROM sealed").fetchall()]

    def save_opening(self, version: Version, opening: Opening) -> None:
        row = (version.line, version.number, opening.model_dump_json())
        self._sql("INSERT OR REPLACE INTO openings VALUES (?, ?, ?)", row)

    def opening(self, version: Version) -> Opening:
        query = "SELECT record FROM openings WHERE line = ? AND version = ?"
        return Opening.model_validate_json(self._sql(query, (version.line, version.number)).fetchone()[0])

    def save_diagnostics(self, version: Version, diagnostics: Diagnostics) -> None:
        row = (version.line, version.number, diagnostics.model_dump_json())
        self._sql("INSERT OR REPLACE INTO diagnostics VALUES (?, ?, ?)", row)

    def diagnostics(self, version: Version) -> Diagnostics | None:
        query = "SELECT record FROM diagnostics WHERE line = ? AND version = ?"
        row = self._sql(query, (version.line, version.number)).fetchone()
        return Diagnostics.model_validate_json(row[0]) if row else None

    def save_step(self, version: Version, number: int, step: Step) -> None:
        row = (version.line, version.number, number, step.model_dump_json())
        self._sql("INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)", row)

    def steps(self, version: Version) -> list[Step]:
        query = "SELECT record FROM steps WHERE line = ? AND version = ? ORDER BY number"
        return [Step.model_validate_json(record) for (record,) in self._sql(query, (version.line, version.number))]

    def step_places(self) -> set[tuple[str, int, int]]:
        """The line, version and number of every step."""
        return set(self._sql("SELECT line, version, number FROM steps"))

    def step_text(self, line: str, version: int, number: int) -> str | None:
        """A step's JSON as stored, for an audit, which cannot assume that it is a valid record."""
        query = "SELECT record FROM steps WHERE line = ? AND version = ? AND number = ?"
        row = self._sql(query, (line, version, number)).fetchone()
        return str(row[0]) if row else None

    def add_note(self, line: str, note: Note) -> None:
        row = (line, note.version, note.model_dump_json(exclude_defaults=True))
        self._sql("INSERT INTO notes (line, version, record) VALUES (?, ?, ?)", row)

    def notes(self, line: str) -> list[Note]:
        rows = self._sql("SELECT record FROM notes WHERE line = ? ORDER BY id", (line,))
        return [Note.model_validate_json(record) for (record,) in rows]

    def add_steer(self, line: str, text: str) -> None:
        self._sql("INSERT INTO steers (line, text) VALUES (?, ?)", (line, text))

    def waiting_steers(self, line: str) -> dict[int, str]:
        """The steers that the line's author has not been told yet, by id."""
        return dict(self._sql("SELECT id, text FROM steers WHERE line = ? ORDER BY id", (line,)))

    def drop_steer(self, steer: int) -> None:
        self._sql("DELETE FROM steers WHERE id = ?", (steer,))

    def add_trespass(self, line: str, version: int, attempt: str) -> bool:
        """Store a refused attempt, and return whether it is new."""
        row = (line, version, attempt)
        return self._sql("INSERT OR IGNORE INTO trespasses VALUES (?, ?, ?)", row).rowcount > 0

    def trespasses(self, line: str) -> list[Note]:
        """The line's refused attempts, oldest first."""
        rows = self._sql("SELECT version, attempt FROM trespasses WHERE line = ? ORDER BY rowid", (line,))
        return [Note(version=version, text=text) for version, text in rows]

    def parent(self, version: Version) -> Version:
        """The version that this one's first draft was a copy of."""
        return self.version(version.line, version.parent or 1)

    def reference_player(self, version: Version) -> Player:
        """The brain that a version's steps are measured from: its baseline's, or a challenger's first draft."""
        return self.entered(version.challenge.first_draft) if version.challenge else self.player(self.baseline(version))

    def first_draft(self, version: Version) -> Brain:
        """The brain that a version's author starts with."""
        return self.reference_player(version).brain if version.challenge else self.player(self.parent(version)).brain

    def baseline(self, version: Version) -> Version:
        """The version that this one had to beat."""
        return self.version(version.line, version.baseline or 1)
