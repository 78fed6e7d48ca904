"""What is counted over a game's reps, and the diagnostics that follow."""

from sim.arena import Floats, ratio

TACTIC_NAMES = ("power", "agility", "speed")
ALIGNMENT_NAMES = ("head-on", "shaded", "wide")

REPS, SACKS, COLLAPSES, SECONDS, SECONDS_TO_SACKS = range(5)
ENGAGEMENTS, SLIPS, SECONDS_ENGAGED, COMPRESSION, LEVERAGE = range(5, 10)
CONTESTS_WON = 10  # by side
TACTICS_USED = 12  # by side, then by tactic
REPS_FROM, SACKS_FROM = 18, 21  # by alignment
COUNTS = 24


def diagnostics(counts: Floats, window: float) -> dict[str, Floats]:
    """The named diagnostics, each (games, 2)."""

    def for_both(top: int, bottom: int, scale: float = 1) -> Floats:
        return scale * ratio(counts[:, [top, top]], counts[:, [bottom, bottom]])

    contests, used = counts[:, CONTESTS_WON:TACTICS_USED], counts[:, TACTICS_USED:REPS_FROM].reshape(-1, 2, 3)
    sacks_from = (for_both(SACKS_FROM + n, REPS_FROM + n, 100) for n in range(len(ALIGNMENT_NAMES)))
    return {
        "% of the window protected": for_both(SECONDS, REPS, 100 / window),
        "seconds to a sack": for_both(SECONDS_TO_SACKS, SACKS),
        "% of sacks by collapse": for_both(COLLAPSES, SACKS, 100),
        "engagements a rep": for_both(ENGAGEMENTS, REPS),
        "% of time engaged": for_both(SECONDS_ENGAGED, SECONDS, 100),
        "% of engagements slipped": for_both(SLIPS, ENGAGEMENTS, 100),
        "% of contests won": 100 * ratio(contests, contests.sum(axis=1, keepdims=True)),
        "yards of compression a rep": for_both(COMPRESSION, REPS),
        "% shoulder leverage": for_both(LEVERAGE, SECONDS_ENGAGED, 100),
        **{f"% {name}": 100 * ratio(used[..., n], counts[:, [REPS]]) for n, name in enumerate(TACTIC_NAMES)},
        **{
            f"% won {name}": sacks * (1, -1) + (0, 100) for name, sacks in zip(ALIGNMENT_NAMES, sacks_from, strict=True)
        },
    }
