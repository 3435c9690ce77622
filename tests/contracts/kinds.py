"""So that a new kind cannot miss its contract."""


def descendants(kind):
    return {found for child in kind.__subclasses__() for found in (child, *descendants(child))}
