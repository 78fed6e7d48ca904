"""Always rock."""


def move(view):
    return 0.0, 0
