"""A defensive tackle against an offensive guard, for five seconds."""
