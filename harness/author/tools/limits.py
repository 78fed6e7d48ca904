"""The laboratory's limits, which the author is told."""

from checks.size import BYTES_PER_LINE
from harness.arenas.brain import MAX_ARRAY_BYTES
from harness.workspace import game_store
from sim.arena import Arena

MAX_CALL_SECONDS = 900  # of games, as estimated before they start. A call is stopped at twice this
QUICK_CALL_SECONDS = 120  # always allowed. A longer call may take half of the time that is left
EXPERIMENT_SECONDS = 180  # of its own, leaving out the games that it asks for
MAX_RECORDED_TICKS, MAX_RECORDED_NUMBERS = 144_000, 16_000_000  # of views, in one request: about 120 MB
MAX_OUTPUT = 6000  # characters
ARRAY_MEGABYTES, ARRAY_BYTES_A_LINE = MAX_ARRAY_BYTES // 1_000_000, BYTES_PER_LINE
MAX_JOBS = 3  # that have not been collected
STORED_GAMES = f"{game_store.MAX_BYTES >> 30} GB"
MAX_STATES = 4096
MAX_ARTIFACTS = {"states": 32, "module": 16, "metric": 6}
METRIC_GAMES = 2  # against each rival


def max_recorded_ticks(arena: Arena) -> int:
    return min(MAX_RECORDED_TICKS, MAX_RECORDED_NUMBERS // arena.largest_view)
