"""Takes all that it may."""


def move(view):
    return 3
