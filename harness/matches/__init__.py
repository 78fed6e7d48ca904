"""Matches in which every brain plays from its own sandboxed process."""
