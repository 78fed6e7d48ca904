"""Brains that travel to and from ai-soccer (eparkinson, MIT), by its own interface."""
