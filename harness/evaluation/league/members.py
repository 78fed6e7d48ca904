"""Adds the user's own rivals and yardsticks to a league, and retires brains from it."""

import contextlib
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.arenas import showcase
from harness.arenas.brain import BadBrain
from harness.arenas.plugin_check import RESERVED_NAMES
from harness.arenas.registry import game_of, house_brains
from harness.errors import BadInput, suggestion
from harness.evaluation.admission import require_no_yardstick, require_playable
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.field import MAX_FIELD, accepted, field, house_entrants
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.yardsticks import find_twin, held_out, is_copy, yardsticks_in_seat
from harness.matches.match import Player
from harness.workspace.players import is_file
from harness.workspace.records import Member
from harness.workspace.version_names import is_version
from sim.arena import Role

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")


def add(
    league_store: LeagueStore,
    play: BilledPlay,
    player: Player,
    role: Role,
    name: str | None = None,
    as_yardstick: bool = False,
) -> Member:
    """Add a brain to the league from its next round on, or make it a yardstick.

    The brain is copied into the workspace, so its file may change or go.
    """
    store, reference = league_store.workspace.store, league_store.reference
    if name is None and not is_file(player.name):
        member = _returning(league_store, player, role, as_yardstick)
    else:
        named = replace(player, name=name or _default_name(player.name))
        member = _newcomer(league_store, play, named, role, as_yardstick)
    names = {each.name for each in field(league_store)} | {member.entrant.name}
    if not as_yardstick and len(names) > MAX_FIELD:
        raise BadInput(f"A field holds at most {MAX_FIELD} brains. Make room with `harness league retire`.")
    store.save_member(reference, member)
    return member


def retire(league_store: LeagueStore, name: str) -> None:
    """Take a brain out of the league from its next round on. It keeps its name and its results."""
    store, reference = league_store.workspace.store, league_store.reference
    known = {each.name: Member(entrant=each) for each in field(league_store)}
    for role in league_store.arena.seats:
        for player in yardsticks_in_seat(reference, role, store).values():
            known[player.name] = Member(entrant=store.entrant(player, role.name), held_out=True)
    if name not in known:
        raise BadInput(f"`{name}` is not in the field, or a yardstick. {suggestion(name, known)}")
    if name in house_brains(reference):
        store.add_brain(house_brains(reference)[name])
    store.save_member(reference, known[name].model_copy(update={"active": False}))


def _default_name(given: str) -> str:
    file, colon, kind = given.rpartition(".py:")
    return re.sub(r"[^A-Za-z0-9_]+", "-", kind if file and colon else Path(given).stem).strip("-_")[:60]


def _returning(league_store: LeagueStore, player: Player, role: Role, as_yardstick: bool) -> Member:
    """The membership of a brain that the league already knows by this name."""
    store = league_store.workspace.store
    if (player.name in held_out(league_store.reference, store)) != as_yardstick:
        raise BadInput(
            f"`{player.name}` is not held out, so it cannot be a yardstick."
            if as_yardstick
            else f"`{player.name}` is a yardstick, and yardsticks never play in the league."
        )
    versions = [entrant for _, entrant in accepted(league_store)]
    members = [member.entrant for member in store.members(league_store.reference).values()]
    known = {each.name: each.role for each in (*house_entrants(league_store), *versions, *members)}
    if player.name not in known and is_version(player.name):
        raise BadInput(f"The gate did not accept `{player.name}`. To enter it all the same, give it a --name.")
    if not as_yardstick and (twin := _copied_yardstick(league_store, player)):
        raise BadInput(f"`{player.name}` is a copy of the yardstick `{twin}`, and yardsticks never play in the league.")
    seat = known[player.name] if known.get(player.name) in league_store.arena.roles else role.name
    return Member(entrant=store.entrant(player, seat), held_out=as_yardstick)


def _copied_yardstick(league_store: LeagueStore, player: Player) -> str | None:
    yardsticks = held_out(league_store.reference, league_store.workspace.store)
    return next((name for name, each in yardsticks.items() if each.brain == player.brain), None)


def _newcomer(league_store: LeagueStore, play: BilledPlay, player: Player, role: Role, as_yardstick: bool) -> Member:
    store, reference, trial = league_store.workspace.store, league_store.reference, partial(play, "a trial")
    _require_free_name(league_store, player, as_yardstick)
    if player.name in store.members(reference):  # the same brain again
        return Member(entrant=store.entrant(player, role.name), held_out=as_yardstick)
    require_playable(player, reference, role, trial, in_a_league=True)
    require_no_yardstick(player, reference, role, store, trial)
    if as_yardstick and (twin := find_twin(player, _visible(league_store, role), reference, role, trial)):
        raise BadInput(f"`{player.name}` is not held out: it plays like `{twin.name}`, or is a near copy of it.")
    if as_yardstick and (league_store.has_played(player.brain.id) or _was_written_by_an_author(league_store, player)):
        raise BadInput(f"`{player.name}` is not held out: it has played in the league, or an author wrote it.")
    return Member(entrant=store.entrant(player, role.name), held_out=as_yardstick)


def _require_free_name(league_store: LeagueStore, player: Player, as_yardstick: bool) -> None:
    store, name = league_store.workspace.store, player.name
    if not NAME.fullmatch(name):
        raise BadInput(f"`{name}` cannot name a brain. Give --name up to 60 letters, digits, - and _.")
    taken = {*RESERVED_NAMES, showcase.NAME, *house_brains(league_store.reference), *store.lines()}
    known = store.members(league_store.reference).get(name)
    if name in taken or (known and (known.entrant.brain, known.held_out) != (player.brain.id, as_yardstick)):
        raise BadInput(
            f"`{name}` already names another brain, whose results must stay its own. Give this one a --name."
        )


def _was_written_by_an_author(league_store: LeagueStore, player: Player) -> bool:
    for brain in map(league_store.workspace.store.brain, league_store.workspace.store.lines_brains()):
        with contextlib.suppress(BadBrain):
            if is_copy(player.brain, brain):
                return True
    return False


def _visible(league_store: LeagueStore, role: Role) -> list[Player]:
    """The brains in this role that an author may have met."""
    store, house = league_store.workspace.store, house_brains(league_store.reference)
    found = [Player(each.name, house[each.name]) for each in house_entrants(league_store) if each.role == role.name]
    members = store.members(league_store.reference).values()
    found += [store.entered(m.entrant) for m in members if not m.held_out and m.entrant.role == role.name]
    found += [store.entered(each) for each in field(league_store) if each.role == role.name and is_version(each.name)]
    for line in store.lines().values():
        is_ours = game_of(line.arena) == game_of(league_store.reference)
        if is_ours and line.role == role.name:
            found.append(store.player(store.incumbent(line.name)))
        if is_ours and line.role == league_store.arena.opposite(role).name:
            found += store.pinned_rivals(line.name).values()
    return list({each.brain.id: each for each in found}.values())
