"""A line's notebook: the author's notes and the gate's verdicts. It never holds a yardstick's score."""

import contextlib
import itertools
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import prompts
from harness.files import write_atomically
from harness.formatting import OUTSIDE_AUTHOR_NOTE
from harness.workspace.folder import Workspace
from harness.workspace.lineage import Lineages
from harness.workspace.records import Note, Version
from harness.workspace.store import Store
from sim.cache import digest_of

DIGEST_ENTRIES, DIGEST_CHARACTERS = 16, 7000
MAX_WORDS = 32  # in a search


@dataclass(frozen=True)
class NotebookEntry:
    label: str  # n1 for a note, and the version's for a verdict
    version: str
    kind: str  # a note's, "refused attempt", or the gate's outcome
    hypothesis: str
    evidence: str = ""
    measured: tuple[str, ...] = ()  # this and the outcome are the harness's words, never the author's
    prediction: str = ""
    outcome: str = ""
    replaced_by: str = ""


def note_label(index: int) -> str:
    return f"n{index + 1}"


def entries(store: Store, line: str, for_author: bool = False) -> list[NotebookEntry]:
    """An author is not shown refused attempts, which could confirm a yardstick's name."""
    versions = {version.number: version for version in store.versions(line)}
    notes = {note_label(index): note for index, note in enumerate(store.notes(line))}
    heirs = {old: label for label, note in notes.items() for old in note.replaces}
    dated = [(n.version, _note(label, n, versions[n.version], heirs.get(label, ""))) for label, n in notes.items()]
    for attempt in [] if for_author else store.trespasses(line):
        dated.append(
            (attempt.version, NotebookEntry("", versions[attempt.version].label, "refused attempt", attempt.text))
        )
    dated += [(number, _verdict(version)) for number, version in versions.items() if version.verdict]
    hidden = {number for number, version in versions.items() if for_author and version.is_held_back}
    return [entry for number, entry in sorted(dated, key=lambda pair: pair[0]) if number not in hidden]


def _note(label: str, note: Note, version: Version, heir: str) -> NotebookEntry:
    outcome = note.outcome or (prompts.say("cycle_outcome", version=version) if note.prediction else "")
    return NotebookEntry(
        label, version.label, note.kind, note.text, note.evidence, note.measured, note.prediction, outcome, heir
    )


def _verdict(version: Version) -> NotebookEntry:
    assert version.verdict
    label, kind, said = version.label, version.verdict.outcome, version.submission
    if not said:
        return NotebookEntry(label, label, kind, version.summary, outcome=version.verdict.reason)
    prediction = prompts.say("prediction", submission=said)
    return NotebookEntry(label, label, kind, said.changed, said.saw, said.measured, prediction, version.verdict.reason)


def digest(entries: Sequence[NotebookEntry]) -> list[str]:
    """A bounded share of the notebook. Verdicts, lessons, dead ends and notes take turns, the newest first."""
    queues: dict[str, list[int]] = {"verdict": [], "lesson": [], "dead_end": [], "note": []}
    for index, entry in reversed(list(enumerate(entries))):
        if not entry.replaced_by and entry.kind != "steer":  # which the report shows apart
            queues.get(entry.kind, queues["verdict"]).append(index)
    turns = (index for row in itertools.zip_longest(*queues.values()) for index in row if index is not None)
    lines, room = {}, DIGEST_CHARACTERS
    for index in itertools.islice(turns, DIGEST_ENTRIES):
        if len(line := prompts.say("entry", entry=entries[index], brief=True)) <= room:
            lines[index], room = line, room - len(line)
    return [lines[index] for index in sorted(lines)]


def search(entries: Sequence[NotebookEntry], words: str, every_word: bool = True) -> list[NotebookEntry]:
    """The best match first. A word also finds its other forms, and longer words that it starts."""
    terms = [f'"{word}"*' for word in re.findall(r"[^\W_]+", words)[:MAX_WORDS]]
    if not terms:
        return [] if words.strip() else list(entries)
    texts = (" ".join(" ".join(v) if isinstance(v, tuple) else v for v in vars(entry).values()) for entry in entries)
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize = 'porter unicode61')")
        index.executemany("INSERT INTO notes (rowid, text) VALUES (?, ?)", enumerate(texts))
        query = "SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank, rowid DESC"
        return [entries[row] for (row,) in index.execute(query, [(" AND " if every_word else " OR ").join(terms)])]


def publish(workspace: Workspace, line: str) -> None:
    """Write the readable copies that are missing or out of date."""
    store = workspace.store
    for version in store.versions(line):
        if version.verdict and version.brain:
            brain, path = store.brain(version.brain), workspace.brain_file(version)
            _refresh(path.with_suffix(".npz"), brain.arrays)
            _refresh(path, brain.source.encode())
    page = prompts.render(
        "notebook",
        line=store.line(line),
        entries=entries(store, line),
        outside=OUTSIDE_AUTHOR_NOTE if Lineages(workspace).has_outside_author(line) else "",
    )
    write_atomically(workspace.notebook_file(line), page + "\n")


def _refresh(path: Path, content: bytes) -> None:
    """A file that differs may be the user's work, so it is moved aside. Empty content means no file."""
    found = path.read_bytes() if path.exists() else b""
    if found and found != content:
        path.replace(path.with_stem(f"{path.stem}.replaced-{digest_of(found)[:8]}"))
    if content and found != content:
        write_atomically(path, content)
