"""Loads games and their brains."""
