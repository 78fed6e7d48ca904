"""What the graph passes from stage to stage. Nothing in it is saved: the workspace holds all that a resume needs."""

from dataclasses import dataclass, field

from harness.run.author import Propose
from harness.run.context import Run
from harness.workflow.league_games import LeagueGames
from harness.workflow.next_brief import NextBrief
from harness.workflow.plan import Plan
from harness.workspace.gate_store import Opponent
from harness.workspace.records import Resource, Version


@dataclass(frozen=True)
class State:
    plan: Plan  # under the brief as it was last read
    run: Run
    propose: Propose | None = None  # None in a dry run, which ends before that stage
    waits: bool = False  # whether a paused line waits here for a person
    league: LeagueGames = field(default_factory=LeagueGames)
    has_run_a_cycle: bool = False
    has_cycles_left: bool = True
    is_at_plateau: bool = False
    next_brief: NextBrief | None = None  # once it has been chosen
    pool: tuple[Opponent, ...] = ()  # of the next cycle, if it grows
    wants_a_challenger: bool = False
    stopped: str | None = None  # why the run goes no further, though the line has cycles left
    ran_out_of: Resource | None = None  # if that is why

    @property
    def is_dry_run(self) -> bool:
        return self.propose is None

    @property
    def version(self) -> Version:
        """The line's latest version, as it is stored now."""
        latest = self.run.workspace.store.latest(self.run.line.name)
        assert latest
        return latest
