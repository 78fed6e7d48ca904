"""Scripted authors of known quality, for Sticks."""

from tests.scripts import Script, submitting


def brain(skill):
    """Makes the best move with this chance, and otherwise takes one."""
    return f"def move(view):\n    return max(view.pile % 4, 1) if view.rng.random() < {skill:.4f} else 1\n"


def author(skills):
    return Script(*(submitting(brain(skill)) for skill in skills))
