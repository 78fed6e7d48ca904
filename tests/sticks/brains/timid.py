"""Always takes one."""


def move(view):
    return 1
