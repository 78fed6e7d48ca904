"""Decides when a cycle is spent on a challenger, and what that challenger starts from and has to outdo."""

from collections.abc import Sequence
from dataclasses import replace

from harness.arenas.registry import house_brains
from harness.evaluation.guardrails import read_source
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
    if previous.challenge and not (previous.is_held_back and previous.joined):
        return False
    if is_at_plateau and brief.plateau.then == "continue":
        return True
    return not is_troubled(run.bank(brief), store.baseline(version), pool)


def first_draft(run: Run, version: Version, pool: Sequence[Opponent]) -> Player | None:
    """The brain that a challenger would start from, or None if there is none that its author may build on.

    It is the incumbent, or where roles differ, the hardest opponent that is not sealed and keeps to the guardrails.
    """
    store, matchup, guardrails = run.workspace.store, run.matchup(version.brief), version.brief.guardrails
    if matchup.is_symmetric:
        return store.player(store.baseline(version))
    starter = matchup.arena.opposite(matchup.role).starter
    players = [store.entered(each.entrant) for each in _hardest_first(run, version, pool) if not each.is_held_back]
    for player in (*players, Player(starter, house_brains(matchup.reference)[starter])):
        is_readable = not (matchup.is_sealed(player) or player.brain.is_aisoccer)
        if is_readable and not read_source(player.brain, player.brain, guardrails, matchup).breaches:
            return player
    return None


def as_challenger(run: Run, version: Version, pool: Sequence[Opponent]) -> Version:
    """The version as a challenger. Every second one that succeeds is held back from authors.

    Where brains can play each other it must beat the incumbent. Where roles differ it must outdo the hardest opponent.
    """
    store, matchup, draft = run.workspace.store, run.matchup(version.brief), first_draft(run, version, pool)
    assert draft
    incumbent, hardest = store.baseline(version), _hardest_first(run, version, pool)
    to_outdo = next((each for each in hardest if each.entrant.brain == incumbent.brain), hardest[0])
    role = matchup.arena.opposite(matchup.role).name
    challenge = Challenge(
        first_draft=store.entrant(replace(draft, grants=version.brief.guardrails.grants), role),
        to_outdo=to_outdo.name,
        is_held_back=sum(each.joined for each in store.versions(version.line)) % 2 == 1,
    )
    return version.model_copy(update={"challenge": challenge, "parent": incumbent.number})


def _hardest_first(run: Run, version: Version, pool: Sequence[Opponent]) -> list[Opponent]:
    """The pool by the incumbent's score, with those that are held back last."""
    bank, incumbent = run.bank(version.brief), run.workspace.store.baseline(version)
    return sorted(pool, key=lambda each: (each.is_held_back, float(scores_in(bank.known(incumbent, each)).mean())))
