"""Always scissors."""


def move(view):
    return 0.0, 2
