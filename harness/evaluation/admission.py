"""Tries a brain that comes from outside: a starting brain, a rival, a teacher, or a league's new member."""

from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.evaluation.guardrails import Play, broken_contract, forfeit_in_another_format
from harness.evaluation.yardsticks import find_twin, yardsticks_in_seat
from harness.matches.match import Player
from harness.matches.trial import trial_match
from harness.prompts import say
from harness.workspace.store import Store
from sim.arena import Role


def require_playable(player: Player, reference: str, role: Role, play: Play, in_a_league: bool = False) -> None:
    """Raise BadInput if the brain forfeits a short trial.

    A league's matches are played again to verify them, so there it must also repeat itself and play every format.
    """
    match = trial_match(player, reference, role)
    [trial] = play([match])
    if trial.fault:
        raise BadInput(f"`{player.name}` cannot play. {say('forfeit', fault=trial.fault)}")
    if in_a_league and (breach := broken_contract(match, play) or forfeit_in_another_format(match, play)):
        raise BadInput(f"`{player.name}` cannot play. {breach}")


def require_no_yardstick(player: Player, reference: str, role: Role, store: Store, play: Play) -> None:
    """Raise BadInput if the brain is a yardstick in disguise."""
    yardsticks = yardsticks_in_seat(reference, role, store).values()
    if twin := find_twin(player, yardsticks, reference, role, play):
        raise BadInput(
            f"`{player.name}` plays exactly like the yardstick `{twin.name}`, or is a near copy of it. "
            "Yardsticks are held out, so use another brain."
        )


def is_house_brain(player: Player, reference: str) -> bool:
    """Whether the brain comes with the arena, and so needs no trial."""
    return player.brain in house_brains(reference).values()
