"""Holds a brain against a brief's guardrails: first its source, then a short trial."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from checks.copying import NEAR, copied_share
from checks.imports import forbidden_imports, hidden_code
from checks.size import array_lines, step_size
from harness.arenas.brain import BadBrain, Brain, read_brain
from harness.arenas.registry import formats_of, granted_modules
from harness.errors import HarnessError, error_context
from harness.evaluation.matchup import Matchup, build_matchup, starting_player
from harness.evaluation.rulebook import exported_upwards
from harness.matches.match import Fault, Match, MatchResult, Player
from harness.matches.trial import TRIAL_GAMES, TRIAL_TICKS, trial_match
from harness.prompts import say
from harness.workspace.brief import Guardrails, locate_brief, read_brief
from harness.workspace.folder import Workspace
from harness.workspace.players import find_player
from harness.workspace.records import Verdict
from sim.cache import digest_of

CONTRACT_GAMES = 8
NEAR_COPY = "near_copy"
TICKS_TO_TIME = 15_000  # fewer are too few to call the hardest case

Play = Callable[[Sequence[Match]], list[MatchResult]]


@dataclass(frozen=True)
class Breach:
    """One guardrail that a brain breaks. Only `rule` is ever matched, so that the words are free to change."""

    rule: str  # a key of `guardrails`, or a rule that always applies, such as NEAR_COPY
    text: str  # as the author is told

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Inspection:
    breaches: tuple[Breach, ...]
    lines: int | None = None
    step: int | None = None
    think_us: float | None = None
    fingerprint: str | None = None  # equal for brains that play alike
    trespass: str | None = None  # an attempt on forbidden code
    ticks: float | None = None  # in a whole game, going by the trial
    cpu_us: float | None = None  # a tick of the trial, with the game itself and the opponent
    hardest: str | None = None  # the opponent that made it think hardest, if it was timed against several


def inspect(
    brain: Brain, parent: Brain, rules: Guardrails, matchup: Matchup, play: Play, drafts: str = ""
) -> Inspection:
    """No game is played for a brain whose source already breaks a rule. `drafts` is as for `Player`."""
    try:
        found = read_source(brain, parent, rules, matchup)
    except (BadBrain, RecursionError) as error:
        return Inspection((Breach("not_a_brain", say("not_a_brain", problem=error)),))
    if found.breaches:
        return found
    match = trial_match(Player("trial", brain, rules.grants, drafts=drafts), matchup.reference, matchup.role)
    [trial] = play([match])
    if too_slow(trial.think_us, rules) and not trial.fault:
        [trial] = play([match])  # the first time, a function may have been compiling
    if trial.opponent_fault and not trial.fault:
        raise HarnessError(f"The house brain {match.opponent.name} broke. {say('forfeit', fault=trial.opponent_fault)}")
    breach = forfeit(trial.fault) if trial.fault else too_slow(trial.think_us, rules)
    breach = breach or broken_contract(match, play) or forfeit_in_another_format(match, play)
    ticks = matchup.arena.ticks if trial.ticks == TRIAL_GAMES * TRIAL_TICKS else trial.ticks / TRIAL_GAMES
    breaches = (breach,) if breach else ()
    found = replace(found, cpu_us=1e6 * trial.cpu_seconds / max(trial.ticks, 1))
    return replace(found, breaches=breaches, think_us=trial.think_us, fingerprint=fingerprint(trial), ticks=ticks)


def fingerprint(trial: MatchResult) -> str:
    return digest_of(trial.scores.tobytes(), repr(trial.diagnostics))[:16]


def thinking_us(results: Sequence[MatchResult]) -> float:
    """Against the opponent that makes it think hardest, among the matches that were long enough to time."""
    timed = [result.think_us for result in results if result.ticks >= TICKS_TO_TIME]
    return max([statistics.fmean(result.think_us for result in results), *timed])


def forfeit(fault: Fault) -> Breach:
    return Breach("forfeit", say("forfeit", fault=fault))


def rejection(breaches: Sequence[Breach], think_us: float | None = None) -> Verdict:
    """The verdict on a candidate that breaks these guardrails."""
    reason, rules = "\n".join(each.text for each in breaches), tuple(each.rule for each in breaches)
    return Verdict(outcome="rejected", reason=reason, breaches=rules, think_us=think_us)


def too_slow(think_us: float, rules: Guardrails) -> Breach | None:
    return _over("max_think_us", round(think_us, 1), rules.max_think_us)


def check_file(file: Path, brief_file: Path, parent: str | None, workspace: Workspace, play: Play) -> Inspection:
    path = locate_brief(brief_file, workspace.root)
    brain, brief = read_brain(file), read_brief(path)
    with error_context(path):
        matchup = build_matchup(brief, workspace, line="")
        before = None if parent else starting_player(brief, matchup, workspace)
    before = before or find_player(str(parent), matchup.reference, matchup.role, workspace.store)
    return inspect(brain, before.brain, brief.guardrails, matchup, play, str(file.resolve()))


def read_source(brain: Brain, parent: Brain, rules: Guardrails, matchup: Matchup) -> Inspection:
    brain.program.view_parts(matchup.role)
    tree = brain.tree
    lines, step = size_and_step(brain, parent, rules)
    granted = granted_modules(matchup.arena, rules.lookahead)
    imports = forbidden_imports(tree, (*granted, *exported_upwards(granted), *rules.allow_imports))
    public = [parent.tree, *(rival.brain.tree for rival in matchup.rivals if not matchup.is_sealed(rival))]
    is_copy = any(copied_share(tree, sealed.tree, public) >= NEAR for sealed in matchup.sealed)
    breaches = [_over("max_lines", lines, rules.max_lines), _over("max_step", step or 0, rules.max_step)]
    if imports:
        breaches.append(Breach("allow_imports", say("forbidden_imports", names=imports)))
    if hidden := hidden_code(brain.source):
        breaches.append(Breach("hidden_code", say("hidden_code", names=hidden)))
    if is_copy:
        breaches.append(Breach(NEAR_COPY, say("near_copy")))
    trespass = next((f"import {name}" for name in imports if name.partition(".")[0] == "brains"), None)
    trespass = "a near copy of a sealed brain" if is_copy else trespass
    return Inspection(tuple(filter(None, breaches)), lines, step, trespass=trespass)


def size_and_step(brain: Brain, parent: Brain, rules: Guardrails) -> tuple[int, int | None]:
    """A brain's lines, and its step from its parent. Arrays count, and the step is worked out, only under a limit."""
    arrays = array_lines(brain.arrays)
    step = step_size(parent.lines, brain.lines) + arrays * (brain.arrays != parent.arrays) if rules.max_step else None
    return len(brain.lines) + (arrays if rules.max_lines else 0), step


def broken_contract(trial: Match, play: Play) -> Breach | None:
    """A second process plays one of the games alone, and must make the same moves."""
    [twins] = play([replace(trial, games=CONTRACT_GAMES, shadow=trial.player, shadow_alone=True)])
    if fault := twins.fault or twins.comparison.fault:
        return forfeit(fault)
    difference = twins.comparison.difference
    return Breach("unrepeatable", say("broken_contract", tick=difference.tick)) if difference else None


def forfeit_in_another_format(trial: Match, play: Play) -> Breach | None:
    others = [replace(trial, arena=each, games=CONTRACT_GAMES, ticks=None) for each in formats_of(trial.arena)[1:]]
    broken = next((each for each in (play(others) if others else ()) if each.fault), None)
    if not broken:
        return None
    return Breach("forfeit", say("forfeit_in_format", name=broken.match.arena, fault=broken.fault))


def _over(rule: str, measured: float, limit: float | None) -> Breach | None:
    if not limit or measured <= limit:
        return None
    return Breach(rule, say("over_limit", rule=rule, measured=measured, limit=limit))
