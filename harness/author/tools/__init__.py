"""The tools that an author calls."""
