"""The league: its field, rounds, title, yardsticks and records."""
