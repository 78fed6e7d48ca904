"""A line's notebook: the author's notes and the gate's verdicts. It never holds a yardstick's score."""

import contextlib
import itertools
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import prompts
from harness.files import write_atomically
from harness.formatting import OUTSIDE_AUTHOR_NOTE
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import Note, Version
from harness.workspace.store import Store
from sim.cache import digest_of

DIGEST_ENTRIES, DIGEST_CHARACTERS = 16, 7000
DIGEST_MEASUREMENTS = 3  # quoted under one entry
MAX_WORDS = 32  # in a search
READ_ONLY = 0o444


@dataclass(frozen=True)
class NotebookEntry:
    """One entry of a notebook: a note, a verdict or a refused attempt."""

    label: str  # n1 for a note, and the version's for a verdict
    version: str
    kind: str  # a note's, "refused attempt", or the gate's outcome
    hypothesis: str
    evidence: str = ""
    measured: tuple[str, ...] = ()  # this and the outcome are the harness's words, never the author's
    prediction: str = ""
    outcome: str = ""
    replaced_by: str = ""
    from_line: str = ""  # that wrote it, if it is inherited


def note_label(index: int) -> str:
    return f"n{index + 1}"


def entries(store: Store, line: str, for_author: bool = False) -> list[NotebookEntry]:
    """A line's notebook entries, oldest first.

    An author is not shown refused attempts, which could confirm a yardstick's name, or a held-back challenger's cycle.
    """
    versions = {version.number: version for version in store.versions(line)}
    notes = {note_label(index): note for index, note in enumerate(store.notes(line))}
    hidden = {number for number, version in versions.items() if for_author and version.is_held_back}
    replacements = {old: label for label, note in notes.items() if note.version not in hidden for old in note.replaces}
    dated = [
        (n.version, _note(label, n, versions[n.version], replacements.get(label, ""))) for label, n in notes.items()
    ]
    if not for_author:
        for attempt in store.trespasses(line):
            entry = NotebookEntry("", versions[attempt.version].label, "refused attempt", attempt.text)
            dated.append((attempt.version, entry))
    dated += [(number, _verdict(version)) for number, version in versions.items() if version.verdict]
    return [entry for number, entry in sorted(dated, key=lambda pair: pair[0]) if number not in hidden]


def _note(label: str, note: Note, version: Version, replaced_by: str) -> NotebookEntry:
    outcome = note.outcome or (prompts.say("cycle_outcome", version=version) if note.prediction else "")
    return NotebookEntry(
        label=label,
        version=version.label,
        kind=note.kind,
        hypothesis=note.text,
        evidence=note.evidence,
        measured=note.measured,
        prediction=note.prediction,
        outcome=outcome,
        replaced_by=replaced_by,
        from_line=note.from_line,
    )


def _verdict(version: Version) -> NotebookEntry:
    assert version.verdict
    label, kind, said = version.label, version.verdict.outcome, version.submission
    if not said:
        return NotebookEntry(label, label, kind, version.summary, outcome=version.verdict.reason)
    return NotebookEntry(
        label=label,
        version=label,
        kind=kind,
        hypothesis=said.changed,
        evidence=said.saw,
        measured=said.measured,
        prediction=prompts.say("prediction", submission=said),
        outcome=version.verdict.reason,
    )


def digest(entries: Sequence[NotebookEntry]) -> list[str]:
    """A bounded share of the notebook. Verdicts, lessons, dead ends and notes take turns, the newest first."""
    queues: dict[str, list[int]] = {"verdict": [], "lesson": [], "dead_end": [], "note": []}
    for index, entry in reversed(list(enumerate(entries))):
        if not entry.replaced_by and entry.kind != "steer":  # which the report shows apart
            queues.get(entry.kind, queues["verdict"]).append(index)
    turns = (index for row in itertools.zip_longest(*queues.values()) for index in row if index is not None)
    chosen: list[int] = []
    lines: list[str] = []
    for index in itertools.islice(turns, DIGEST_ENTRIES):
        with_it = quoting_once([entries[each] for each in sorted([*chosen, index])], DIGEST_MEASUREMENTS)
        longer = [prompts.say("entry", entry=entry, brief=True) for entry in with_it]
        if sum(map(len, longer)) <= DIGEST_CHARACTERS:
            chosen, lines = [*chosen, index], longer
    return lines


def quoting_once(entries: Sequence[NotebookEntry], most: int | None = None) -> list[NotebookEntry]:
    """The entries, with each measurement quoted whole where it is first cited, and only named after that.

    An entry quotes at most `most`, and names the rest.
    """
    quoted: set[str] = set()
    shortened = []
    for entry in entries:
        shown, unquoted, room = [], [], most or len(entry.measured)
        for text in entry.measured:
            if not (cited := re.match(r"(m\d+): ", text)):
                shown.append(text)
            elif text in quoted:
                shown.append(prompts.say("quoted_above", label=cited[1]))
            elif room:
                shown.append(text)
                quoted.add(text)
                room -= 1
            else:
                unquoted.append(cited[1])
        if unquoted:
            shown.append(prompts.say("not_quoted", labels=unquoted))
        shortened.append(replace(entry, measured=tuple(shown)))
    return shortened


def search(entries: Sequence[NotebookEntry], words: str, every_word: bool = True) -> list[NotebookEntry]:
    """The entries that have these words, the best match first.

    A word also finds its other forms, and longer words that it starts.
    """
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
    """Write the readable copies that are missing or out of date.

    A file in their place may be the user's work, or all that is left of an earlier workspace, so it is moved aside.
    """
    _publish_brains(workspace, line)
    _publish_notebook(workspace, line)


def _publish_brains(workspace: Workspace, line: str) -> None:
    first_copies: dict[str, Path] = {}  # by the digest of their arrays
    for version in workspace.store.versions(line):
        if version.verdict and version.brain:
            brain, source_file = workspace.store.brain(version.brain), workspace.brain_file(version)
            arrays_file = source_file.with_suffix(".npz")
            first_copy = first_copies.setdefault(digest_of(brain.arrays), arrays_file)
            if brain.arrays and first_copy != arrays_file:
                _link(arrays_file, first_copy, brain.arrays)
            else:
                _refresh(arrays_file, brain.arrays)
            _refresh(source_file, brain.source.encode())


def _publish_notebook(workspace: Workspace, line: str) -> None:
    store, path = workspace.store, workspace.notebook_file(line)
    outside = OUTSIDE_AUTHOR_NOTE if Lineages(workspace).has_outside_author(line) else ""
    page = prompts.render("notebook", line=store.line(line), entries=entries(store, line), outside=outside) + "\n"
    found, content = _content(path), page.encode()
    is_as_published = digest_of(found) == store.notebook_digest(line)
    if is_as_published and found == content:
        return
    if not is_as_published and _would_lose_text(found, content):
        _move_aside(path, found)
    write_atomically(path, content)
    store.save_notebook_digest(line, digest_of(content))


def _would_lose_text(found: bytes, content: bytes) -> bool:
    """Whether a notebook file has a line that the new one lacks, besides the note on †, which releases reword."""
    lost = set(found.splitlines()) - set(content.splitlines())
    return any(not line.startswith("† ".encode()) for line in lost)


def _refresh(path: Path, content: bytes) -> None:
    """Give a file this content. Empty content means no file."""
    if (found := _content(path)) != content:
        _move_aside(path, found)
        if content:
            write_atomically(path, content)


def _link(path: Path, original: Path, content: bytes) -> None:
    """Make a file a hard link to the original, which has this content, or else a copy of it."""
    if path.exists() and path.samefile(original):
        return
    if (found := _content(path)) != content:
        _move_aside(path, found)
    link = path.with_name(f".{path.name}.link")
    link.unlink(missing_ok=True)
    try:
        link.hardlink_to(original)
    except OSError:  # exFAT and many network drives have no hard links
        _refresh(path, content)
    else:
        original.chmod(READ_ONLY)  # or saving over one version's arrays would change the others'
        link.replace(path)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _move_aside(path: Path, content: bytes) -> None:
    if content:
        path.replace(path.with_stem(f"{path.stem}.replaced-{digest_of(content)[:8]}"))
