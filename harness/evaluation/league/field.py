"""Chooses the brains that play in a league's next round."""

from collections import Counter
from collections.abc import Iterator

from harness.arenas.registry import game_of, house_brains
from harness.evaluation.league.store import LeagueStore
from harness.workspace.records import Entrant, Version
from harness.workspace.version_names import is_version

MAX_FIELD = 64


def house_entrants(league_store: LeagueStore) -> list[Entrant]:
    """The arena's starters and house rivals, each in its role."""
    arena, house = league_store.arena, house_brains(league_store.reference)
    roles = {role.starter: role.name for role in arena.roles.values()}
    for role in arena.roles.values():
        roles |= dict.fromkeys(role.rivals, arena.opposite(role).name)
    return [Entrant(name=name, role=role, brain=house[name].id) for name, role in roles.items()]


def accepted(league_store: LeagueStore) -> Iterator[tuple[Version, Entrant]]:
    """The arena's accepted versions, the most recent first."""
    store = league_store.workspace.store
    lines = {
        name: each for name, each in store.lines().items() if game_of(each.arena) == game_of(league_store.reference)
    }
    for version in store.accepted_versions():
        if (line := lines.get(version.line)) and line.role in league_store.arena.roles:
            yield version, version.entrant(line.role)


def field(league_store: LeagueStore) -> list[Entrant]:
    """The next round's entrants: the house rivals, the user's own, the newest versions and the title holders.

    A yardstick is never one.
    """
    members = league_store.workspace.store.members(league_store.reference)
    entrants = {each.name: each for each in (*house_entrants(league_store), *_newest(league_store, set(members)))}
    for holder in league_store.holders().values():
        if is_version(holder.name):  # which keeps its place for as long as its title
            entrants[holder.name] = holder
    for name, member in members.items():
        entrants.setdefault(name, member.entrant)
        if member.held_out or not member.active:
            del entrants[name]
    # An arena file may have renamed a role.
    return [each for each in entrants.values() if each.role in league_store.arena.roles]


def _newest(league_store: LeagueStore, placed: set[str]) -> list[Entrant]:
    """The newest accepted versions that have room. Each line's newest comes before any line's second."""
    settings, seen = league_store.workspace.settings.league, Counter[str]()
    ranked: list[tuple[int, int, Entrant]] = []
    for version, entrant in accepted(league_store):
        if version.number > 1 and entrant.name not in placed and seen[version.line] < settings.versions_per_line:
            ranked.append((seen[version.line], len(ranked), entrant))
            seen[version.line] += 1
    return [entrant for _, _, entrant in sorted(ranked)[: settings.most_versions]][::-1]
