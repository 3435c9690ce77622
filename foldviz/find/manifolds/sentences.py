"""A variable's shape in words."""

from foldviz.core.quantities.numbers import is_number
from foldviz.core.scoring.scores import Estimate
from foldviz.find.manifolds import names
from foldviz.find.manifolds.likelihood import GROUPS, OFFSETS, TREND
from foldviz.find.manifolds.manifold import manifold_named
from foldviz.find.manifolds.result import Geometry

_PARTS = {
    TREND: "a smooth trend",
    GROUPS: "runs of like values",
    OFFSETS: "each value's own offset",
}
_MOST_NAMED = 24  # values in a sentence that gives their order, as for the hours of a day
_PLAINLY_UNORDERED = 0.02  # above this p, it is fair to say that shuffled values look as ordered


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count <= 1 else f"{count} {noun}s"


def geometry_headline(found: Geometry) -> str:
    said = found.predicate
    if found.has_order and found.is_faint:
        said = f"faintly {said}"
    elif found.differs_by and not found.has_order:
        said = f"has a shape that differs with {found.differs_by}"
    elif found.is_sheet and found.kind == names.NOT_FOUND:
        said = "was not found to lie on a sheet"
    elif found.explained_by and found.kind == names.NOT_FOUND:
        said = "has no shape of its own"
    return f"At {found.layer}, {found.feature} {said}."


def geometry_meaning(found: Geometry) -> str:
    """What its kind means, with no statistics."""
    if found.hidden:
        return "One value lies in several places, so its mean shows nothing. The audit found it."
    if found.winds_again:
        turn = 360 / found.periods[0]
        return f"Adding 1 turns it by {turn:.3g}° round its clearest circle."
    return manifold_named(found.kind).meaning


def remark(found: Geometry) -> str:
    """For a table: what stands out, and what another column does to it."""
    said = [standing_out(found)]
    if found.explained_by:
        said.append(f"goes with {', '.join(found.explained_by)}")
    if found.differs_by:
        said.append(f"differs with {found.differs_by}")
    return "; ".join(filter(None, said))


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
    if not found.has_order:
        if _PLAINLY_UNORDERED < found.p < 1:
            return [f"Shuffled values too often look as ordered (p = {found.p:.2g}).", *found.notes]
        return list(found.notes)
    said = [_strength(found)]
    if len(parts := _parts(found)) > 1:
        said.append(f"The variation divides thus: {'; '.join(parts)}.")
    if 0 < len(found.order) <= _MOST_NAMED and not all(map(is_number, found.order)):
        said.append(f"The order is {' → '.join(found.order)}.")
    if found.frequencies or (found.periods and not found.parts):
        said.append(f"What stands out: {standing_out(found)}.")
    if found.repeats_every:
        said.append(
            f"Values {found.repeats_every:.4g} apart are alike, but those between are not shown to "
            "lie on a circle."
        )
    if len(names.tied_in(found.kind)) > 1:
        said.append("It is a tie: none of those explains it clearly better than the others.")
    return [*said, *_origin(inherited), *found.notes]


def _parts(found: Geometry) -> list[str]:
    """A lookup table's periods are only how a spectrum sees it, so they are not spelt out."""
    if found.kind == names.REPEATS:
        return []
    return [f"{_percent(share)} in {_PARTS.get(name, name)}" for name, share in found.parts.items()]


def _percent(share: Estimate) -> str:
    return f"{share.value:.0%} [{share.low:.0%}, {share.high:.0%}]"


def _strength(found: Geometry) -> str:
    share = _percent(found.share_interval) if found.share_interval else f"{found.share:.0%}"
    explains = f"explains {share} of the variation between values"
    beats = f"beats shuffled values (p ≤ {found.p:.2g})"
    if found.curve is None:
        return f"That {explains}, and {beats}."
    return (
        f"The shape takes {_counted(found.dimensions, 'dimension')}, {explains} beyond the noise "
        f"of their rows, and {beats}. On values left out of the fit, noise and all, R² is "
        f"{found.unseen:.2f}."
    )


def _origin(inherited: Geometry | None) -> list[str]:
    if inherited is None:
        return []
    if not inherited.has_order:
        return ["No order was found at the embeddings."]
    return [
        f"At the embeddings it already {inherited.predicate} ({inherited.share:.0%}), so the "
        "blocks may have inherited it."
    ]
