"""A line's growing pool of opponents, and its stored games against them."""
