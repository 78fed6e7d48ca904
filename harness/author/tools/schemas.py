"""The author's tools, as typed arguments. Their descriptions are in `prompts/tools.j2`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from brains.learners.fitting import Method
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
    Sizes,
    Words,
    as_json_text,
    as_name,
    as_passage,
    as_scalar,
    each_named,
)
from harness.workspace.brief import Guardrails
from harness.workspace.records import NoteKind
from sim.network_format import MAX_HIDDEN_LAYERS, MAX_UNITS

MEASURED_GAMES = 8
MAX_GAMES = 512
MAX_BRAINS = 8

Switch = Annotated[bool, BeforeValidator(as_scalar)]


class LongArguments(Arguments):
    """The base of the arguments of a tool that plays games. Its calls can be jobs, be cancelled and be resumed."""

    background: Switch = False


class WriteBrainArguments(Arguments):
    source: Code


class EditBrainArguments(Arguments):
    old: Annotated[str, Field(min_length=1), BeforeValidator(as_passage)]
    new: Passage
    check: Switch = True


class RestoreBrainArguments(Arguments):
    name: Name = "incumbent"


class ReadBrainArguments(Arguments):
    name: Name = "draft"
    first_line: Integer = Field(1, ge=1)
    last_line: Integer = Field(0, ge=0)  # 0 for the end


class PlayArguments(LongArguments):
    brains: Annotated[Names, Field(min_length=1, max_length=MAX_BRAINS), AfterValidator(each_named)] = ("draft",)
    opponents: Names = ()
    games: Integer = Field(MEASURED_GAMES, ge=2, le=MAX_GAMES)
    diagnostics: Words = ("all",)
    start: Annotated[str, BeforeValidator(as_json_text)] = ""
    format: Name = ""
    ticks: Integer = Field(0, ge=0)
    drop_losers: Switch = True


class LookArguments(LongArguments):
    opponent: Name
    moment: Name = ""
    brain: Name = "draft"
    count: Integer = Field(4, ge=1, le=6)
    ticks: Integer = Field(90, ge=10, le=600)
    save_as: Label = ""


class ExperimentArguments(LongArguments):
    code: Code = Field(max_length=100_000)
    module: Label = ""
    metric: Label = ""


class TuneArguments(LongArguments):
    params: Words = ()
    opponents: Names = ()
    games: Integer = Field(480, ge=64, le=100_000)


class ScreenArguments(LongArguments):
    params: Words = ()
    opponents: Names = ()
    games: Integer = Field(960, ge=64, le=100_000)
    step: Annotated[float, Field(ge=0.01, le=1), BeforeValidator(as_scalar)] = 0.2


class LearnArguments(LongArguments):
    inputs: Name = ""
    target: Name = ""
    method: Annotated[Method | Literal[""], BeforeValidator(as_name)] = ""
    classes: Integer = Field(2, ge=2, le=MAX_UNITS)
    hidden: Annotated[Sizes, Field(max_length=MAX_HIDDEN_LAYERS)] = (64, 32)
    games: Integer = Field(64, ge=0, le=20_000)
    rounds: Integer = Field(1, ge=1, le=20)
    opponents: Names = ()
    explore: Remark = ""
    confirm: Integer = Field(96, ge=8, le=20_000)
    horizon: Integer = Field(0, ge=0)
    reuse: Switch = False
    afresh: Switch = False


class JobArguments(Arguments):
    job: Name


class NoteArguments(Arguments):
    hypothesis: Prose
    kind: Annotated[NoteKind, BeforeValidator(as_name)] = "note"
    evidence: Remark = ""
    cites: Words = ()
    prediction: Remark = ""
    replaces: Words = ()


class SearchNotesArguments(Arguments):
    words: Prose


class BlindSubmitArguments(Arguments):
    saw: Prose
    changed: Prose
    predicts: Prose
    gain: Annotated[float | None, Field(allow_inf_nan=False), BeforeValidator(as_scalar)] = None
    without_limits: Remark = ""


class SubmitArguments(BlindSubmitArguments):
    cites: Annotated[Words, Field(min_length=1)]


TOOLS: dict[str, type[Arguments]] = {
    "write_brain": WriteBrainArguments,
    "edit_brain": EditBrainArguments,
    "restore_brain": RestoreBrainArguments,
    "read_brain": ReadBrainArguments,
    "play": PlayArguments,
    "look": LookArguments,
    "experiment": ExperimentArguments,
    "screen": ScreenArguments,
    "tune": TuneArguments,
    "learn": LearnArguments,
    "collect_job": JobArguments,
    "cancel_job": JobArguments,
    "note": NoteArguments,
    "search_notes": SearchNotesArguments,
    "submit": SubmitArguments,
}
LONG_TOOLS = tuple(name for name, tool in TOOLS.items() if issubclass(tool, LongArguments))


def tools_under(rules: Guardrails) -> dict[str, type[Arguments]]:
    """The tools that a brief leaves on. An author with no games has no jobs, and no measurement to cite."""
    every = TOOLS | {"submit": BlindSubmitArguments} if rules.one_shot else TOOLS
    on = {name: tool for name, tool in every.items() if name not in rules.withheld}
    has_jobs = any(name in on for name in LONG_TOOLS)
    return {name: tool for name, tool in on.items() if has_jobs or tool is not JobArguments}
