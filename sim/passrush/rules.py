"""The pass rush's constants, in yards and seconds. The line of scrimmage is y = 0, and the quarterback is at x = 0."""

DT = 0.05  # one step
STEPS = 6  # between decisions
WINDOW = 5.0

FIELD_SIDE = 8.0  # a target's x is clipped to within this of 0
FIELD_FRONT, FIELD_BACK = -2.0, 9.0  # and its y to between these
SHALLOWEST_DROP, USUAL_DROP, DEEPEST_DROP = 3.5, 5.5, 7.5
BODY = 0.8  # the players' centres come no closer
REACH = 1.1
PARTING = 0.25  # beyond reach: the gap that ends an engagement, and that must open before the next
SACK_RANGE = 0.75

POWER, AGILITY, SPEED = 0, 1, 2  # the tactics
TACTICS = ((1.25, 0.75, 0.95), (0.85, 1.4, 0.95), (0.9, 0.9, 1.1))  # each multiplies power, shuffle and top speed

TACKLE, GUARD = 0, 1
STATE_SIZE = 17  # floats, at these places:
X, Y, VX, VY = 0, 1, 2, 3  # the tackle's. The guard's are 4 further on
DROP, TIME = 8, 9
ENGAGED, AGE, CHECKED = 10, 11, 12  # 1 or 0, how long it has lasted, and its age at the last check
MUST_PART = 13  # 1 until the gap has opened
TACKLE_TACTIC, GUARD_TACTIC = 14, 15  # -1 at the snap
RESULT = 16  # +1 once the quarterback is reached, -1 once the time is up, and otherwise 0
