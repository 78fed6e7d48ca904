"""A little skill, and no stance."""


def move(view):
    return 0.1, 3
