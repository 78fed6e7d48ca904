"""Editable copies of the shipped briefs and settings."""

from pathlib import Path

from harness import shipped
from harness.files import write_atomically
from harness.settings import SETTINGS_FILE, SETTINGS_TEMPLATE


def init_workspace(root: Path) -> dict[Path, bool]:
    """Each file, and whether it was written. One that exists is never overwritten."""
    briefs = (shipped.BRIEFS / f"{name}.md" for name in shipped.BRIEF_NAMES)
    contents = {root / "briefs" / brief.name: brief.read_bytes() for brief in briefs}
    contents[root / SETTINGS_FILE] = SETTINGS_TEMPLATE.encode()
    written = {path: not path.exists() for path in contents}
    for path in filter(written.get, contents):
        write_atomically(path, contents[path])
    return written
