"""A variable's shape in words."""

from foldviz.find.manifolds import result
from foldviz.find.manifolds.manifold import manifold_named
from foldviz.find.manifolds.result import Geometry

_MOST_NAMED = 24  # values in a sentence that gives their order, as for the hours of a day
_PLAINLY_UNORDERED = 0.02  # above this p, it is fair to say that shuffled values look as ordered


def _predicate(geometry: Geometry) -> str:
    if geometry.hidden:
        return f"is hidden in {geometry.phrase}"
    return manifold_named(geometry.kind).predicate


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count <= 1 else f"{count} {noun}s"


def geometry_headline(found: Geometry) -> str:
    return f"At {found.layer}, {found.feature} {_predicate(found)}."


def geometry_meaning(found: Geometry) -> str:
    """What its kind means, with no statistics."""
    if found.hidden:
        return "One value lies in several places, so its mean shows nothing. The audit found it."
    if found.winds_again:
        turn = 360 / found.periods[0]
        return f"Adding 1 turns it by {turn:.3g}° round its clearest circle."
    return manifold_named(found.kind).meaning


def standing_out(found: Geometry) -> str:
    if found.frequencies:
        turns = ", ".join(map(str, found.frequencies))
        return "1 turn per loop" if turns == "1" else f"{turns} turns per loop"
    periods = ", ".join(f"{one:.4g}" for one in found.periods)
    if len(found.periods) > 1:
        return f"periods {periods}"
    return periods and f"period {periods}"


def geometry_details(found: Geometry, inherited: Geometry | None = None) -> list[str]:
    """`inherited` is the same variable at the embeddings."""
    if found.hidden:
        return [*found.hidden.remarks(), *found.notes]
    if found.curve is None:
        if _PLAINLY_UNORDERED < found.p < 1:
            return [f"Shuffled values look as ordered (p = {found.p:.2g}).", *found.notes]
        return list(found.notes)
    said = [
        f"The shape takes {_counted(found.dimensions, 'dimension')} and explains "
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
