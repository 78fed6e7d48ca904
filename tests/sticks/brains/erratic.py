"""Takes any number."""


def move(view):
    return view.rng.integers(1, 4)
