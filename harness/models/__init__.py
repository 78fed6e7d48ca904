"""Ways to get the author's next turn."""
