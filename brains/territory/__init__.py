"""House brains for Territory."""
