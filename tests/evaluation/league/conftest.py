import pytest

from harness.arenas.brain import Brain
from harness.arenas.registry import load_arena
from harness.evaluation.league import members
from harness.evaluation.league.runner import LeagueRunner
from harness.evaluation.league.store import LeagueStore
from harness.matches.match import Player
from tests.scripts import STICKS


@pytest.fixture
def runner(workspace, executor):
    return LeagueRunner(workspace, executor)


@pytest.fixture
def league_store(workspace):
    return LeagueStore(workspace, STICKS)


@pytest.fixture
def add(league_store, runner):
    def adding(stem, source, **options):
        player = Player(f"{stem}.py", Brain(source))
        return members.add(league_store, runner.play, player, load_arena(STICKS).seats[0], **options)

    return adding
