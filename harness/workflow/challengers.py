"""Decides when a cycle is spent on a challenger, and what that challenger starts from and has to outdo."""

from collections.abc import Sequence
from dataclasses import replace

from harness.arenas.registry import house_brains
from harness.evaluation.pool.bank import scores_in
from harness.evaluation.pool.choice import is_troubled
from harness.matches.match import Player
from harness.run.context import Run
from harness.workspace.gate_store import Opponent
from harness.workspace.records import Challenge, Version


def is_due_a_challenger(run: Run, version: Version, pool: Sequence[Opponent], is_at_plateau: bool) -> bool:
    """Whether the pool no longer troubles the incumbent, or a plateau has had no other answer.

    A line's first and last cycles are never spent on one. Nor is the cycle after one, unless that was held back, and
    so gave the author nothing to learn from.
    """
    store, brief = run.workspace.store, version.brief
    if not brief.challenger_cycles or brief.guardrails.one_shot or version.cycle in (1, run.cycles):
        return False
    previous = store.version(version.line, version.number - 1)
    if previous.challenge and not (previous.is_held_back and has_joined(previous)):
        return False
    if is_at_plateau and brief.plateau.then == "continue":
        return True
    return not is_troubled(run.bank(brief), store.baseline(version), pool)


def as_challenger(run: Run, version: Version, pool: Sequence[Opponent]) -> Version:
    """The version as a challenger. Every second one that succeeds is held back from authors.

    Where brains can play each other, it starts from the incumbent and must beat it. Where roles differ, it starts from
    the hardest opponent that can be read, and must outdo the hardest of all.
    """
    store, bank = run.workspace.store, run.bank(version.brief)
    matchup, incumbent = bank.matchup, store.baseline(version)
    visible = [each for each in pool if not each.is_held_back] or list(pool)
    hardest = sorted(visible, key=lambda each: float(scores_in(bank.known(incumbent, each)).mean()))
    role = matchup.arena.opposite(matchup.role)
    if matchup.is_symmetric:
        first_draft = store.player(incumbent)
        to_outdo = next((each for each in visible if each.entrant.brain == incumbent.brain), hardest[0])
    else:
        players = (store.entered(each.entrant) for each in hardest if not each.is_held_back)
        readable = (each for each in players if not (matchup.is_sealed(each) or each.brain.is_aisoccer))
        first_draft = next(readable, Player(role.starter, house_brains(matchup.reference)[role.starter]))
        to_outdo = hardest[0]
    challenge = Challenge(
        first_draft=store.entrant(replace(first_draft, grants=version.brief.guardrails.grants), role.name),
        to_outdo=to_outdo.name,
        is_held_back=sum(map(has_joined, store.versions(version.line))) % 2 == 1,
    )
    return version.model_copy(update={"challenge": challenge, "parent": incumbent.number})


def has_joined(version: Version) -> bool:
    """Whether a version is a challenger that succeeded."""
    return version.verdict is not None and version.verdict.outcome == "joined"
