"""Finds the brains that a learner builds on: a teacher to imitate, or a squad to pick from."""

from collections.abc import Sequence

from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.evaluation.league.field import field
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.matchup import Matchup
from harness.evaluation.yardsticks import held_out, is_copy
from harness.matches.match import Player
from harness.workspace.folder import Workspace
from harness.workspace.players import find_player
from harness.workspace.version_names import is_version, line_of

MAX_SQUAD = 16


def find_teacher(name: str, matchup: Matchup, workspace: Workspace) -> Player:
    """The brain that a learner is to imitate. It may be sealed, since only its moves are seen."""
    teacher = find_player(name, matchup.reference, matchup.role, workspace.store)
    if any(is_copy(teacher.brain, each.brain) for each in held_out(matchup.reference, workspace.store).values()):
        raise BadInput(f"`{name}` is a yardstick or a near copy of one, and nothing is trained on those.")
    return teacher


def find_squad(names: str | None, matchup: Matchup, workspace: Workspace) -> list[Player]:
    """The brains that a coach picks from.

    By default they are the house rivals, the user's own brains and each line's incumbent, where they are in the league.
    """
    store, sealed = workspace.store, (*matchup.sealed, *workspace.store.sealed_brains())
    if names is not None:
        listed = dict.fromkeys(name.strip() for name in names.split(","))
        squad = [find_player(name, matchup.reference, matchup.role, store) for name in listed]
        for player in squad:
            if problem := _unfit(player, sealed, workspace):
                raise BadInput(f"`{player.name}` {problem}.")
    else:
        house, entrants = house_brains(matchup.reference), field(LeagueStore(workspace, matchup.reference))
        current = (e for e in entrants if not is_version(e.name) or e.name == store.incumbent(line_of(e.name)).name)
        players = (Player(e.name, house[e.name]) if e.name in house else store.entered(e) for e in current)
        squad = [each for each in players if not _unfit(each, sealed, workspace)]
    if not 2 <= len(squad) <= MAX_SQUAD:
        raise BadInput(f"A squad has 2 to {MAX_SQUAD} brains, and this has {len(squad)}. Name them with --squad.")
    return squad


def _unfit(player: Player, sealed: Sequence[Brain], workspace: Workspace) -> str | None:
    if any(is_copy(player.brain, each) for each in sealed):
        return "is sealed or held out, and a team's file holds its players' code"
    if player.brain.is_aisoccer:
        return "is an ai-soccer class, which cannot be written into a team's file"
    line = workspace.store.lines().get(line_of(player.name))
    return "is a coach's team itself" if line and line.squad else None
