"""Soccer's one role: what a team sees and answers, and its house brains."""

from sim.arena import Field, Role
from sim.soccer.rules import TEAM_SIZE

TEAM = Role(
    name="team",
    view=(
        *(Field(name, (TEAM_SIZE, 2)) for name in ("my_pos", "my_vel", "opp_pos", "opp_vel")),
        Field("ball_pos", (2,)),
        Field("ball_vel", (2,)),
        Field("my_score", whole=True),
        Field("opp_score", whole=True),
        Field("time"),
    ),
    move_shape=(TEAM_SIZE, 2),
    starter="chaser",
    rivals=("chaser", "column", "swarm", "sweepers", "bruiser", "wall", "snooker", "planner"),
    yardsticks=("daa", "deepblock", "bankshot", "passmaster"),
)
