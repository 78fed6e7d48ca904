"""Lines whose versions come from a learner."""
