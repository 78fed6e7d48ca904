"""What a workspace remembers about a line. These are stored as JSON, so a new field needs a default."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Literal

from pydantic import Field

from checks.intervals import Estimate
from checks.sequential import Outcome
from harness.matches.match import Grants
from harness.models.conversation import Message, ToolResult, ToolSpec, Turn
from harness.validation import Frozen
from harness.workspace.brief import Brief
from sim.cache import digest_of

NoteKind = Literal["note", "lesson", "dead_end"]
Event = Literal["plateau", "steer", "new_brief", "new_limits"]  # notes that are not the author's
RELAY, MCP, COMMAND = OUTSIDE_AUTHORS = ("relay", "mcp", "command")  # as stored in place of a model's name


class Provenance(Frozen):
    """The run that a replayed line repeats."""

    recording: str  # a digest of the recording and the brief
    model: str
    tokens_usd: Decimal
    estimated: bool
    total_usd: Decimal | None = None  # CPU and an unfinished last cycle included
    cycles: int | None = None


class Entrant(Frozen):
    """A brain as a league knows it."""

    name: str
    role: str
    brain: str
    grants: Grants = Grants()

    @property
    def key(self) -> str:
        """Other code under the same name is another brain."""
        return f"{self.name}@{self.brain[:12]}"


class Inheritance(Frozen):
    tokens_usd: Decimal = Decimal(0)
    cpu_usd: Decimal = Decimal(0)
    estimated: bool = False

    @property
    def usd(self) -> Decimal:
        return self.tokens_usd + self.cpu_usd


class Training(Frozen):
    """The learner that writes a line's versions."""

    method: str
    options: dict[str, str]
    teacher: Entrant | None = None
    squad: tuple[Entrant, ...] = ()
    inherited: Inheritance = Inheritance()  # the lineage of those brains

    @property
    def sources(self) -> list[str]:
        return [each.name for each in (self.teacher, *self.squad) if each]


class Line(Frozen):
    name: str
    arena: str
    role: str
    seed: int
    ancestor: tuple[str, int] | None = None  # another line's version that this one started from
    replay: Provenance | None = None
    training: Training | None = None

    @property
    def ancestors(self) -> list[str]:
        """The names of the brains that it was built on."""
        started_from = [f"{self.ancestor[0]}/v{self.ancestor[1]:03d}"] if self.ancestor else []
        return started_from + (self.training.sources if self.training else [])

    def seed_for(self, version: int, purpose: str) -> int:
        """Unrelated seeds for each use, so that the gate never plays a game that the author has seen."""
        return int(digest_of(str(self.seed), str(version), purpose)[:12], 16)


class Verdict(Frozen):
    outcome: Outcome
    reason: str  # as the author is told
    gain: Estimate | None = None  # from fresh games, if accepted
    tested_gain: Estimate | None = None  # when the test stopped
    against: dict[str, Estimate] = Field(default_factory=dict)
    games: int = 0
    fingerprint: str | None = None
    rules: str = ""  # under which its games were played
    think_us: float | None = None  # against the opponent that made it think hardest


class Diagnostics(Frozen):
    """From the gate's first games. They are kept apart from the verdict, which is read far more often."""

    candidate: dict[str, Estimate]
    incumbent: dict[str, Estimate]


class Submission(Frozen):
    saw: str
    changed: str
    predicts: str
    predicted_gain: float | None = None
    measured: tuple[str, ...]  # the measurements that it cites, in the harness's words
    without_limits: str = ""  # what the author would try if no guardrail stopped it

    @property
    def summary(self) -> str:
        return " ".join((self.saw, self.changed, self.predicts))


class Allowance(Frozen):
    """What the author is told that it has left."""

    usd: Decimal
    minutes: int
    is_short: bool  # of money or time, so that it should submit
    output_tokens: int = 0  # in one turn


class LineLimits(Frozen):
    """As in force, whether from the brief or from the command."""

    budget_usd: Decimal
    cycles: int
    max_minutes: float


class Version(Frozen):
    """Version 1 is the starting brain, and cycle N makes version N + 1."""

    line: str
    number: int
    brief: Brief
    limits: LineLimits | None = None  # when its cycle began
    model: str = ""
    parent: int | None = None
    kept_draft: int | None = None  # the version that the draft started from, if not the parent
    is_detour: bool = False  # whether its brief is the one that the line's own names for a plateau
    parents_scores: dict[str, Estimate] = Field(default_factory=dict)  # against each rival, in the opening report
    brain: str | None = None  # the author's latest draft, until the cycle ends
    summary: str = ""
    submission: Submission | None = None
    allowance: Allowance | None = None  # as the author was last told
    reminder: str | None = None  # in the latest message
    sound_draft: str | None = None  # the cycle's latest draft that passed the guardrails
    proposed: Literal["submitted", "left"] | None = None  # how the author's part ended
    verdict: Verdict | None = None
    recorded_outcome: Outcome | None = None
    recorded_usd: Decimal | None = None  # the lineage cost in the run that was recorded
    finished: bool = False

    @property
    def label(self) -> str:
        return f"v{self.number:03d}"

    @property
    def name(self) -> str:
        return f"{self.line}/{self.label}"

    @property
    def accepted(self) -> bool:
        return self.verdict is not None and self.verdict.outcome == "accepted"

    def entrant(self, role: str) -> Entrant:
        return Entrant(name=self.name, role=role, brain=str(self.brain), grants=self.brief.guardrails.grants)

    @property
    def departs_from_recording(self) -> bool:
        return self.verdict is not None and self.recorded_outcome not in (None, self.verdict.outcome)


class Opening(Frozen):
    """Stored as sent, because a provider rejects a conversation whose start has changed."""

    system: str
    tools: tuple[ToolSpec, ...]
    report: str = ""


class Step(Frozen):
    """One turn of the author, and the results of its calls so far."""

    message: Message
    turn: Turn
    results: tuple[ToolResult, ...] = ()


class Member(Frozen):
    """A user's own word on a brain's place in a league."""

    entrant: Entrant
    held_out: bool = False
    active: bool = True


class Note(Frozen):
    version: int
    text: str  # the hypothesis
    kind: NoteKind | Event = "note"
    evidence: str = ""
    measured: tuple[str, ...] = ()
    prediction: str = ""
    outcome: str = ""  # only in the harness's own notes
    replaces: tuple[str, ...] = ()


def incumbent_among(versions: Sequence[Version]) -> Version:
    return [version for version in versions if version.accepted][-1]


def newest_ancestors(names: Sequence[str], lines: Mapping[str, Line]) -> dict[str, int]:
    """Each line's newest version among these brains and all that they were built on. Any other brain has 0."""
    newest, pending, seen = dict[str, int](), list(names), set[str]()
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            line, _, number = name.partition("/v")
            if line in lines and number.isdigit():
                newest[line] = max(newest.get(line, 0), int(number))
                pending += lines[line].ancestors
            elif name not in lines:
                newest[name] = 0
    return newest
