"""The names of the kinds, and of a tie between several."""

LINE = "line"
CURVE = "curve"
HELIX = "helix"
LOOP = "loop"
SHEET = "sheet"
STEPS = "steps"
REPEATS = "repeats"
CLUSTERS = "clusters"
NOT_FOUND = "not found"
_SPOKEN_ORDER = (LINE, CURVE, HELIX, LOOP, SHEET, STEPS, REPEATS, CLUSTERS)
_OR = " or "


def tie_of(*names: str) -> str:
    """Always spelt in one order, so that programs can compare it."""
    order = dict.fromkeys((*_SPOKEN_ORDER, *names))
    return _OR.join(name for name in order if name in names)


def tied_in(kind: str) -> list[str]:
    return kind.split(_OR)
