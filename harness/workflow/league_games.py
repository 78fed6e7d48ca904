"""Plays the league and yardstick games that a line's finished versions are owed, in the background or at once."""

from harness.arenas.registry import formats_of
from harness.evaluation.league import scorecards
from harness.evaluation.league.rounds import play_debut
from harness.evaluation.league.store import LeagueStore
from harness.matches.worker_pool import Priority
from harness.run.background import Background
from harness.run.context import Run
from harness.workspace.records import OwedGames, Version

EVERY_KIND: tuple[OwedGames, ...] = ("round", "yardsticks")  # in the order that they are played


def owed(run: Run, kinds: tuple[OwedGames, ...] = EVERY_KIND) -> list[tuple[Version, OwedGames]]:
    """The line's finished versions that are owed games of these kinds, each with the kind."""
    versions = [each for each in run.workspace.store.versions(run.line.name) if each.finished]
    return [(version, kind) for kind in kinds for version in versions if kind in version.owed]


class LeagueGames:
    """One run's league and yardstick games. What the background leaves undone, for any reason, stays owed."""

    def __init__(self) -> None:
        self._background: Background[None] | None = None

    def start(self, run: Run) -> None:
        """Play what is owed in the background, unless that is already going on."""
        if not self._background or self._background.has_ended:
            self._background = Background(run, "league", Priority.LEAGUE, _play_owed)

    def catch_up(self, run: Run, kinds: tuple[OwedGames, ...] = EVERY_KIND) -> None:
        """Return once no games of these kinds are owed. If the background met a limit or an error, it shows here."""
        if self._background:
            self._background.wait(run, until=lambda: not owed(run, kinds))
            run.show_bill()
        _play_owed(run, kinds)

    def stop(self) -> None:
        if self._background:
            self._background.stop()


def _play_owed(run: Run, kinds: tuple[OwedGames, ...] = EVERY_KIND) -> None:
    while waiting := owed(run, kinds):
        version, kind = waiting[0]
        billed = run.billed_to("league", version.number)
        if kind == "round":
            league_store = LeagueStore(run.workspace, run.line.arena)
            play_debut(league_store, billed.play, version.name, run.deadline.check, run.progress.notice)
        else:
            _score_on_the_yardsticks(billed, version)
        run.workspace.store.save(version, owed=tuple(each for each in version.owed if each != kind))


def _score_on_the_yardsticks(run: Run, version: Version) -> None:
    """Score the line's start, and the version if it was accepted, in every format."""
    workspace = run.workspace
    names = workspace.store.version(run.line.name, 1).name, version.name
    for reference in formats_of(run.line.arena):
        league_store = LeagueStore(workspace, reference)
        scored = [each for each in scorecards.subjects(league_store) if each.entrant.name in names]
        scorecards.score(league_store, run.play, scored, workspace.settings.league.yardstick_games, visible=False)
    for card in scorecards.scorecards_of(LeagueStore(workspace, run.line.arena), run.line.name):
        if card.name == version.name:
            for name, estimate in card.yardsticks.items():
                run.progress.show(score=f"{card.name} scores {estimate} against the yardstick {name}")
