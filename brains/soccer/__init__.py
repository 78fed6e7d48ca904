"""Starters, rivals and yardsticks for soccer."""
