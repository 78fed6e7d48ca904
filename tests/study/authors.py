"""Scripted authors of known quality, for Sticks."""

import numpy as np

from tests.scripts import Script, submitting


def brain(skill):
    """Makes the best move with this chance, and otherwise takes one."""
    return f"def move(view):\n    return max(view.pile % 4, 1) if view.rng.random() < {skill:.4f} else 1\n"


def author(skills):
    return Script(*(submitting(brain(skill)) for skill in skills))


def drawn(seed, mean, spread=0.05):
    return author(np.random.default_rng(seed).normal(mean, spread, 1).clip(0, 1))
