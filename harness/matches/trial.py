"""The short match in which a brain is first tried."""

from harness.arenas.registry import house_brains, load_arena
from harness.matches.match import Match, Player
from sim.arena import Role

# Enough games that waking the seat adds little to its time, and few enough to answer at once.
TRIAL_GAMES, TRIAL_TICKS = 16, 1000


def trial_match(player: Player, reference: str, role: Role) -> Match:
    """A player against the starter of the role that opposes it."""
    arena = load_arena(reference)
    name, ticks = arena.opposite(role).starter, min(TRIAL_TICKS, arena.ticks)
    return Match(reference, player, Player(name, house_brains(reference)[name]), TRIAL_GAMES, 0, ticks, role.name)
