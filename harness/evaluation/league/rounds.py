"""Plays a round. Each match is stored when it is drawn and again when it ends, so a round resumes anywhere."""

import time
from collections.abc import Callable, Iterator, Sequence

from checks import title
from checks.draw import after_byes, draw, wave_count
from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.evaluation.billed_play import BilledPlay
from harness.evaluation.league.field import field
from harness.evaluation.league.store import Fixture, LeagueStore, Round, TitleChange
from harness.workspace.records import Entrant
from sim.cache import digest_of

WAITING_SECONDS = 0.25


def seed_of(*parts: object) -> int:
    """The seed for a draw or a match, from the things that identify it."""
    return int(digest_of("league", *map(str, parts))[:12], 16)


def lock_name(league_store: LeagueStore, what: str) -> str:
    """The name of one of this league's locks."""
    return f".{what}-{digest_of(league_store.reference)[:12]}"  # no line's name starts with a dot


def is_continuous(league_store: LeagueStore) -> bool:
    """Whether some process is playing this league's rounds continuously."""
    return league_store.workspace.is_running(lock_name(league_store, "continuous"))


def play_in_turn(
    league_store: LeagueStore, play: BilledPlay, games: int, is_wanted: Callable[[], bool]
) -> Round | None:
    """Play a round once no other process is playing one, or return None once it is no longer wanted."""
    while is_wanted():
        with league_store.workspace.try_named_lock(lock_name(league_store, "round")) as is_held:
            if is_held:
                return play_round(league_store, play, games)
        time.sleep(WAITING_SECONDS)
    return None


def play_debut(league_store: LeagueStore, play: BilledPlay, name: str, check_time: Callable[[], None]) -> None:
    """Play rounds until a new version has been in one. A continuous league takes it in by itself."""

    def is_owed() -> bool:
        check_time()
        entrants = field(league_store)
        played = {entrant.name for each in league_store.rounds(last=2) if each.finished for entrant in each.field}
        is_waiting = name not in played and any(each.name == name for each in entrants)
        return is_waiting and _can_meet(league_store, entrants) and not is_continuous(league_store)

    while play_in_turn(league_store, play, league_store.workspace.settings.league.games_in_a_run, is_owed):
        pass


def play_round(league_store: LeagueStore, play: BilledPlay, games: int) -> Round:
    """Finish the round that was interrupted, with its own field and games, or else play a new one."""
    last = next(iter(league_store.rounds(last=1)), None)
    current = last if last and not last.finished else _open(league_store, last, games)
    waves = wave_count(len(current.field))
    while True:
        wave = f", wave {current.waves} of {waves}" if waves > 1 else ""
        _play_owed(league_store, play, current, f"round {current.number}{wave}")
        if current.waves == waves:
            return league_store.save(current, finished=True, crownings=tuple(_title_changes(league_store, current)))
        current = _draw_wave(league_store, current)


def _can_meet(league_store: LeagueStore, entrants: Sequence[Entrant]) -> bool:
    return len({each.role for each in entrants} if league_store.arena.is_mixed else entrants) > 1


def _open(league_store: LeagueStore, last: Round | None, games: int) -> Round:
    entrants = field(league_store)
    if not _can_meet(league_store, entrants):
        raise BadInput("The field has no two brains that can meet. Add some with `harness league add`.")
    keys = [each.key for each in entrants]
    queue = [key for key in dict.fromkeys((*(last.queue if last else ()), *keys)) if key in keys]  # newcomers last
    with league_store.workspace.transaction():
        for brain in house_brains(league_store.reference).values():
            league_store.workspace.store.add_brain(brain)
        number = last.number + 1 if last else 1
        return league_store.save(Round(number=number, field=tuple(entrants), games=games, queue=tuple(queue)))


def _draw_wave(league_store: LeagueStore, current: Round) -> Round:
    entrants, number = {each.key: each for each in current.field}, current.number
    roles, is_mixed = {key: each.role for key, each in entrants.items()}, league_store.arena.is_mixed
    pairs = draw(roles, is_mixed, league_store.meetings(number, number), current.queue, seed_of(number, current.waves))
    # One among many of the other is not the reverse of the other among many of the one, so both are played.
    is_lopsided = league_store.arena.players > 2 and not is_mixed
    pairings, games = list(pairs), current.games
    if is_lopsided:
        pairings += [(one, other) for other, one in pairs]
        games = max(games // 2, 1)
    with league_store.workspace.transaction():
        for other, one in pairings:
            fixture = Fixture(
                player=entrants[one],
                opponent=entrants[other],
                seed=seed_of(number, one, other),
                games=league_store.arena.whole_rotations(games, roles[one]),
                ticks=league_store.arena.ticks,
            )
            league_store.schedule(fixture, number)
        return league_store.save(current, waves=current.waves + 1, queue=tuple(after_byes(current.queue, pairs)))


def _play_owed(league_store: LeagueStore, play: BilledPlay, current: Round, purpose: str) -> None:
    if owed := [each for each in league_store.matches(current.number) if not each.outcome]:
        matches = [league_store.match(each.fixture) for each in owed]
        play(purpose, matches, lambda index, result: league_store.enter(owed[index].id, owed[index].fixture, result))


def _title_changes(league_store: LeagueStore, current: Round) -> Iterator[TitleChange]:
    numbers = range(max(current.number - title.ROUNDS, 0) + 1, current.number + 1)
    rounds, holders = [league_store.meetings(number, number) for number in numbers], league_store.holders()
    for role in league_store.arena.roles:
        contenders, holder = {each.key: each for each in current.field if each.role == role}, holders.get(role)
        defender = holder.key if holder and holder.key in contenders else None
        if claim := title.challenge(rounds, contenders, defender, league_store.arena.is_mixed):
            yield TitleChange(holder=contenders[claim.holder], previous=holder, lead=claim.lead)
