"""Never takes a stance."""


def move(view):
    return 0.0, 3
