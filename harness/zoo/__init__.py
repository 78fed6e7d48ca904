"""PettingZoo environments as arenas."""
