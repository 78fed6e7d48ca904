"""The brains that a brief names, found and checked before anything is paid for."""

import importlib.util
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from checks.copying import NEAR, copied_share
from checks.recipe import find_recipe
from checks.size import array_lines, canonical_lines
from harness.arenas import arena_reference, house_brains, load_arena
from harness.author.tools import SWITCHABLE
from harness.brain import Brain
from harness.brief import Brief
from harness.errors import BadInput, blaming, suggestion
from harness.matches.match import Player
from harness.players import find_player, find_role
from harness.rulebook import rules_text
from harness.workspace.folder import Workspace
from sim.arena import Arena, Role

PROJECT_PACKAGES = ("brains", "briefs", "checks", "harness", "ledger", "prompts", "recordings", "sim")


@dataclass(frozen=True)
class Cast:
    reference: str
    arena: Arena
    role: Role
    rivals: tuple[Player, ...]
    sealed: tuple[Brain, ...]  # the yardsticks included
    smallest_gain: float
    held_out: tuple[str, ...]  # the name of every yardstick

    @property
    def is_symmetric(self) -> bool:
        """Whether a line's brains can play each other."""
        return len(self.arena.roles) == 1

    def is_sealed(self, player: Player) -> bool:
        return player.brain in self.sealed


def assemble(brief: Brief, workspace: Workspace, line: str) -> Cast:
    """A rival that the line has met before is the same brain now, even if its file has changed."""
    with blaming("`arena`"):
        reference = arena_reference(brief.arena, workspace.root)
        arena = load_arena(reference)
    with blaming("`role`"):
        role = find_role(reference, brief.role)
    house, pinned = house_brains(reference), workspace.store.pinned_rivals(line)
    opposite = arena.opposite(role)
    held_out = {name: house[name] for each in arena.seats for name in each.yardsticks}

    def find(key: str, name: str) -> Player:
        with blaming(f"`{key}`"):
            found = pinned.get(name) or find_player(name, reference, opposite, workspace.store, workspace.root)
        return replace(found, name=name)

    names = dict.fromkeys(opposite.starter if name == "starter" else name for name in brief.rivals or role.rivals)
    rivals = tuple(find("rivals", name) for name in names)
    for rival in rivals:
        if any(_is_copy(rival.brain, yardstick) for yardstick in held_out.values()):
            raise BadInput(
                f"`rivals`: `{rival.name}` is a yardstick or a near copy of one, which no author may meet. Remove it."
            )
    sealed = [find("guardrails.sealed", name).brain for name in (*arena.sealed, *brief.guardrails.sealed)]
    sealed += held_out.values()
    cast = Cast(
        reference,
        arena,
        role,
        rivals,
        tuple(dict.fromkeys(sealed)),
        brief.smallest_gain or arena.smallest_gain,
        tuple(held_out),
    )
    _check_imports(brief)
    _check_switches(brief, arena)
    for rival in rivals:
        if not cast.is_sealed(rival) and any(_is_copy(rival.brain, brain) for brain in cast.sealed):
            raise BadInput(f"`rivals`: `{rival.name}` is a near copy of a sealed brain. Seal it too, or remove it.")
    _check_prose(brief, cast, held_out)
    return cast


def starting_player(brief: Brief, cast: Cast, workspace: Workspace) -> Player:
    name = brief.start_from
    with blaming("`start_from`"):
        player = find_player(name, cast.reference, cast.role, workspace.store, workspace.root)
    if any(_is_copy(player.brain, sealed) for sealed in cast.sealed):
        raise BadInput(f"`start_from`: `{name}` is sealed or a near copy of a sealed brain. Start from another.")
    rules, lines = brief.guardrails, len(canonical_lines(player.brain.tree)) + array_lines(player.brain.arrays)
    if rules.max_lines and rules.max_step and lines > rules.max_lines + rules.max_step:
        raise BadInput(f"`start_from`: `{name}` has {lines} lines, so no legal step reaches `max_lines`. Raise that.")
    return player


def _is_copy(brain: Brain, original: Brain) -> bool:
    return brain == original or copied_share(brain.tree, original.tree) >= NEAR


def _check_prose(brief: Brief, cast: Cast, yardsticks: Iterable[str]) -> None:
    for name in yardsticks:
        if re.search(rf"\b{re.escape(name)}\b", brief.goal, re.IGNORECASE):
            raise BadInput(f"The goal names the yardstick `{name}`, which no author may hear of. Remove it.")
    if brief.guardrails.no_recipe:
        visible = (rival.brain.source for rival in cast.rivals if not cast.is_sealed(rival))
        public = "\n".join((rules_text(cast.reference, cast.role, brief.guardrails), *visible))
        if recipe := find_recipe(brief.goal, [brain.source for brain in cast.sealed], public):
            raise BadInput(f'`guardrails.no_recipe` refuses "{recipe.passage}", as {recipe.reason}. Remove it.')


def _check_imports(brief: Brief) -> None:
    for name in brief.guardrails.allow_imports:
        if name in PROJECT_PACKAGES or not name.isidentifier():
            raise BadInput(f"`guardrails.allow_imports`: `{name}` cannot be granted. Name a top-level library.")
        if importlib.util.find_spec(name) is None:
            raise BadInput(f"`guardrails.allow_imports`: `{name}` is not installed. Install it, or remove it.")


def _check_switches(brief: Brief, arena: Arena) -> None:
    known = (*SWITCHABLE, "diagnostics", *arena.diagnostic_groups)
    for name in brief.guardrails.switch_off:
        if name not in known:
            raise BadInput(f"`guardrails.switch_off`: `{name}` cannot be switched off. {suggestion(name, known)}")
