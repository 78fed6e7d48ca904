"""The author's tools, as typed arguments. Their descriptions are in `prompts/tools.j2`."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from harness.author.tools.argument_types import (
    Arguments,
    Code,
    Integer,
    Label,
    Name,
    Names,
    Passage,
    Prose,
    Remark,
    Words,
    as_json_text,
    as_name,
    as_passage,
    as_scalar,
    each_named,
)
from harness.workspace.brief import Guardrails
from harness.workspace.records import NoteKind

MEASURED_GAMES = 8
MOST_GAMES = 512
MOST_BRAINS = 8


class WriteBrain(Arguments):
    source: Code


class EditBrain(Arguments):
    old: Annotated[str, Field(min_length=1), BeforeValidator(as_passage)]
    new: Passage
    check: Annotated[bool, BeforeValidator(as_scalar)] = True


class RestoreBrain(Arguments):
    name: Name = "incumbent"


class ReadBrain(Arguments):
    name: Name = "draft"
    first_line: Integer = Field(1, ge=1)
    last_line: Integer = Field(0, ge=0)  # 0 for the end


class Play(Arguments):
    brains: Annotated[Names, Field(min_length=1, max_length=MOST_BRAINS), AfterValidator(each_named)] = ("draft",)
    opponents: Names = ()
    games: Integer = Field(MEASURED_GAMES, ge=2, le=MOST_GAMES)
    diagnostics: Words = ("all",)
    start: Annotated[str, BeforeValidator(as_json_text)] = ""
    format: Name = ""
    ticks: Integer = Field(0, ge=0)


class Look(Arguments):
    opponent: Name
    moment: Name = ""
    brain: Name = "draft"
    count: Integer = Field(4, ge=1, le=6)
    ticks: Integer = Field(90, ge=10, le=600)
    save_as: Label = ""


class Experiment(Arguments):
    code: Code = Field(max_length=100_000)
    module: Label = ""
    metric: Label = ""


class Tune(Arguments):
    params: Words = ()
    opponents: Names = ()
    games: Integer = Field(480, ge=64, le=100_000)


class Note(Arguments):
    hypothesis: Prose
    kind: Annotated[NoteKind, BeforeValidator(as_name)] = "note"
    evidence: Remark = ""
    cites: Words = ()
    prediction: Remark = ""
    replaces: Words = ()


class SearchNotes(Arguments):
    words: Prose


class SubmitBlind(Arguments):
    saw: Prose
    changed: Prose
    predicts: Prose
    gain: Annotated[float | None, Field(allow_inf_nan=False), BeforeValidator(as_scalar)] = None
    without_limits: Remark = ""


class Submit(SubmitBlind):
    cites: Annotated[Words, Field(min_length=1)]


TOOLS: dict[str, type[Arguments]] = {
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


def tools_under(rules: Guardrails) -> dict[str, type[Arguments]]:
    """An author with no games has no measurement to cite."""
    every = TOOLS | {"submit": SubmitBlind} if rules.one_shot else TOOLS
    return {name: tool for name, tool in every.items() if name not in rules.withheld}
