"""A brief: the goal in prose, with its guardrails and budget in YAML front matter."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from harness import shipped
from harness.arenas.registry import DEFAULT_ARENA
from harness.errors import BadInput, suggestion
from harness.files import read_text
from harness.matches.match import Grants
from harness.validation import PLAIN_NUMBER, Frozen, as_whole_number, validated
from harness.workspace.stray_settings import StraySettings
from sim.arena import Lookahead

MAX_BYTES = 100_000
UNCAPPED = 1_000_000  # the largest count
OPENING_FENCE = re.compile(r"\A\s*---+[ \t]*\n")
LIMITS = ("budget_usd", "cycles", "max_minutes")
ANSWERS_TO_A_PLATEAU = ("continue", "stop", "pause")
OFF_IN_ONE_SHOT = ("restore_brain", "play", "look", "experiment", "screen", "tune", "learn", "note", "search_notes")
SWITCHABLE_TOOLS = ("edit_brain", "read_brain", *OFF_IN_ONE_SHOT)  # no cycle works without `write_brain` and `submit`
CLOSING_FENCE = re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.MULTILINE)
WHERE_SETTINGS_GO = "Write settings as `key: value` at the very top of the file, between two lines of `---`"
# YAML 1.1 reads 010 as 8, 1:30 as 90 and the name `no` as false. Here all but these stay text, for the key to read.
PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?[0-9]+\.(?!000\Z)[0-9]+",
}


def _as_names(names: object) -> object:
    """`rivals: wall`, `rivals: chaser, wall` and an empty `sealed:` mean what they look like."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    return () if names is None else names


def _as_number(number: object) -> object:
    if isinstance(number, bool):
        raise ValueError(PLAIN_NUMBER)
    return number.removeprefix("$") if isinstance(number, str) else number


def _as_count(number: object) -> object:
    if isinstance(number, str) and number.endswith(".000"):  # ten thousand, in much of the world
        raise ValueError("It should be a whole number, written with no point")
    return as_whole_number(_as_number(number))


PoolKind = Literal["growing", "fixed"]
Names = Annotated[tuple[str, ...], Field(max_length=32), BeforeValidator(_as_names)]
Count = Annotated[int, Field(ge=1, le=UNCAPPED), BeforeValidator(_as_count)]
Amount = Annotated[float, Field(gt=0, le=1e9), BeforeValidator(_as_number)]
Dollars = Annotated[Decimal, Field(gt=0, le=1_000_000), BeforeValidator(_as_number)]


class Guardrails(Frozen):
    max_step: Count | None = None
    max_lines: Count | None = None
    max_think_us: Amount | None = None
    no_recipe: bool = False
    sealed: Names = ()
    lookahead: Lookahead = "full"
    allow_imports: Names = ()
    switch_off: Names = ()  # tools, and groups of diagnostics
    one_shot: bool = False  # every cycle is a blind attempt from the starting brain

    @model_validator(mode="after")
    def _has_no_steps_in_one_shot(self) -> Self:
        if self.one_shot and self.max_step:
            raise ValueError("`one_shot` attempts take no steps from the incumbent, so drop it or `max_step`")
        return self

    @property
    def withheld(self) -> tuple[str, ...]:
        """The tools and groups of diagnostics that the author does not get."""
        withheld = self.switch_off + OFF_IN_ONE_SHOT * self.one_shot
        return (*withheld, "screen") if "tune" in withheld else withheld  # which would be a way round that

    @property
    def keeps_drafts(self) -> bool:
        """Whether a losing draft carries over. Where steps are limited, each starts from the incumbent."""
        return self.max_step is None and not self.one_shot

    @property
    def grants(self) -> Grants:
        return Grants(self.lookahead, self.allow_imports)


def _an_answer(then: str) -> str:
    if then in ANSWERS_TO_A_PLATEAU or then.endswith(".md"):
        return then
    raise ValueError(f"{suggestion(then, ANSWERS_TO_A_PLATEAU)} Or name another brief, such as briefs/open.md")


def _as_plateau_keys(keys: object) -> object:
    """`plateau: stop` means what it looks like."""
    return {"then": keys} if isinstance(keys, str) else {} if keys is None else keys


class PlateauPolicy(Frozen):
    after: Count = 3  # cycles
    gain: Amount | None = None  # less than this, in all of them, is a plateau. The smallest gain by default
    then: Annotated[str, AfterValidator(_an_answer)] = "continue"
    for_cycles: Count | None = None  # under the other brief. For good by default

    @property
    def other_brief(self) -> Path | None:
        return None if self.then in ANSWERS_TO_A_PLATEAU else Path(self.then)

    @model_validator(mode="after")
    def _counts_cycles_of_a_brief(self) -> Self:
        if self.for_cycles and not self.other_brief:
            raise ValueError("`for_cycles` needs `then` to name another brief")
        return self


class FrontMatter(Frozen):
    arena: str = DEFAULT_ARENA
    role: str | None = None
    budget_usd: Dollars = Decimal(5)
    cycles: Count = 10
    max_minutes: Amount = 120
    max_turns: Count = 40
    smallest_gain: Amount | None = None
    max_gate_games: Count = 10_000
    gate_pool: PoolKind | None = None  # by default, whichever the line began with
    challenger_cycles: bool = True
    start_from: str = "starter"
    rivals: Annotated[Names, Field(min_length=1)] | None = None
    yardsticks: Names | None = None
    guardrails: Annotated[Guardrails, BeforeValidator(lambda keys: {} if keys is None else keys)] = Guardrails()
    plateau: Annotated[PlateauPolicy, BeforeValidator(_as_plateau_keys)] = PlateauPolicy()


class Brief(FrontMatter):
    goal: str


STRAY_SETTINGS = StraySettings({"": FrontMatter, "guardrails": Guardrails, "plateau": PlateauPolicy})


def locate_brief(path: Path, workspace_root: Path, was_typed: bool = True) -> Path:
    """The user's own file comes first. Without one, `briefs/open.md` means the shipped brief."""
    places = [*[path] * was_typed, workspace_root / path]
    if path.parent == Path(shipped.BRIEFS.name):
        places.append(shipped.BRIEFS / path.name)
    for place in places:
        if place.exists():
            return place
    names = ", ".join(f"briefs/{name}.md" for name in shipped.BRIEF_NAMES)
    raise BadInput(f"{path}: there is no such file. These briefs work in any folder: {names}.")


def read_brief(path: Path) -> Brief:
    text = read_text(path, MAX_BYTES)
    if text.lstrip().startswith("+++"):
        raise BadInput(f"{path}: front matter in TOML is not read. {WHERE_SETTINGS_GO}.")
    header, prose = _split(text, path)
    front = validated(FrontMatter, parse_keys(header, path), path)
    goal = "\n".join(line.rstrip() for line in prose.strip().split("\n"))
    if not goal:
        raise BadInput(f"{path}: the brief has no goal. Write it in prose, below the front matter.")
    # Read as prose, a budget or a guardrail would silently not apply.
    lines = prose.split("\n")
    if stray := next(STRAY_SETTINGS.find(lines, front), None):
        index, key = stray
        number = text.count("\n") - prose.count("\n") + index + 1
        raise BadInput(
            f"{path}: line {number}: `{key}` is outside the front matter, "
            f"in {lines[index].strip()[:80]!r}. {WHERE_SETTINGS_GO}, or reword the line."
        )
    return Brief(**dict(front), goal=goal)


def _split(text: str, path: Path) -> tuple[str, str]:
    """The front matter, padded so that its line numbers are the file's, and the prose."""
    opening = OPENING_FENCE.match(text)
    if not opening:
        return "", text
    closing = CLOSING_FENCE.search(text, opening.end())
    if not closing:
        raise BadInput(f"{path}: the front matter never ends. Close it with a line of `---`.")
    header = "\n" * opening.group().count("\n") + text[opening.end() : closing.start()]
    return header.replace("\N{NO-BREAK SPACE}", " ").expandtabs(2), text[closing.end() :]


class _StrictLoader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{form})\Z")) for tag, form in PLAIN_SCALARS.items()]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="aliases are not supported", problem_mark=self.get_mark())
        return super().compose_node(parent, index)


def parse_keys(header: str, path: Path | str) -> dict[Any, Any]:
    try:
        keys = yaml.load(header, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BadInput(f"{path}: {line}{error.problem}. Write each setting once, as `key: value`.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path}: the front matter cannot be read as YAML: {error}") from error
    if keys is not None and not isinstance(keys, dict):
        raise BadInput(f"{path}: write each setting as `key: value`, with a space after the colon.")
    return keys or {}
