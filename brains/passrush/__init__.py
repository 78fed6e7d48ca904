"""House brains for the pass rush."""
