"""Prints how a match came out, and what a change of rules did to it."""

from dataclasses import asdict

from harness.arenas.registry import load_arena
from harness.cli.terminal import estimate_json, show, show_columns, show_json
from harness.evaluation.rule_changes import RuleComparison, list_rules
from harness.matches.match import Match, MatchResult
from sim.arena import Arena


def as_json(found: MatchResult | RuleComparison) -> dict[str, object]:
    return _experiment_json(found) if isinstance(found, RuleComparison) else _result_json(found)


def show_found(found: MatchResult | RuleComparison) -> None:
    return _show_experiment(found) if isinstance(found, RuleComparison) else _show_result(found)


def show_rules(arena: Arena, in_json: bool) -> None:
    return (
        show_json({name: asdict(each) for name, each in arena.adjustable.items()})
        if in_json
        else show(list_rules(arena))
    )


def _result_json(result: MatchResult) -> dict[str, object]:
    return estimate_json(result.score) | {
        "arena": result.match.arena,
        "role": result.match.role,
        "ticks": result.ticks,
        "cpu_seconds": result.cpu_seconds,
        "forfeits": result.forfeits,
        "faults": [fault and vars(fault) for fault in (result.fault, result.opponent_fault)],
        "think_us": result.think_us,
        "seed": result.match.seed,
        "diagnostics": result.diagnostics,
        **({"trials": result.trials * result.match.games} if result.trials else {}),
    }


def _experiment_json(found: RuleComparison) -> dict[str, object]:
    """At the top it is the changed rules' result, as for any `play`."""
    shifts = {
        name: vars(each) | {"difference": each.difference.mean, "ci95": each.difference.interval}
        for name, each in found.shifts.items()
    }
    return _result_json(found.changed) | {
        "rules": dict(found.changed.match.rules),
        "standard": _result_json(found.standard),
        "difference": found.difference and estimate_json(found.difference),
        "by_seat": {seat: estimate_json(each) for seat, each in found.by_seat.items()},
        "shifts": shifts,
    }


def _show_result(result: MatchResult) -> None:
    if not _show_forfeits(result):
        show(f"{_pairing(result.match)}: {result.score} {load_arena(result.match.arena).unit}")
        show(_method(result, result.cpu_seconds))
        for name, value in result.diagnostics.items():
            show(f"  {_figure(value):>10}  {name}")


def _show_experiment(found: RuleComparison) -> None:
    match, arena = found.changed.match, load_arena(found.changed.match.arena)
    if not (change := found.difference):
        rules = "standard" if _show_forfeits(found.standard) or not _show_forfeits(found.changed) else "changed"
        return show(f"That was under the {rules} rules, and leaves nothing to compare.")
    changes = ", ".join(f"{name} {arena.adjustable[name].standard:g} → {value:g}" for name, value in match.rules)
    show(f"{_pairing(match)}, in {arena.unit}, with {changes}")
    show(f"  Standard rules  {found.standard.score}\n  Changed rules   {found.changed.score}")
    show(f"  Difference      {change}" + ", which may be none" * (change.low <= 0 <= change.high))
    for seat, each in found.by_seat.items():
        show(f"    from seat {seat:<4}{each}")
    show(
        f"{_method(found.changed, found.standard.cpu_seconds + found.changed.cpu_seconds)}. Both had the same seeds.\n"
    )
    moved = [
        (name, _figure(e.standard), _figure(e.changed), e.difference) for name, e in found.shifts.items() if e.has_moved
    ]
    if not moved:
        return show("No diagnostic clearly moved.")
    return show_columns(("Diagnostics that moved", "Standard", "Changed", "Difference"), moved)


def _show_forfeits(result: MatchResult) -> bool:
    match = result.match
    for player, fault in ((match.player, result.fault), (match.opponent, result.opponent_fault)):
        if fault:
            from harness.prompts import say  # slow to import

            show(f"{player.name} loses all {match.games} games. {say('forfeit', fault=fault)}")
    return any(result.forfeits)


def _figure(value: float) -> str:
    return f"{value:.1f}" if abs(value) >= 1 or not value else f"{value:.2g}"


def _pairing(match: Match) -> str:
    arena = load_arena(match.arena)
    count = arena.opponents(match.role)
    role = f" as {match.role}" * arena.is_mixed
    others = f"{count} × " * (count > 1)
    return f"{match.player.name}{role} against {others}{match.opponent.name}" + f" in {arena.name}" * bool(arena.crowd)


def _method(result: MatchResult, cpu_seconds: float) -> str:
    games, trials = result.match.games, result.trials
    played = f"{games:,} games" + f" of {trials} trials" * (trials > 1)
    return f"{played}, 95% {'Wilson ' * bool(trials)}interval, seed {result.match.seed}, {cpu_seconds:.2f} CPU-seconds"
