"""Finds an arena's yardsticks, and tells whether another brain is one in disguise."""

import ast
import functools
from collections.abc import Callable, Iterable, Sequence

from checks.copying import NEAR, copied_share
from harness import shipped
from harness.arenas.brain import Brain
from harness.arenas.bundle import class_with_bases
from harness.arenas.registry import house_brains, load_arena
from harness.errors import BadInput, suggestion
from harness.matches.match import Match, MatchResult, Player
from harness.workspace.store import Store
from sim.arena import Role

POLICIES = ("soccer_network", "soccer_words", "territory_network", "passrush_tables")
TWIN_GAMES = 4  # they stop at the first move that differs


def held_out(reference: str, store: Store) -> dict[str, Player]:
    """Every yardstick of the arena. One that the user has retired is still held out."""
    house, members = house_brains(reference), store.members(reference)
    found = {name: Player(name, house[name]) for role in load_arena(reference).seats for name in role.yardsticks}
    return {name: store.entered(each.entrant) for name, each in members.items() if each.held_out} | found


def yardsticks_in_seat(reference: str, role: Role, store: Store) -> dict[str, Player]:
    """The yardsticks that play this role themselves."""
    arena, members = load_arena(reference), store.members(reference)
    house = {name for each in arena.seats if arena.opposite(each) == role for name in each.yardsticks}
    return {
        name: player
        for name, player in held_out(reference, store).items()
        if name in house or (name in members and members[name].entrant.role == role.name)
    }


def chosen_yardsticks(reference: str, role: Role, store: Store, names: Sequence[str] | None = None) -> list[Player]:
    """The yardsticks that a brain in this role is scored against: the named ones, or else all that are not retired."""
    known = yardsticks_in_seat(reference, load_arena(reference).opposite(role), store)
    members = store.members(reference)
    for name in names or ():
        if name not in known:
            choices = suggestion(name, known) if known else "This arena has none."
            raise BadInput(
                f"`{name}` is not a yardstick. {choices} Add your own with `harness league add --yardstick`."
            )
    if names is None:
        house = [name for name in known if name not in members]
        names = house + [name for name in known if name in members and members[name].active]
    return [known[name] for name in dict.fromkeys(names)]


def is_copy(brain: Brain, original: Brain) -> bool:
    """Whether a brain is the original, or a near copy of its code."""
    public = (each.tree for each in learners_code())
    if brain == original or copied_share(_own_code(brain), _own_code(original), public) >= NEAR:
        return True
    return brain.arrays == original.arrays and brain.lines == original.lines


@functools.cache
def learners_code() -> list[Brain]:
    """The code that all of a learner's brains have in common, which says nothing about copying."""
    sources = ((shipped.BRAINS / "learners" / f"{name}.py").read_text(encoding="utf-8") for name in POLICIES)
    return [Brain(f"{source}\nmove = act\n") for source in sources]


def _own_code(brain: Brain) -> ast.AST:
    return class_with_bases(brain.arrays) if brain.is_aisoccer else brain.tree


def find_twin(
    player: Player,
    others: Iterable[Player],
    reference: str,
    role: Role,
    play: Callable[[Sequence[Match]], list[MatchResult]],
) -> Player | None:
    """The brain among `others` that the player is a near copy of, or that makes all the same moves."""
    candidates, starter = list(others), load_arena(reference).opposite(role).starter
    if copied := next((each for each in candidates if is_copy(player.brain, each.brain)), None):
        return copied
    opponent = Player(starter, house_brains(reference)[starter])
    results = play(
        [Match(reference, player, opponent, TWIN_GAMES, seed=0, role=role.name, shadow=each) for each in candidates]
    )
    alike = (r for r in results if not (any(r.forfeits) or r.comparison.fault or r.comparison.difference))
    return next((result.match.shadow for result in alike), None)
