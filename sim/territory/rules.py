"""Territory's constants."""

CLAIM, ATTACK, STRIKE = 0, 1, 2  # an offer's kind
NOBODY, MINE, ENEMY, WALL = 0, 1, 2, 3  # whose land a cell is
DIRECTIONS = ((1, 0), (0, 1), (-1, 0), (0, -1))  # as (x, y)

MOST_BORDER_OFFERS, MOST_STRIKE_OFFERS = 10, 12
MOST_OFFERS = MOST_BORDER_OFFERS + MOST_STRIKE_OFFERS
BODY_LIMIT = 40
MOST_CELLS = 48  # the rows of `my_cells` and `enemy_cells`
ENERGY_A_CHARGE = 12
MOST_SPENT = 4  # charges on one strike
SIGHT = 6  # `land` reaches this far from the centre
DISTRICTS = 5  # each way
