"""The lessons that a new line takes over from the line that it starts from."""

import re
from collections.abc import Iterable

from harness.workspace.notebook import note_label
from harness.workspace.records import Note
from harness.workspace.store import Store


def inherited_notes(store: Store, ancestor: str, secret_words: Iterable[str]) -> list[Note]:
    """Copies of a line's lessons and dead ends that still stand, as notes of a new line's first version.

    A note with a secret word is left out, since a rival of that line may have become a yardstick.
    """
    hidden = {version.number for version in store.versions(ancestor) if version.is_held_back}
    notes = {note_label(index): note for index, note in enumerate(store.notes(ancestor)) if note.version not in hidden}
    replaced = {label for note in notes.values() for label in note.replaces}
    secrets = [re.compile(rf"\b{re.escape(word)}\b", re.IGNORECASE) for word in secret_words]
    inherited = []
    for label, note in notes.items():
        words = " ".join((note.text, note.evidence, *note.measured))
        is_secret = any(secret.search(words) for secret in secrets)
        if note.kind in ("lesson", "dead_end") and label not in replaced and not is_secret:
            kept = note.model_dump(include={"text", "kind", "evidence", "measured"})
            inherited.append(Note(version=1, from_line=note.from_line or ancestor, **kept))
    return inherited
