"""Files that come with the product. They lie beside this package in a checkout and in a wheel alike."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
BRAINS = ROOT / "brains"
BRIEFS = ROOT / "briefs"
PROMPTS = ROOT / "prompts"
RECORDINGS = ROOT / "recordings"

RECORDED_BRIEFS = {"open": "open.json", "constrained": "study/constrained-1.json"}  # and what `run` replays for each
BRIEF_NAMES = (*RECORDED_BRIEFS, "adaptive", "one-shot", "recipe", "territory", "passrush", "passrush-guard")
