"""Fast batched calls for planning: runs of several legs, their inverse, races, steering and assignment."""

from sim.assignment import assign
from sim.soccer.aiming import runs_to_ball, runs_to_points
from sim.soccer.races import arrival_ticks, path_gaps, race
from sim.soccer.runs import try_runs
from sim.soccer.steering import all_players, follow_runs, separations, steer, velocities_to

__all__ = [
    "all_players",
    "arrival_ticks",
    "assign",
    "follow_runs",
    "path_gaps",
    "race",
    "runs_to_ball",
    "runs_to_points",
    "separations",
    "steer",
    "try_runs",
    "velocities_to",
]
