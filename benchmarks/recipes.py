"""Catch and false-alarm rates of the fixed no-recipe checks, on model-labelled briefs."""

import json
from collections import Counter
from pathlib import Path

from harness.errors import BadInput
from harness.evaluation.matchup import build_matchup
from harness.workspace.brief import Brief, Guardrails
from harness.workspace.folder import Workspace

LABELLED = Path(__file__).parents[1] / "tests" / "checks" / "labelled_briefs.json"


def refusals_by_kind(folder: Path) -> dict[str, tuple[int, int]]:
    """How many briefs of each kind are refused, and out of how many."""
    briefs, refused = json.loads(LABELLED.read_bytes()), Counter[str]()
    with Workspace.open(folder, create=False) as workspace:
        for brief in briefs:
            try:
                build_matchup(Brief(goal=brief["text"], guardrails=Guardrails(no_recipe=True)), workspace, "line")
            except BadInput:
                refused[brief["kind"]] += 1
    return {kind: (refused[kind], count) for kind, count in sorted(Counter(each["kind"] for each in briefs).items())}
