"""`make bench`: speeds as ratios to a baseline that is measured beside them."""
