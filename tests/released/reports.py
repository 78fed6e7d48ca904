"""What a release reports about the workspace that `write.py` makes, through its commands and documented names."""

import json

from harness.history import history
from harness.workspace.folder import Workspace
from tests.scripts import cli

COMMANDS = (
    "ledger show --by version",
    "ledger audit",
    "league table --arena sticks/game.py",
    "league yardsticks --arena sticks/game.py",
    "league table --arena passrush",
    "notebook api",
    "notebook relayed",
    "compare study1",  # last, since it adds entries to the ledger
)


def reported(folder, command):
    """The JSON that a command prints. It must succeed."""
    done = cli(folder, *command.split(), "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def histories(folder, lines):
    """Each version's held-out scores and lineage cost, by line."""
    with Workspace.open(folder) as workspace:
        return {line: [_standing(each) for each in history(workspace, line)] for line in lines}


def _standing(standing):
    return {
        "name": standing.version.name,
        "brain": standing.version.brain,
        "accepted": standing.version.accepted,
        "yardsticks": {name: [score.low, score.high] for name, score in standing.yardsticks.items()},
        "lineage_usd": float(standing.lineage.total_usd),
    }
