"""House brains that can play any PettingZoo environment."""
