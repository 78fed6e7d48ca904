"""Games for people to watch."""
