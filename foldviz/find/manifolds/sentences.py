"""A variable's shape in words."""

from foldviz.find.manifolds import result
from foldviz.find.manifolds.result import Geometry

_MEANINGS = {
    result.HELIX: "Its values climb in order, and circle as they climb.",
    result.LOOP: "Its values lie in order, and the last leads back to the first.",
    result.SHEET: "Both numbers show, as on a map.",
    result.UNDECIDED: "Its values lie in order. The rows cannot settle whether the ends meet.",
    result.CURVE: "Its values lie in order along a bent path whose ends do not meet.",
    result.LINE: "Its values lie in order along one direction.",
    result.CLUSTERS: "The layer tells its values apart, but does not seem to order them.",
    result.NOT_FOUND: "No order among its values shows here.",
}
_MOST_NAMED = 24


def _predicate(geometry: Geometry) -> str:
    if geometry.hidden:
        return f"is hidden in {geometry.phrase}"
    match geometry.kind:
        case result.NOT_FOUND:
            return "was not found"
        case result.CLUSTERS:
            return "forms clusters, with no order found"
        case result.HELIX:
            return f"winds on {geometry.phrase}"
        case _:
            return f"lies on {geometry.phrase}"


def geometry_headline(found: Geometry) -> str:
    return f"At {found.layer}, {found.feature} {_predicate(found)}."


def geometry_meaning(found: Geometry) -> str:
    """What its kind means, with no statistics."""
    if found.hidden:
        return "One value lies in several places, so its mean shows nothing. The audit found it."
    if found.winds_again:
        turn = 360 / found.periods[0]
        return f"Adding 1 turns it by {turn:.3g}° round its clearest circle."
    return _MEANINGS[found.kind]


def standing_out(found: Geometry) -> str:
    if found.frequencies:
        turns = ", ".join(map(str, found.frequencies))
        return f"{turns} turn{'s' * (turns != '1')} per loop"
    periods = ", ".join(f"{one:.4g}" for one in found.periods)
    return periods and f"period{'s' * (len(found.periods) > 1)} {periods}"


def geometry_details(found: Geometry, inherited: Geometry | None = None) -> list[str]:
    """`inherited` is the same variable at the embeddings."""
    if found.hidden:
        return [*found.hidden.remarks(), *found.notes]
    if found.curve is None:
        tested = [f"Shuffled values look as ordered (p = {found.p:.2g})."] * (0.02 < found.p < 1)
        return [*tested, *found.notes]
    said = [
        f"The shape takes {found.dimensions} dimension{'s' * (found.dimensions > 1)} and explains "
        f"{found.share:.0%} of the variation between values. It predicts values left out of the "
        f"fit (R² {found.unseen:.2g}), and beats shuffled values (p ≤ {found.p:.2g})."
    ]
    if 0 < len(found.order) <= _MOST_NAMED:
        said.append(f"The order is {' → '.join(found.order)}.")
    if found.periods:
        said.append(f"What stands out: {standing_out(found)}.")
    if found.kind == result.UNDECIDED:
        said.append("The rows cannot settle whether its ends meet.")
    if inherited is not None and inherited.curve is not None:
        said.append(
            f"At the embeddings it already {_predicate(inherited)} ({inherited.share:.0%}), "
            "so the blocks may have inherited it."
        )
    elif inherited is not None:
        said.append("The embeddings show no such shape, so it forms in the blocks.")
    return [*said, *found.notes]
