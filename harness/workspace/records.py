"""What a workspace remembers about a line. These are stored as JSON, so a new field needs a default."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from pydantic import Field

from checks.fixed_gate import Outcome
from checks.intervals import Estimate
from harness.matches.match import Grants
from harness.models.conversation import Message, ToolResult, ToolSpec, Turn
from harness.validation import Frozen
from harness.workspace.brief import Brief, PoolKind
from harness.workspace.version_names import VersionName
from ledger.totals import Totals
from sim.cache import digest_of

VerdictOutcome = Outcome | Literal["joined"]  # as a challenger joins the pool
Merit = Literal["fixes_forfeit", "faster", "shorter"]  # for which a version is accepted if it is no worse
NoteKind = Literal["note", "lesson", "dead_end"]
Event = Literal["plateau", "steer", "new_brief", "new_limits"]  # notes that are not the author's
Resource = Literal["time", "money"]
Ending = Resource | Literal["cycles"]  # what a run has run out of
OwedGames = Literal["round", "yardsticks"]
DEMO = "demo-"  # starts the name of every replayed line
RELAY, MCP, COMMAND = OUTSIDE_AUTHORS = ("relay", "mcp", "command")  # as stored in place of a model's name


class Replay(Frozen):
    """The run that a replayed line repeats."""

    recording: str  # a digest of the recording and the brief
    model: str
    tokens_usd: Decimal
    estimated: bool
    total_usd: Decimal | None = None  # CPU and an unfinished last cycle included
    cycles: int | None = None
    outside_author: bool = False  # in the line or its ancestors, whichever model ended each cycle

    @property
    def cost(self) -> Totals:
        """The lineage cost of the whole recorded line."""
        cpu_usd = (self.total_usd or self.tokens_usd) - self.tokens_usd
        return Totals(self.tokens_usd, cpu_usd, estimated=self.estimated)

    @property
    def had_outside_author(self) -> bool:
        return self.outside_author or any(model in OUTSIDE_AUTHORS for model in self.model.split(", "))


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


class Training(Frozen):
    """The learner that writes a line's versions."""

    method: str
    options: dict[str, str]
    teacher: Entrant | None = None
    squad: tuple[Entrant, ...] = ()

    @property
    def sources(self) -> list[str]:
        return [each.name for each in (self.teacher, *self.squad) if each]


class Line(Frozen):
    name: str
    arena: str
    role: str
    seed: int
    ancestor: VersionName | None = None  # another line's version that this one started from
    replay: Replay | None = None
    training: Training | None = None
    gate_pool: PoolKind = "fixed"  # unless its brief says. Lines from before pools could grow have no value stored

    @property
    def ancestors(self) -> list[str]:
        """The names of the brains that it was built on."""
        started_from = [str(self.ancestor)] if self.ancestor else []
        return started_from + (self.training.sources if self.training else [])

    @property
    def squad(self) -> tuple[Entrant, ...]:
        """The brains whose code is written into this line's own, if it is a coach's."""
        return self.training.squad if self.training else ()

    @property
    def why_no_author(self) -> str | None:
        """What it is, if no model writes its versions, as in "a replay"."""
        if self.replay:
            return "a replay"
        return "a learner's line" if self.training else None

    def written_by(self, versions: "Sequence[Version]") -> str:
        """The models or the learner that wrote these versions of it. For a replay, those that were recorded."""
        if self.replay:
            return self.replay.model
        return ", ".join(dict.fromkeys(version.model for version in versions if version.model))

    def seed_for(self, version: int, purpose: str) -> int:
        """Unrelated seeds for each use, so that the gate never plays a game that the author has seen."""
        return int(digest_of(str(self.seed), str(version), purpose)[:12], 16)


class Verdict(Frozen):
    outcome: VerdictOutcome
    reason: str  # as the author is told
    merit: Merit | None = None  # if it was tested for being no worse
    breaches: tuple[str, ...] = ()  # the guardrails that it broke
    gain: Estimate | None = None  # from fresh games, if accepted
    tested_gain: Estimate | None = None  # when the test stopped
    against: dict[str, Estimate] = Field(default_factory=dict)
    held_back: dict[str, Estimate] = Field(default_factory=dict)  # as `against`, but never for an author
    practice_gap: Estimate | None = None  # how much lower it scores against those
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


class Challenge(Frozen):
    """What a challenger's cycle is for. Its brain is meant to beat the version's baseline, and never to replace it."""

    first_draft: Entrant  # in the role that opposes the line's
    to_outdo: str  # the opponent in the pool that it must trouble the incumbent more than
    is_held_back: bool  # so that no later author meets it, reads it or hears what its own author found


class CallPlace(Frozen):
    """Where a tool call is in its cycle's transcript."""

    turn: int = 0
    index: int = 0  # among that turn's calls

    def __str__(self) -> str:
        return f"{self.turn}-{self.index}"


class Job(Frozen):
    """A long call that the author has started in the background."""

    label: str
    place: CallPlace
    draft: str  # the id of the brain that was the draft then
    is_open: bool = True  # until it is collected or cancelled


class Version(Frozen):
    """One candidate of a line, and what became of it. Version 1 is the starting brain."""

    line: str
    number: int
    cycle: int = 0  # that made it, or 0 for the starting brain
    brief: Brief
    limits: LineLimits | None = None  # when its cycle began
    model: str = ""
    parent: int | None = None  # the version that its first draft was a copy of
    baseline: int | None = None  # the version that it had to beat, which was the incumbent when its cycle began
    gate_pool: PoolKind = "fixed"  # that it is judged against
    challenge: Challenge | None = None  # if it is a challenger
    is_detour: bool = False  # whether its brief is the one that the line's own names for a plateau
    baseline_scores: dict[str, Estimate] = Field(default_factory=dict)  # against each rival, in the opening report
    brain: str | None = None  # the author's latest draft, until the cycle ends
    summary: str = ""
    submission: Submission | None = None
    allowance: Allowance | None = None  # as the author was last told
    reminder: str | None = None  # in the latest message
    sound_draft: str | None = None  # the cycle's latest draft that passed the guardrails
    jobs: tuple[Job, ...] = ()
    proposed: Literal["submitted", "left"] | None = None  # how the author's part ended
    ran_out_of: Resource | None = None  # if that is why it ended
    verdict: Verdict | None = None
    recorded_outcome: VerdictOutcome | None = None
    recorded_merit: Merit | None = None
    recorded_usd: Decimal | None = None  # the lineage cost in the run that was recorded
    finished: bool = False
    owed: tuple[OwedGames, ...] = ()  # games that a finished version has yet to play

    @property
    def label(self) -> str:
        return VersionName(self.line, self.number).label

    @property
    def name(self) -> str:
        return str(VersionName(self.line, self.number))

    @property
    def accepted(self) -> bool:
        return self.verdict is not None and self.verdict.outcome == "accepted"

    @property
    def joined(self) -> bool:
        """Whether it is a challenger that succeeded, and so joined the pool."""
        return self.verdict is not None and self.verdict.outcome == "joined"

    @property
    def is_held_back(self) -> bool:
        return self.challenge is not None and self.challenge.is_held_back

    def role(self, line_role: str) -> str:
        """The role that its brain plays, in a line that plays this one."""
        return self.challenge.first_draft.role if self.challenge else line_role

    def entrant(self, line_role: str) -> Entrant:
        role = self.role(line_role)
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
    breaches: tuple[str, ...] = ()  # the guardrails that its calls ran into, each once for each call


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
    from_line: str = ""  # that wrote it, if this line inherited it
