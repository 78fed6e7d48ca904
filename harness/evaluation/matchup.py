"""The brains that a brief names, found and checked before anything is paid for."""

import importlib.util
import re
from dataclasses import dataclass, replace
from pathlib import Path

from checks.recipe import find_recipe
from checks.size import array_lines
from harness.arenas import showcase
from harness.arenas.brain import PROJECT_PACKAGES, Brain
from harness.arenas.registry import house_brains, house_folder, load_arena
from harness.errors import BadInput, error_context, suggestion
from harness.evaluation.rulebook import rules_text
from harness.evaluation.yardsticks import chosen_yardsticks, held_out, is_copy
from harness.matches.match import Player
from harness.workspace.brief import SWITCHABLE_TOOLS, Brief, Guardrails
from harness.workspace.folder import Workspace
from harness.workspace.players import find_player, find_role
from sim.arena import Arena, Role


@dataclass(frozen=True)
class Matchup:
    reference: str
    arena: Arena
    role: Role
    rivals: tuple[Player, ...]
    sealed: tuple[Brain, ...]  # the yardsticks included
    smallest_gain: float
    held_out: tuple[str, ...]  # the name of every yardstick
    yardsticks: tuple[str, ...]  # those that the line is scored on

    @property
    def is_symmetric(self) -> bool:
        """Whether a line's brains can play each other."""
        return not self.arena.is_mixed

    def is_sealed(self, player: Player) -> bool:
        return player.brain in self.sealed


def build_matchup(brief: Brief, workspace: Workspace, line: str, is_replay: bool = False) -> Matchup:
    """A rival that the line has met before is the same brain now, even if its file has changed."""
    with error_context("`arena`"):
        reference = workspace.find_arena(brief.arena, workspace.root)
        arena = load_arena(reference)
    with error_context("`role`"):
        role = find_role(reference, brief.role)
    pinned, opposite = workspace.store.pinned_rivals(line), arena.opposite(role)
    hidden = {name: each.brain for name, each in held_out(reference, workspace.store).items()}
    with error_context("`yardsticks`"):
        yardsticks = tuple(each.name for each in chosen_yardsticks(reference, role, workspace.store, brief.yardsticks))

    def find(key: str, name: str) -> Player:
        with error_context(f"`{key}`"):
            found = pinned.get(name) or find_player(name, reference, opposite, workspace.store, workspace.root)
        return replace(found, name=name)

    names = dict.fromkeys(opposite.starter if name == "starter" else name for name in brief.rivals or role.rivals)
    rivals = tuple(find("rivals", name) for name in names)
    for rival in rivals:
        if any(is_copy(rival.brain, yardstick) for yardstick in hidden.values()):
            raise BadInput(
                f"`rivals`: `{rival.name}` is a yardstick or a near copy of one, which no author may meet. Remove it."
            )
    house = house_brains(reference)
    sealed = [
        house[name] if name in house else find("guardrails.sealed", name).brain
        for name in (*arena.sealed, *brief.guardrails.sealed)
    ]
    sealed += hidden.values()
    if reference == showcase.ARENA and not is_replay:  # a replay has no author, and may be of the showcase itself
        sealed.append(showcase.brain())
    gain = brief.smallest_gain or arena.smallest_gain
    matchup = Matchup(reference, arena, role, rivals, tuple(dict.fromkeys(sealed)), gain, tuple(hidden), yardsticks)
    _check_imports(brief, reference)
    _check_switches(brief, arena)
    for rival in rivals:
        if not matchup.is_sealed(rival) and any(is_copy(rival.brain, brain) for brain in matchup.sealed):
            raise BadInput(f"`rivals`: `{rival.name}` is a near copy of a sealed brain. Seal it too, or remove it.")
    check_prose(brief.goal, brief.guardrails, matchup)
    return matchup


def starting_player(brief: Brief, matchup: Matchup, workspace: Workspace) -> Player:
    name = brief.start_from
    with error_context("`start_from`"):
        player = find_player(name, matchup.reference, matchup.role, workspace.store, workspace.root)
    if any(is_copy(player.brain, sealed) for sealed in matchup.sealed):
        raise BadInput(f"`start_from`: `{name}` is sealed or a near copy of a sealed brain. Start from another.")
    if player.brain.is_aisoccer:
        raise BadInput(f"`start_from`: `{name}` is an ai-soccer class, which an author cannot edit. Make it a rival.")
    if problem := no_legal_step(player.brain, brief.guardrails):
        raise BadInput(f"`start_from`: `{name}` {problem}")
    return player


def no_legal_step(brain: Brain, rules: Guardrails) -> str | None:
    if not (rules.max_lines and rules.max_step):
        return None
    lines = len(brain.lines) + array_lines(brain.arrays)
    is_stuck = lines > rules.max_lines + rules.max_step
    return f"has {lines} lines, so no legal step reaches `max_lines`. Raise that." if is_stuck else None


def check_prose(prose: str, rules: Guardrails, matchup: Matchup, what: str = "goal") -> None:
    for name in matchup.held_out:
        # A user may have named one with an everyday word, which counts only when it is quoted.
        edge = r"\b" if name in house_brains(matchup.reference) else r"[`'\"]"
        if re.search(f"{edge}{re.escape(name)}{edge}", prose, re.IGNORECASE):
            raise BadInput(f"The {what} names the yardstick `{name}`, which no author may hear of. Remove it.")
    if rules.no_recipe:
        visible = (rival.brain.source for rival in matchup.rivals if not matchup.is_sealed(rival))
        public = "\n".join((rules_text(matchup.reference, matchup.role, rules), *visible))
        if recipe := find_recipe(prose, [brain.source for brain in matchup.sealed], public):
            raise BadInput(f'`guardrails.no_recipe` refuses "{recipe.passage}", as {recipe.reason}. Remove it.')


def _check_imports(brief: Brief, reference: str) -> None:
    for name in brief.guardrails.allow_imports:
        if name in PROJECT_PACKAGES or not name.isidentifier():
            raise BadInput(f"`guardrails.allow_imports`: `{name}` cannot be granted. Name a top-level library.")
        if not (spec := importlib.util.find_spec(name)):
            raise BadInput(f"`guardrails.allow_imports`: `{name}` is not installed. Install it, or remove it.")
        if any(
            house_folder(reference).resolve().is_relative_to(Path(each).resolve())
            for each in spec.submodule_search_locations or ()
        ):
            raise BadInput(
                f"`guardrails.allow_imports`: `{name}` holds the arena's yardsticks, which no brain may read."
            )


def _check_switches(brief: Brief, arena: Arena) -> None:
    known = (*SWITCHABLE_TOOLS, "diagnostics", *arena.diagnostic_groups)
    for name in brief.guardrails.switch_off:
        if name not in known:
            raise BadInput(f"`guardrails.switch_off`: `{name}` cannot be switched off. {suggestion(name, known)}")
