"""Runs a league outside any line: on the league's own account, for a few rounds or for good."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from harness.arenas.plugins import is_arena_file
from harness.arenas.registry import forget_arenas
from harness.errors import BadInput, HarnessError
from harness.evaluation.billed_play import play_billed
from harness.evaluation.league.rounds import is_continuous, lock_name, play_round, taking_a_turn
from harness.evaluation.league.store import LeagueStore, Round
from harness.matches.executor import Done, Executor, MatchProgress, Watch, unwatched
from harness.matches.match import Match, MatchResult
from harness.settings import load_settings
from harness.workspace.folder import Workspace
from ledger.cpu_meter import CpuMeter
from ledger.entries import Charge

ACCOUNT = "(league)"  # which no line can be named
NO_BUDGET = Decimal("Infinity")
SECONDS_AN_ENTRY, MAX_SECONDS_AN_ENTRY = 30, 300  # of CPU: for each worker, and in all
FIRST_PAUSE, MAX_PAUSE = 1, 300  # seconds, after a round that could not be played


@dataclass(frozen=True)
class LeagueRunner:
    """A player of rounds and other matches that are billed to one account, as overhead."""

    workspace: Workspace
    executor: Executor
    watch: Watch = unwatched
    account: str = ACCOUNT
    budget_usd: Decimal = NO_BUDGET

    def play(self, purpose: str, matches: Sequence[Match], done: Done | None = None) -> list[MatchResult]:
        """Play matches on this runner's account."""
        charge = Charge(self.account, 0, "league", purpose, overhead=True)
        step = min(SECONDS_AN_ENTRY * self.executor.size, MAX_SECONDS_AN_ENTRY)
        billing = partial(CpuMeter, self.workspace.book, charge, self.budget_usd, step=step, unseen=0)
        return play_billed(self.executor, billing, matches, self.watch, done)

    def notice(self, text: str) -> None:
        self.watch(MatchProgress(0, 0, text))

    def rounds(self, reference: str, count: int | None = 1, games: int | None = None) -> Iterator[Round]:
        """Play rounds, and yield each as it ends.

        With no count it never ends, and outlasts a failure or a broken edit. Each round reads the settings anew.
        """
        league_store, pause = LeagueStore(self.workspace, reference), FIRST_PAUSE
        with contextlib.ExitStack() as stack:
            if count is None:
                if not stack.enter_context(self.workspace.try_named_lock(lock_name(league_store, "continuous"))):
                    raise BadInput("This league is already being played continuously.")
            elif is_continuous(league_store):
                raise BadInput("This league is being played continuously, so its rounds need no other command.")
            for _ in itertools.count() if count is None else range(count):
                try:
                    league_store = self._reloaded(league_store)
                    round_games = games or self.workspace.settings.league.games
                    with taking_a_turn(league_store, is_wanted=lambda: True, notice=self.notice):
                        played = play_round(league_store, self.play, round_games)
                except HarnessError as error:
                    if count is not None:
                        raise
                    self.notice(f"{error} Trying again in {pause} s.")
                    time.sleep(pause)
                    pause = min(2 * pause, MAX_PAUSE)
                else:
                    pause = FIRST_PAUSE
                    yield played

    def _reloaded(self, league_store: LeagueStore) -> LeagueStore:
        try:
            self.workspace.use_settings(load_settings(self.workspace.root))
        except BadInput as error:
            self.notice(f"{error} The last good settings stay in force.")
        if not is_arena_file(league_store.reference):
            return league_store
        forget_arenas()
        current = LeagueStore(self.workspace, league_store.reference)
        if current.rules != league_store.rules:
            self.executor.pool.stop_idle()  # which hold the old rules
            self.notice("The arena file has changed, so the league starts again under its new rules.")
        return current
