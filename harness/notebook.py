"""A line's notebook: the author's notes and the gate's verdicts. It never holds a yardstick's score."""

from dataclasses import dataclass
from pathlib import Path

from harness import prompts
from harness.files import write_atomically
from harness.workspace.folder import Workspace
from harness.workspace.store import Store
from sim.cache import digest_of

DIGEST_ENTRIES = 20


@dataclass(frozen=True)
class Entry:
    version: str
    kind: str  # "note", "refused attempt", or the gate's outcome
    text: str
    result: str = ""


def entries(store: Store, line: str, for_author: bool = False) -> list[Entry]:
    """An author is not shown refused attempts, which could confirm a yardstick's name."""
    remarks: dict[int, list[tuple[str, str]]] = {}
    for kind, notes in (("note", store.notes(line)), ("refused attempt", [] if for_author else store.trespasses(line))):
        for note in notes:
            remarks.setdefault(note.version, []).append((kind, note.text))
    found = []
    for version in store.versions(line):
        found += [Entry(version.label, kind, text) for kind, text in remarks.get(version.number, ())]
        if version.verdict:
            found.append(Entry(version.label, version.verdict.outcome, version.summary, version.verdict.reason))
    return found


def search(store: Store, line: str, words: str, for_author: bool = False) -> list[Entry]:
    """The entries that hold every word, in any case."""
    wanted = words.casefold().split()
    texts = ((entry, " ".join(vars(entry).values()).casefold()) for entry in entries(store, line, for_author))
    return [entry for entry, text in texts if all(word in text for word in wanted)]


def publish(workspace: Workspace, line: str) -> None:
    """Write the readable copies that are missing or out of date."""
    store = workspace.store
    for version in store.versions(line):
        if version.verdict and version.brain:
            brain, path = store.brain(version.brain), workspace.brain_file(version)
            _refresh(path.with_suffix(".npz"), brain.arrays)
            _refresh(path, brain.source.encode())
    page = prompts.render("notebook", line=store.line(line), entries=entries(store, line))
    write_atomically(workspace.notebook_file(line), page + "\n")


def _refresh(path: Path, content: bytes) -> None:
    """A file that differs may be the user's work, so it is moved aside. Empty content means no file."""
    found = path.read_bytes() if path.exists() else b""
    if found and found != content:
        path.replace(path.with_stem(f"{path.stem}.replaced-{digest_of(found)[:8]}"))
    if content and found != content:
        write_atomically(path, content)
