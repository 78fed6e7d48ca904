"""Files that come with the product. They lie beside this package in a checkout and in a wheel alike."""

from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parents[1]
BRAINS = ROOT / "brains"
BRIEFS = ROOT / "briefs"
PROMPTS = ROOT / "prompts"
RECORDINGS = ROOT / "recordings"

STUDIED_BRIEFS = ("open", "constrained")  # which `compare` replays
RECORDED_BRIEFS = {  # and what `run` replays for each
    "open": "open.json",
    "constrained": "study/constrained-1.json",
    **{name: f"{name}.json" for name in ("territory", "passrush", "passrush-tackle")},
}
BRIEF_NAMES = (*RECORDED_BRIEFS, "adaptive", "one-shot", "recipe")


def listed(briefs: Iterable[str]) -> str:
    """The paths of shipped briefs, as a list in a sentence."""
    *most, last = (f"briefs/{name}.md" for name in briefs)
    return f"{', '.join(most)} and {last}"
