"""Chooses a cycle's pool: the rivals, the line's own brains that are worth meeting, and held-back variants of both."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from checks.gains import Means
from checks.pool_choice import ALIKE, most_worthwhile, profile_distance, weights_by_weakness
from harness.evaluation.pool.bank import GameBank, as_table, first_games, scores_in
from harness.matches.match import Handicap, Player
from harness.workspace.folder import Workspace
from harness.workspace.gate_store import GateStore, Opponent, OpponentKind, Series
from harness.workspace.records import Line, Version
from sim.arena import Arena, Floats

MAX_OWN, MAX_VARIANTS = 6, 4  # of the line's own brains, and of changed copies of the weightiest opponents
MAX_RECALLED = 2  # of the brains that were dropped from the pool, which a new incumbent meets in case they trouble it
SURVEY_GAMES, OWN_SURVEY_GAMES = 4, 6  # the line's own brains are also told apart by theirs
CONTENDER_WINS = 0.25  # the share of its games against the incumbent that a rejected brain must win
FAR_WORSE = 4  # smallest gains. A brain that was rejected by more is not worth a survey
UNTROUBLED_WINS = 0.9  # the share that the incumbent must win against each opponent, for none to trouble it
SHIFT = 0.15  # of each tunable's range
NOISE, TICKS_A_DELAY = 0.25, 1500
MAX_EASING = 0.25  # of the pool's range of scores: a variant that is easier than this is no stand-in for its original
PURPOSE = "the incumbent against its pool"


def choose_pool(workspace: Workspace, line: Line, bank: GameBank) -> list[Opponent]:
    """The opponents of the line's next cycle, each with its weight. It plays a few games against any that are new."""
    return _Chooser(workspace, line, bank).pool()


def is_troubled(bank: GameBank, incumbent: Version, pool: Sequence[Opponent]) -> bool:
    """Whether any other brain that an author can practise on still takes a fair share of games off the incumbent."""
    others = (each for each in pool if not each.is_held_back and each.entrant.brain != incumbent.brain)
    return any(win_share(bank.known(incumbent, each), bank.matchup.arena) < UNTROUBLED_WINS for each in others)


def win_share(series: Sequence[Series], arena: Arena) -> float:
    """The share of these games that were won, with a draw as half, or of their trials if scores are win rates."""
    if arena.ticks_a_trial:
        return float(scores_in(series).mean()) / 100
    leads = [first_games(each, each.scores) - first_games(each, each.opponent_scores) for each in series]
    return float(np.nanmean(np.sign(np.concatenate(leads)) + 1)) / 2


class _Chooser:
    def __init__(self, workspace: Workspace, line: Line, bank: GameBank) -> None:
        self._store, self._line, self._bank, self._matchup = workspace.store, line, bank, bank.matchup
        self._versions, self._incumbent = self._store.versions(line.name), self._store.incumbent(line.name)
        self._last_pool = GateStore(workspace.connection, line.name).pool(self._versions[-1])
        self._role = self._matchup.arena.opposite(self._matchup.role).name

    def pool(self) -> list[Opponent]:
        fixed = [self._opponent(rival, "rival") for rival in self._matchup.rivals]
        if self._matchup.is_symmetric and all(each.entrant.brain != self._incumbent.brain for each in fixed):
            fixed.append(self._opponent(replace(self._store.player(self._incumbent), name="incumbent"), "incumbent"))
        own = list({each.entrant.brain: each for each in self._own_brains(fixed)}.values())
        itself = [each for each in fixed if own and each.entrant.brain == self._incumbent.brain]
        self._survey([*own, *itself], OWN_SURVEY_GAMES)
        fixed = self._survey(fixed, SURVEY_GAMES)
        own = [each for each in own if self._can_be_played(each) and self._is_worth_meeting(each, itself)]
        if len(own) > MAX_OWN:
            weights = self._weights([*fixed, *own])[len(fixed) :]
            for kind in ("champion", "challenger"):  # the newest of each stays, however its few games fell out
                if newest := max(
                    (e.name for e in own if e.kind == kind), key=lambda name: (len(name), name), default=None
                ):
                    weights[[each.name for each in own].index(newest)] = np.inf
            own = [own[place] for place in most_worthwhile(weights, [self._profile(each) for each in own], MAX_OWN)]
        return self._with_variants([*fixed, *own]) if fixed or own else []

    def _own_brains(self, fixed: Sequence[Opponent]) -> Iterator[Opponent]:
        """Those of the last pool, those that are new since, and in turn a few of the champions and challengers left."""
        taken, last = {each.entrant.brain for each in fixed}, {each.entrant.brain for each in self._last_pool}
        kept, dropped = [], []
        for version in self._versions:
            if version.brain in taken or not (kind := self._kind(version)):
                continue
            if version.brain in last or version is self._versions[-1]:
                kept.append((version, kind))
            elif kind != "contender":
                dropped.append((version, kind))
        first = MAX_RECALLED * sum(each.accepted for each in self._versions)
        recalled = [dropped[(first + turn) % len(dropped)] for turn in range(min(MAX_RECALLED, len(dropped)))]
        for version, kind in (*kept, *recalled):
            is_taken = any(each.name == version.label for each in fixed)
            player = replace(self._store.player(version), name=version.name if is_taken else version.label)
            yield self._opponent(player, kind).model_copy(update={"is_held_back": version.is_held_back})

    def _kind(self, version: Version) -> OpponentKind | None:
        """What a version would be in the pool, if it could be in it at all."""
        verdict = version.verdict
        if version.challenge:
            return "challenger" if version.joined else None
        if not (verdict and self._matchup.is_symmetric):
            return None
        if version.accepted:
            return "champion"
        is_far_worse = verdict.gain is None or verdict.gain.high < -FAR_WORSE * self._matchup.smallest_gain
        return "contender" if verdict.games and not is_far_worse else None

    def _is_worth_meeting(self, opponent: Opponent, itself: Sequence[Opponent]) -> bool:
        """A rejected brain must trouble the incumbent, and play unlike it. The others have earned their places."""
        if opponent.kind != "contender":
            return True
        survey = [self._series(opponent)]
        is_unlike = all(profile_distance(self._profile(opponent), self._profile(each)) > ALIKE for each in itself)
        return is_unlike and win_share(survey, self._matchup.arena) <= 1 - CONTENDER_WINS

    def _with_variants(self, pool: Sequence[Opponent]) -> list[Opponent]:
        """The pool with its weights. Each of the weightiest gives half of its own to a variant, if it has one."""
        weights, scores = self._weights(pool), [self._score(each) for each in pool]
        easing = MAX_EASING * max(max(scores) - min(scores), 4 * self._matchup.smallest_gain)
        visible = [place for place in np.argsort(-weights, kind="stable") if not pool[place].is_held_back]
        options = {place: self._variants(pool[place]) for place in visible[:MAX_VARIANTS]}
        variants: dict[int, Opponent] = {}
        while trying := {place: each.pop(0) for place, each in options.items() if each and place not in variants}:
            self._survey(list(trying.values()), SURVEY_GAMES)
            for place, variant in trying.items():
                if self._can_be_played(variant) and not self._is_much_easier(variant, pool[place], easing):
                    variants[place], weights[place] = variant, weights[place] / 2
        members = [*enumerate(pool), *sorted(variants.items())]
        return [each.model_copy(update={"weight": round(float(weights[place]), 5)}) for place, each in members]

    def _variants(self, original: Opponent) -> list[Opponent]:
        """Changed copies of an opponent, the most changed first, but before those any that the last pool had."""
        player = self._store.entered(original.entrant)
        rng = np.random.default_rng(self._line.seed_for(0, f"variant {original.key}"))
        shifted = {
            name: float(np.clip(each.value + rng.choice((-SHIFT, SHIFT)) * (each.high - each.low), each.low, each.high))
            for name, each in player.brain.program.tunables.items()
        }
        late, noisy = Handicap(delay=max(self._matchup.arena.ticks // TICKS_A_DELAY, 1)), Handicap(noise=NOISE)
        ways: list[tuple[str, Player, Handicap | None]] = [("delayed", player, late), ("noisy", player, noisy)]
        if shifted:
            retuned = replace(player, brain=player.brain.retuned(shifted))
            ways = [("shifted and delayed", retuned, late), ("shifted", retuned, None), *ways]
        variants = [
            Opponent(
                entrant=self._store.entrant(replace(changed, name=f"{original.name}, {how}"), self._role),
                kind=original.kind,
                is_held_back=True,
                variant_of=original.name,
                handicap=handicap,
            )
            for how, changed, handicap in ways
        ]
        last = {each.key for each in self._last_pool}
        return sorted(variants, key=lambda each: each.key not in last)

    def _opponent(self, player: Player, kind: OpponentKind) -> Opponent:
        return Opponent(entrant=self._store.entrant(player, self._role), kind=kind)

    def _survey(self, opponents: Sequence[Opponent], games: int) -> list[Opponent]:
        """Have the incumbent meet those opponents that it has not. Returns those that could be played."""
        games = self._bank.whole_rotations(games)
        names = [self._bank.survey(self._incumbent, each) for each in opponents]
        # One that finished no game is tried again in each cycle, since a busy machine can make a brain hang.
        series = [self._bank.series(name) for name in names]
        unmet = [(name, s.counted + games) for name, s in zip(names, series, strict=True) if not scores_in([s]).size]
        self._bank.fill(PURPOSE, unmet)
        self._bank.count(unmet)
        return [each for each in opponents if self._can_be_played(each)]

    def _series(self, opponent: Opponent) -> Series:
        return self._bank.series(self._bank.survey(self._incumbent, opponent))

    def _can_be_played(self, opponent: Opponent) -> bool:
        """Whether it has finished a game. A variant must also never have broken, as its handicap may make it."""
        series = self._series(opponent)
        return scores_in([series]).size > 0 and not (opponent.variant_of and series.opponent_fault)

    def _score(self, opponent: Opponent) -> float:
        return float(scores_in([self._series(opponent)]).mean())

    def _is_much_easier(self, variant: Opponent, original: Opponent, easing: float) -> bool:
        """Whether the incumbent scores more against a variant than against its original, by clearly over `easing`."""
        both = Means.of(as_table([scores_in([self._series(each)]) for each in (variant, original)]))
        return bool(both.means[0] - both.means[1] > easing + 2 * np.sqrt(both.errors_squared.sum()))

    def _weights(self, pool: Sequence[Opponent]) -> Floats:
        return weights_by_weakness(np.array([self._score(each) for each in pool]), self._matchup.smallest_gain)

    def _profile(self, opponent: Opponent) -> Floats:
        """The incumbent's score and diagnostics against an opponent, game by game."""
        series = self._series(opponent)
        names = self._series(self._opponent(self._matchup.rivals[0], "rival")).measures
        columns = [series.scores, *(series.measures.get(name, ()) for name in names)]
        return as_table([first_games(series, each) for each in columns])
