"""A workspace and what it stores."""
