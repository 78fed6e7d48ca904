"""Pages for people: the player, and the site that `report` writes and `serve` shows."""
