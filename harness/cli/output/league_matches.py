"""Prints yardstick scores, stored matches and what became of them when played again."""

from collections.abc import Mapping, Sequence

from checks.intervals import Estimate, mean_score
from harness.arenas.registry import load_arena
from harness.cli.terminal import estimate_json, marked, show, show_columns, show_json, show_outside_note
from harness.evaluation.league.scorecards import Scorecard
from harness.evaluation.league.store import StoredMatch
from harness.evaluation.league.verification import Verification

NOBODY = "There is no brain of yours to score. Try `harness league add FILE.py`, or --all for the house brains."


def show_cards(by_format: Mapping[str, Sequence[Scorecard]], unit: str, as_json: bool) -> None:
    if as_json:
        return show_json([_card_json(card) | {"arena": name} for name, each in by_format.items() for card in each])
    if not (cards := [card for each in by_format.values() for card in each]):
        return show(NOBODY)
    names = list(dict.fromkeys(name for card in cards for name in card.yardsticks))
    rows = [
        (
            marked(card.name, card.outside_author) + f" in {form}" * (len(by_format) > 1),
            *(card.yardsticks.get(name, "") for name in names),
            (card.held_out or "") if card.has_yardsticks else "not held out",
            *(card.visible or "", card.gap or ""),
        )
        for form, each in by_format.items()
        for card in each
    ]
    show_columns(("Brain", *names, "Held out", "Visible", "Gap"), rows)
    show(f"\nScores are in {unit}, with 95% intervals. Visible is the mean against the rivals.")
    if any(card.gap for card in cards):
        show("Gap is visible less held out. If it grows under one brief, the line may be fitting its rivals.")
    if broken := dict.fromkeys(name for card in cards for name in card.forfeited):
        show(f"Scores are missing where an opponent forfeited: {', '.join(broken)}. `harness league retire` drops one.")
    if not all(card.has_yardsticks for card in cards):
        show("With no yardstick, a score is not held out. Add one with `harness league add FILE.py --yardstick`.")
    return show_outside_note(any(card.outside_author for card in cards))


def _card_json(card: Scorecard) -> dict[str, object]:
    means: dict[str, Estimate | None] = {"held_out": card.held_out, "visible": card.visible, "gap": card.gap}
    yardsticks = {name: estimate_json(each) for name, each in card.yardsticks.items()}
    return (
        vars(card) | {name: each and estimate_json(each) for name, each in means.items()} | {"yardsticks": yardsticks}
    )


def show_matches(matches: Sequence[StoredMatch], as_json: bool) -> None:
    if as_json:
        return show_json([_match_json(each) for each in matches])
    rows = [
        (
            each.id,
            each.round or "",
            each.fixture.player.key,
            each.fixture.opponent.key,
            _score(each),
            *(each.fixture.games, each.rules, each.fixture.seed),
        )
        for each in matches
    ]
    headings = ("Match", "Round", "Brain", "Against", "Score", "Games", "Rules", "Seed")
    return show_columns(headings, rows, (2, 3)) if rows else show("No match has been played. Try: harness league round")


def _score(match: StoredMatch) -> object:
    assert match.outcome
    trials = load_arena(match.arena).trials(match.fixture.ticks)
    return "forfeit" if any(match.outcome.faults) else mean_score(match.outcome.scores, trials)


def _match_json(match: StoredMatch) -> dict[str, object]:
    assert match.outcome
    facts = {"id": match.id, "round": match.round, "arena": match.arena, "rules": match.rules}
    return facts | match.fixture.model_dump() | match.outcome.model_dump()


def show_findings(findings: Sequence[Verification], as_json: bool) -> None:
    if as_json:
        return show_json([{"id": each.match.id, "state": each.state, "detail": each.detail} for each in findings])
    failed = [each for each in findings if each.state != "same"]
    for each in failed:
        fixture = each.match.fixture
        show(
            f"Match {each.match.id}, {fixture.player.name} against {fixture.opponent.name}: {each.state}. {each.detail}"
        )
    return show(f"{len(findings) - len(failed):,} of {len(findings):,} matches gave exactly their stored scores.")
