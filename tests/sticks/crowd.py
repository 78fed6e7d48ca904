"""Sticks for three, in unequal roles: one leader, who moves first, and two followers."""

from dataclasses import replace

from tests.sticks.game import PLAYER, sticks_arena

LEADER = replace(PLAYER, name="leader", rivals=("erratic", "expert"))
FOLLOWER = replace(PLAYER, name="follower", starter="erratic", rivals=("timid",))
ARENA = sticks_arena("crowd", (LEADER, FOLLOWER, FOLLOWER))
