"""Always paper."""


def move(view):
    return 0.0, 1
