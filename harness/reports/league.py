"""The reports of a league's rounds and titles. Its table, matrix and scorecards are in `evaluation/league/`."""

from dataclasses import dataclass

from harness.evaluation.league.store import LeagueStore, Round, StoredMatch, TitleChange
from harness.workspace.lineage_cost import Lineages


@dataclass(frozen=True)
class Title:
    """A brain's taking of the title."""

    round: int
    change: TitleChange
    outside_author: bool

    def json_fields(self) -> dict[str, object]:
        return {
            "round": self.round,
            **self.change.holder.model_dump(include={"name", "role", "brain"}),
            "previous": self.change.previous and self.change.previous.name,
            "lead": self.change.lead,
            "outside_author": self.outside_author,
        }


@dataclass(frozen=True)
class RoundReport:
    """A round that has been played."""

    number: int
    brains: int
    matches: list[StoredMatch]
    titles: list[Title]

    def json_fields(self) -> dict[str, object]:
        return {"round": self.number, "brains": self.brains, "matches": len(self.matches), "titles": self.titles}


def read_titles(league_store: LeagueStore) -> list[Title]:
    """Every change of title, the oldest first."""
    lineages = Lineages(league_store.workspace)
    return [
        Title(number, change, lineages.has_outside_author(change.holder.name))
        for number, change in league_store.crownings()
    ]


def read_round(league_store: LeagueStore, played: Round) -> RoundReport:
    lineages = Lineages(league_store.workspace)
    titles = [Title(played.number, each, lineages.has_outside_author(each.holder.name)) for each in played.crownings]
    return RoundReport(played.number, len(played.field), league_store.matches(played.number), titles)


def match_fields(match: StoredMatch) -> dict[str, object]:
    """The JSON keys of a stored match that has been played."""
    assert match.outcome
    facts = {"id": match.id, "round": match.round, "arena": match.arena, "rules": match.rules}
    return facts | match.fixture.model_dump() | match.outcome.model_dump()
