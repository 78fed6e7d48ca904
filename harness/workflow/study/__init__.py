"""Controlled studies of briefs: several independent lines under each, and what can be concluded."""
