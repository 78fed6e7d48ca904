"""What an author's tools leave behind for later calls and cycles: drafts, measurements and keepsakes."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

ArtifactKind = Literal["states", "module", "metric", "training"]


@dataclass(frozen=True)
class Artifact:
    kind: ArtifactKind
    name: str
    content: bytes  # none removes it


class ArtifactStore:
    """One line's artifacts. Labels are never used twice, so a note can name them in any later cycle.

    A challenger's cycle, named by its version's number, has artifacts of its own that no other cycle sees.
    """

    def __init__(self, connection: sqlite3.Connection, line: str, challenger: int = 0) -> None:
        self._sql, self._line, self._challenger = connection.execute, line, challenger

    def drafts(self) -> dict[str, str]:
        """Brain ids, by label."""
        query = "SELECT number, brain FROM drafts WHERE line = ? AND challenger = ? ORDER BY number"
        return {f"d{number}": brain for number, brain in self._sql(query, (self._line, self._challenger))}

    def draft_label(self, brain_id: str) -> str:
        """The label that a brain has, or would get next."""
        known = (label for label, each in self.drafts().items() if each == brain_id)
        return next(known, None) or f"d{self._count('drafts') + 1}"

    def add_draft(self, brain_id: str) -> None:
        row = (self._line, int(self.draft_label(brain_id)[1:]), brain_id, self._challenger)
        self._sql("INSERT OR IGNORE INTO drafts VALUES (?, ?, ?, ?)", row)

    def measurements(self) -> dict[str, str]:
        """What each measurement found, by label. A challenger's author may cite the line's too, as its notes do."""
        query = "SELECT number, text FROM measurements WHERE line = ? AND challenger IN (0, ?) ORDER BY number"
        return {f"m{number}": text for number, text in self._sql(query, (self._line, self._challenger))}

    def next_measurement(self) -> str:
        """The label that the next measurement will get."""
        return f"m{self._count('measurements') + 1}"

    def add_measurement(self, text: str) -> None:
        row = (self._line, self._count("measurements") + 1, text, self._challenger)
        self._sql("INSERT INTO measurements VALUES (?, ?, ?, ?)", row)

    def keep(self, artifact: Artifact) -> None:
        place = (self._line, self._stored_kind(artifact.kind), artifact.name)
        self._sql("DELETE FROM keepsakes WHERE line = ? AND kind = ? AND name = ?", place)
        if artifact.content:
            self._sql("INSERT INTO keepsakes VALUES (?, ?, ?, ?)", (*place, artifact.content))

    def kept(self, kind: ArtifactKind) -> dict[str, bytes]:
        """The content of each artifact of a kind, by name."""
        query = "SELECT name, content FROM keepsakes WHERE line = ? AND kind = ? ORDER BY rowid"
        return dict(self._sql(query, (self._line, self._stored_kind(kind))))

    def _stored_kind(self, kind: ArtifactKind) -> str:
        return f"{kind} of challenger {self._challenger}" if self._challenger else kind

    def _count(self, table: str) -> int:
        return int(self._sql(f"SELECT COUNT(*) FROM {table} WHERE line = ?", (self._line,)).fetchone()[0])
