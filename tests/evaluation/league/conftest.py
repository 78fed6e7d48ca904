import pytest

from harness.arenas.brain import Brain
from harness.arenas.registry import load_arena
from harness.evaluation.league import members
from harness.evaluation.league.runner import Host
from harness.evaluation.league.store import Archive
from harness.matches.match import Player
from tests.scripts import STICKS


@pytest.fixture
def host(workspace, executor):
    return Host(workspace, executor)


@pytest.fixture
def archive(workspace):
    return Archive(workspace, STICKS)


@pytest.fixture
def add(archive, host):
    def adding(stem, source, **options):
        player = Player(f"{stem}.py", Brain(source))
        return members.add(archive, host.play, player, load_arena(STICKS).seats[0], **options)

    return adding
