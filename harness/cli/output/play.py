"""What `harness play` prints: how a match came out, and what a change of rules did to it."""

from harness.arenas.registry import load_arena
from harness.cli.terminal import show, show_columns
from harness.evaluation.rule_changes import RuleComparison
from harness.matches.match import Match, MatchResult
from harness.reports.match import MatchReport


def show_match(report: MatchReport) -> None:
    if report.comparison:
        _show_comparison(report.comparison)
    else:
        _show_result(report.result)


def _show_result(result: MatchResult) -> None:
    if not _show_forfeits(result):
        show(f"{_pairing(result.match)}: {result.score} {load_arena(result.match.arena).unit}")
        show(_method(result, result.cpu_seconds))
        for name, value in result.diagnostics.items():
            show(f"  {_figure(value):>10}  {name}")


def _show_comparison(found: RuleComparison) -> None:
    match, arena = found.changed.match, load_arena(found.changed.match.arena)
    if not (change := found.difference):
        rules = "standard" if _show_forfeits(found.standard) or not _show_forfeits(found.changed) else "changed"
        return show(f"That was under the {rules} rules, and leaves nothing to compare.")
    changes = ", ".join(f"{name} {arena.adjustable[name].standard:g} → {value:g}" for name, value in match.rules)
    show(f"{_pairing(match)}, in {arena.unit}, with {changes}")
    show(f"  Standard rules  {found.standard.score}\n  Changed rules   {found.changed.score}")
    doubt = ", which may be none" if change.low <= 0 <= change.high else ""
    show(f"  Difference      {change}{doubt}")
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
    """Print each side's forfeit, and return whether there was one."""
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
    role = f" as {match.role}" if arena.is_mixed else ""
    others = f"{count} × " if count > 1 else ""
    where = f" in {arena.name}" if arena.crowd else ""
    return f"{match.player.name}{role} against {others}{match.opponent.name}{where}"


def _method(result: MatchResult, cpu_seconds: float) -> str:
    games, trials = result.match.games, result.trials
    played = f"{games:,} games of {trials} trials" if trials > 1 else f"{games:,} games"
    interval = "Wilson interval" if trials else "interval"
    return f"{played}, 95% {interval}, seed {result.match.seed}, {cpu_seconds:.2f} CPU-seconds"
