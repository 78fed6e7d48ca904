"""A line's notebook: the author's notes and the gate's verdicts. It never holds a yardstick's score."""

from dataclasses import dataclass

from harness import prompts
from harness.files import write_atomically
from harness.workspace.folder import Workspace
from harness.workspace.store import Store

DIGEST_ENTRIES = 20


@dataclass(frozen=True)
class Entry:
    version: str
    kind: str  # "note", "refused attempt", or the gate's outcome
    text: str
    result: str = ""


def entries(store: Store, line: str) -> list[Entry]:
    remarks: dict[int, list[tuple[str, str]]] = {}
    for kind, notes in (("note", store.notes(line)), ("refused attempt", store.trespasses(line))):
        for note in notes:
            remarks.setdefault(note.version, []).append((kind, note.text))
    found = []
    for version in store.versions(line):
        found += [Entry(version.label, kind, text) for kind, text in remarks.get(version.number, ())]
        if version.verdict:
            found.append(Entry(version.label, version.verdict.outcome, version.summary, version.verdict.reason))
    return found


def search(store: Store, line: str, words: str) -> list[Entry]:
    """The entries that hold every word, in any case."""
    wanted = words.casefold().split()
    texts = ((entry, " ".join(vars(entry).values()).casefold()) for entry in entries(store, line))
    return [entry for entry, text in texts if all(word in text for word in wanted)]


def publish(workspace: Workspace, line: str) -> None:
    """Write the readable copies that are missing or out of date."""
    store = workspace.store
    for version in store.versions(line):
        path = workspace.brain_file(version)
        if version.verdict and version.brain and not path.exists():
            brain = store.brain(version.brain)
            if brain.arrays:
                write_atomically(path.with_suffix(".npz"), brain.arrays)
            write_atomically(path, brain.source)
    page = prompts.render("notebook", line=store.line(line), entries=entries(store, line))
    write_atomically(workspace.notebook_file(line), page + "\n")
