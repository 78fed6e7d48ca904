"""Stores what an author's tools leave for later calls and cycles: drafts, measurements and artifacts."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

ArtifactKind = Literal["states", "module", "metric", "training"]


@dataclass(frozen=True)
class Artifact:
    """Named bytes that a line keeps between cycles, such as saved states or a learner's weights."""

    kind: ArtifactKind
    name: str
    content: bytes  # empty content removes it


class ArtifactStore:
    """One line's drafts, measurements and artifacts.

    Labels are never used twice, so a note can name them in any later cycle.
    """

    def __init__(self, connection: sqlite3.Connection, line: str) -> None:
        self._sql, self._line = connection.execute, line

    def drafts(self) -> dict[str, str]:
        """The id of each draft's brain, by the draft's label."""
        rows = self._sql("SELECT number, brain FROM drafts WHERE line = ? ORDER BY number", (self._line,))
        return {f"d{number}": brain for number, brain in rows}

    def draft_label(self, brain_id: str) -> str:
        """The label that a brain has as a draft, or would get next."""
        drafts = self.drafts()
        return next((label for label, each in drafts.items() if each == brain_id), f"d{len(drafts) + 1}")

    def add_draft(self, brain_id: str) -> None:
        row = (self._line, int(self.draft_label(brain_id)[1:]), brain_id)
        self._sql("INSERT OR IGNORE INTO drafts VALUES (?, ?, ?)", row)

    def measurements(self) -> dict[str, str]:
        """The text of each measurement, by its label."""
        rows = self._sql("SELECT number, text FROM measurements WHERE line = ? ORDER BY number", (self._line,))
        return {f"m{number}": text for number, text in rows}

    def next_measurement(self) -> str:
        """The label that the next measurement will get."""
        return f"m{self._sql('SELECT COUNT(*) FROM measurements WHERE line = ?', (self._line,)).fetchone()[0] + 1}"

    def add_measurement(self, text: str) -> None:
        self._sql("INSERT INTO measurements VALUES (?, ?, ?)", (self._line, int(self.next_measurement()[1:]), text))

    def keep(self, artifact: Artifact) -> None:
        """Store an artifact in place of any with its kind and name."""
        place = (self._line, artifact.kind, artifact.name)
        self._sql("DELETE FROM keepsakes WHERE line = ? AND kind = ? AND name = ?", place)
        if artifact.content:
            self._sql("INSERT INTO keepsakes VALUES (?, ?, ?, ?)", (*place, artifact.content))

    def kept(self, kind: ArtifactKind) -> dict[str, bytes]:
        """The content of each artifact of a kind, by its name."""
        query = "SELECT name, content FROM keepsakes WHERE line = ? AND kind = ? ORDER BY rowid"
        return dict(self._sql(query, (self._line, kind)))
