"""Holds a brain against a brief's guardrails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from checks.imports import forbidden_imports
from checks.size import canonical_lines, step_size
from harness import prompts
from harness.brain import BadBrain, Brain, read_brain
from harness.brief import Guardrails, locate_brief, read_brief
from harness.cast import Cast, assemble, starting_player
from harness.errors import blaming
from harness.matches.match import Match, MatchResult, Player
from harness.players import find_player
from harness.rulebook import exported_upwards
from harness.workspace.folder import Workspace

# Enough games that waking the seat adds little to its time, and few enough to answer at once.
TRIAL_GAMES = 16
TRIAL_TICKS = 1000

Play = Callable[[Sequence[Match]], list[MatchResult]]


@dataclass(frozen=True)
class Inspection:
    breaches: tuple[str, ...]
    lines: int | None = None
    step: int | None = None
    think_us: float | None = None


def inspect(brain: Brain, parent: Brain, rules: Guardrails, cast: Cast, play: Play) -> Inspection:
    """No game is played for a brain whose source already breaks a rule."""
    found = _read(brain, parent, rules, cast)
    if found.breaches:
        return found
    player, ticks = Player("trial", brain, rules.grants), min(TRIAL_TICKS, cast.arena.ticks)
    [trial] = play([Match(cast.reference, player, cast.rivals[0], TRIAL_GAMES, 0, ticks, cast.role.name)])
    if trial.fault:
        return replace(found, breaches=(prompts.say("forfeit", fault=trial.fault),))
    if rules.max_think_us and trial.think_us > rules.max_think_us:
        found = replace(found, breaches=(_over("max_think_us", round(trial.think_us, 1), rules.max_think_us),))
    return replace(found, think_us=trial.think_us)


def check_file(file: Path, brief_file: Path, parent: str | None, workspace: Workspace, play: Play) -> Inspection:
    path = locate_brief(brief_file, workspace.root)
    brain, brief = read_brain(file), read_brief(path)
    with blaming(path):
        cast = assemble(brief, workspace, line="")
        before = None if parent else starting_player(brief, cast, workspace)
    before = before or find_player(str(parent), cast.reference, cast.role, workspace.store)
    return inspect(brain, before.brain, brief.guardrails, cast, play)


def _read(brain: Brain, parent: Brain, rules: Guardrails, cast: Cast) -> Inspection:
    try:
        _ = brain.program
        lines = canonical_lines(brain.tree)
    except (BadBrain, RecursionError) as error:
        return Inspection((prompts.say("not_a_brain", problem=error),))
    step = step_size(canonical_lines(parent.tree), lines) if rules.max_step else None
    sizes = (("max_lines", len(lines), rules.max_lines), ("max_step", step, rules.max_step))
    breaches = [_over(rule, size, limit) for rule, size, limit in sizes if size and limit and size > limit]
    granted = cast.arena.modules.get(rules.lookahead, ())
    if names := forbidden_imports(brain.tree, (*granted, *exported_upwards(granted), *rules.allow_imports)):
        breaches.append(prompts.say("forbidden_imports", names=names))
    return Inspection(tuple(breaches), len(lines), step)


def _over(rule: str, measured: float, limit: float) -> str:
    return prompts.say("over_limit", rule=rule, measured=measured, limit=limit)
