"""Judges brains: guardrails, yardsticks, scores and the league."""
