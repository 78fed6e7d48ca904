"""Soccer's constants, in pixels and ticks."""

PITCH_LENGTH = 1799.0
PITCH_WIDTH = 800.0
GOAL_DEPTH = 20.0  # the goal lines are this far from the ends of the pitch
MOUTH_LOW = 200.0
MOUTH_HIGH = 600.0
POST_RADIUS = 4.0

TEAM_SIZE = 5
PLAYER_RADIUS = 24.0
PLAYER_TOP_SPEED = 7.5
TOP_ACCELERATION = 1.5
BALL_RADIUS = 8.0
BALL_TOP_SPEED = 15.0

OWN_GOAL_X = GOAL_DEPTH - BALL_RADIUS  # a ball in the mouth beyond either of these is in
FAR_GOAL_X = PITCH_LENGTH - OWN_GOAL_X

KICK_OFF_SPOTS = ((200.0, 200.0), (200.0, 400.0), (500.0, 200.0), (500.0, 400.0), (800.0, 300.0))
KICK_OFF_DRIFT = 1.5  # the width of the range that each part of the ball's first velocity is drawn from

SUB_STEPS = 2
DT = 0.5
MATCH_TICKS = 9000

# A state is (bodies, 4): your five players, the other five, then the ball, each as x, y, vx, vy.
BODIES = 2 * TEAM_SIZE + 1
BALL = BODIES - 1
X, Y, VX, VY = 0, 1, 2, 3
