"""Arenas that are not ours. Each is a referee, so it is trusted and runs outside the sandbox."""
