"""Rock, paper and scissors in turn."""


def move(view):
    return 0.0, view.round % 3
