"""Whether a line has stopped gaining, and which rules it is pressing against. No yardstick is consulted."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checks.intervals import Estimate
from harness import prompts
from harness.arenas.brain import BadBrain
from harness.arenas.registry import load_arena
from harness.evaluation.guardrails import size_and_step
from harness.run.context import Run
from harness.workspace.brief import Brief, Guardrails
from harness.workspace.records import Note, Version
from harness.workspace.store import Store

NEAR = 0.8  # of a cap


@dataclass(frozen=True)
class Cap:
    rule: str
    limit: float
    used: list[float]  # by each submission

    @property
    def is_near(self) -> bool:
        return 2 * sum(each >= NEAR * self.limit for each in self.used) >= len(self.used)


@dataclass(frozen=True)
class Gap:
    version: str
    rival: str
    score: Estimate


@dataclass(frozen=True)
class PlateauReport:
    line: str
    versions: list[str]  # those that were looked at
    gained: float
    least_gain: float
    unit: str
    has_stalled: bool
    pressed: list[str]  # the rules that refused something or were nearly reached, the most refusals first
    refusals: dict[str, int]
    caps: list[Cap]
    without_limits: dict[str, str]
    gap: Gap | None

    def __str__(self) -> str:
        return prompts.render("plateau", found=self)


def plateau_report(store: Store, line: str, brief: Brief | None = None, cycles: int | None = None) -> PlateauReport:
    """Over the last cycles, by default as many as the plateau rule of the line's brief looks at."""
    arena, versions = load_arena(store.line(line).arena), store.versions(line)
    brief = brief or own_brief(versions)
    cycles = cycles or brief.plateau.after
    recent = [each for each in versions[1:] if each.verdict and not each.challenge][-cycles:]
    gained = sum(each.verdict.gain.mean for each in recent if each.accepted and each.verdict and each.verdict.gain)
    least = brief.plateau.gain or brief.smallest_gain or arena.smallest_gain
    refusals = dict(Counter(rule for each in recent for rule in _refusals(store, each)).most_common())
    caps = _caps(store, recent)
    return PlateauReport(
        line=line,
        versions=[each.label for each in recent],
        gained=gained,
        least_gain=least,
        unit=arena.unit,
        has_stalled=len(recent) == cycles and gained < least,
        pressed=list(dict.fromkeys([*refusals, *(cap.rule for cap in caps if cap.is_near)])),
        refusals=refusals,
        caps=caps,
        without_limits={v.label: wish for v in recent if v.submission and (wish := v.submission.without_limits)},
        gap=_gap(store.incumbent(line), versions),
    )


def notice_plateau(run: Run, brief: Brief) -> bool:
    """Whether the line has stopped gaining. A new plateau goes to the user and the notebook.

    Cycles from before the last steer, change of brief or plateau do not count towards another, and nor
    do challengers' cycles.
    """
    store, line = run.workspace.store, run.line.name
    last, notes = store.count_versions(line), store.notes(line)
    plateaus = [note.version for note in notes if note.kind == "plateau"]
    turns = [note.version - 1 for note in notes if note.kind in ("steer", "new_brief")]
    since = max((number for number in (*plateaus, *turns) if number < last), default=1)
    if sum(not each.challenge for each in store.versions(line)[since:]) < brief.plateau.after:
        return False
    found = plateau_report(store, line, brief)
    if found.has_stalled and last not in plateaus:
        store.add_note(line, Note(version=last, text=str(found), kind="plateau"))
        run.progress.notice(str(found))
    return found.has_stalled


def own_brief(versions: Sequence[Version]) -> Brief:
    """The latest that the line ran under by a person's choice."""
    return next(each.brief for each in reversed(versions) if not each.is_detour)


def _refusals(store: Store, version: Version) -> Iterator[str]:
    """Once for each tool call or verdict in which a rule said no."""
    assert version.verdict
    guardrails = version.brief.guardrails
    for step in store.steps(version):
        for call in step.turn.calls[: len(step.results)]:
            if call.name in guardrails.withheld:
                yield "one_shot" if guardrails.one_shot else "switch_off"
        yield from (rule for rule in step.breaches if rule in Guardrails.model_fields)
    yield from (rule for rule in version.verdict.breaches if rule in Guardrails.model_fields)


def _caps(store: Store, versions: Sequence[Version]) -> list[Cap]:
    used: dict[tuple[str, float], list[float]] = {}
    for version in (each for each in versions if each.brain):
        assert version.verdict
        rules = version.brief.guardrails
        amounts = {"max_think_us": version.verdict.think_us, "max_turns": len(store.steps(version))}
        if rules.max_lines or rules.max_step:  # counting a long brain's lines is slow
            with contextlib.suppress(BadBrain, RecursionError):
                sizes = size_and_step(store.player(version).brain, store.player(store.baseline(version)).brain, rules)
                amounts = dict(zip(("max_lines", "max_step"), sizes, strict=True)) | amounts
        for rule, amount in amounts.items():
            limit = getattr(version.brief if rule == "max_turns" else rules, rule)
            if limit and amount is not None:
                used.setdefault((rule, limit), []).append(amount)
    return [Cap(rule, limit, amounts) for (rule, limit), amounts in used.items()]


def _gap(incumbent: Version, versions: Sequence[Version]) -> Gap | None:
    assert incumbent.verdict
    measured = (
        each.baseline_scores for each in reversed(versions) if each.baseline == incumbent.number and not each.challenge
    )
    scores = incumbent.verdict.against or next(filter(None, measured), {})
    rivals = [name for name in scores if name != "incumbent"]
    hardest = min(rivals, key=lambda name: scores[name].mean, default=None)
    return Gap(incumbent.label, hardest, scores[hardest]) if hardest else None
