"""The author's tools, as typed arguments. Their descriptions are in `prompts/tools.j2`."""

from typing import Annotated

from pydantic import Field

from harness.brief import Guardrails, Names
from harness.frozen import Frozen
from harness.workspace.records import NoteKind

MEASURED_GAMES = 8
MOST_GAMES = 512
MOST_BRAINS = 8
Prose = Annotated[str, Field(min_length=1, max_length=2000)]
Remark = Annotated[str, Field(max_length=2000)]
Label = Annotated[str, Field(pattern=r"^([a-z][a-z0-9_]{0,39})?$")]


class WriteBrain(Frozen):
    source: str


class EditBrain(Frozen):
    old: str = Field(min_length=1)
    new: str
    check: bool = True


class RestoreBrain(Frozen):
    name: str = "incumbent"


class ReadBrain(Frozen):
    name: str = "draft"


class Play(Frozen):
    brains: Annotated[Names, Field(min_length=1, max_length=MOST_BRAINS)] = ("draft",)
    opponents: Names = ()
    games: int = Field(MEASURED_GAMES, ge=2, le=MOST_GAMES)
    diagnostics: Names = ("all",)
    start: str = ""
    format: str = ""
    ticks: int = Field(0, ge=0)


class Look(Frozen):
    opponent: str
    moment: str = ""
    brain: str = "draft"
    count: int = Field(4, ge=1, le=6)
    ticks: int = Field(90, ge=10, le=600)
    save_as: Label = ""


class Experiment(Frozen):
    code: str = Field(max_length=100_000)
    module: Label = ""
    metric: Label = ""


class Tune(Frozen):
    params: Annotated[Names, Field(max_length=32)] = ()
    opponents: Names = ()
    games: int = Field(480, ge=64, le=100_000)


class Note(Frozen):
    hypothesis: Prose
    kind: NoteKind = "note"
    evidence: Remark = ""
    cites: Names = ()
    prediction: Remark = ""
    replaces: Names = ()


class SearchNotes(Frozen):
    words: Prose


class SubmitBlind(Frozen):
    saw: Prose
    changed: Prose
    predicts: Prose
    gain: float | None = Field(None, allow_inf_nan=False)
    without_limits: Remark = ""


class Submit(SubmitBlind):
    cites: Annotated[Names, Field(min_length=1)]


TOOLS: dict[str, type[Frozen]] = {
    "write_brain": WriteBrain,
    "edit_brain": EditBrain,
    "restore_brain": RestoreBrain,
    "read_brain": ReadBrain,
    "play": Play,
    "look": Look,
    "experiment": Experiment,
    "tune": Tune,
    "note": Note,
    "search_notes": SearchNotes,
    "submit": Submit,
}
SWITCHABLE = tuple(name for name in TOOLS if name not in ("write_brain", "submit"))  # no cycle works without these


def tools_under(rules: Guardrails) -> dict[str, type[Frozen]]:
    """An author with no games has no measurement to cite."""
    every = TOOLS | {"submit": SubmitBlind} if rules.one_shot else TOOLS
    return {name: tool for name, tool in every.items() if name not in rules.withheld}
