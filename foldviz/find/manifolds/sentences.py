"""A variable's shape in words."""

import numpy as np

from foldviz.core.quantities.numbers import is_number
from foldviz.core.scoring.scores import Estimate
from foldviz.find.manifolds import names
from foldviz.find.manifolds.likelihood import GROUPS, OFFSETS, TREND
from foldviz.find.manifolds.manifold import manifold_named
from foldviz.find.manifolds.period_words import per_loop, period_phrase, respelt, spelt_length
from foldviz.find.manifolds.result import Geometry

_PARTS = {
    TREND: "a smooth trend",
    GROUPS: "runs of like values",
    OFFSETS: "each value's own offset",
}
_MOST_NAMED = 24  # values in a sentence that gives their order, as for the hours of a day
_PLAINLY_UNORDERED = 0.02  # above this p, it is fair to say that shuffled values look as ordered
_MAP_LIKE = 0.5  # R² on places left out; below it, a sheet misses more of a new place than it finds
_SCRAMBLING = 30  # degrees between neighbouring values, from which others fall visibly between them


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count <= 1 else f"{count} {noun}s"


def geometry_headline(found: Geometry) -> str:
    said = found.predicate + _named_period(found)
    if found.has_order and found.is_faint:
        said = f"faintly {said}"
    elif found.differs_by and not found.has_order:
        said = f"has a shape that differs with {found.differs_by}"
    elif found.is_sheet and found.kind == names.NOT_FOUND:
        said = "was not found to lie on a sheet"
    elif found.explained_by and found.kind == names.NOT_FOUND:
        said = "has no shape of its own"
    return f"At {found.layer}, {found.feature} {said}."


def _named_period(geometry: Geometry) -> str:
    """What follows the kind in a headline, for the shapes that one period defines."""
    if geometry.kind == names.HELIX and geometry.periods:
        return f" of {period_phrase(geometry, geometry.periods[0])}"
    if geometry.winds_again:
        return f", with {period_phrase(geometry, geometry.periods[0])}"
    return ""


def geometry_meaning(found: Geometry) -> str:
    """What its kind means, with no statistics."""
    if found.hidden:
        return "One value lies in several places, so its mean shows nothing. The audit found it."
    if found.winds_again:
        return _winding(found)
    if found.kind == names.SHEET and found.unseen < _MAP_LIKE:
        return (
            "Both numbers show, but the sheet predicts little of a place that it was not fitted "
            "to, so it is a poor map."
        )
    meaning = manifold_named(found.kind).meaning
    if found.kind == names.CURVE and found.repeats_every:
        return f"{meaning} Values {spelt_length(found, found.repeats_every)} apart are also alike."
    return meaning


def _winding(loop: Geometry) -> str:
    """Why the values round a loop that winds again are not in their usual order."""
    period = loop.periods[0]
    degrees = 360 * np.median(np.diff(np.sort(loop.places))) / period
    if degrees >= _SCRAMBLING:
        return (
            f"Each value lies {degrees:.0f}° further round than the one before, so the labels "
            "look scrambled."
        )
    apart = spelt_length(loop, period)
    return f"It goes round more than once, so values {apart} apart lie close together."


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
        return f"{turns} {'turn' if turns == '1' else 'turns'} {per_loop(found)}"
    periods = ", ".join(spelt_length(found, period) for period in found.periods)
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
    if division := division_sentence(found):
        said.append(division)
    if 0 < len(found.order) <= _MOST_NAMED and not all(map(is_number, found.order)):
        said.append(f"The order is {' → '.join(found.order)}.")
    if found.frequencies or (found.periods and not found.parts):
        said.append(f"What stands out: {standing_out(found)}.")
    if found.repeats_every:
        said.append(
            f"Values {spelt_length(found, found.repeats_every)} apart are alike, but those between "
            "are not shown to lie on a circle."
        )
    if len(names.tied_in(found.kind)) > 1:
        said.append("It is a tie: none of those explains it clearly better than the others.")
    return [*said, *_origin(inherited), *found.notes]


def variation_parts(geometry: Geometry) -> list[str]:
    """How the variation between values divides, if it does. A lookup table's periods are only how
    a spectrum sees it, so they are not spelt out."""
    if geometry.kind == names.REPEATS or not geometry.has_order or len(geometry.parts) < 2:
        return []
    return [
        f"{_percent(share)} in {_PARTS.get(name) or respelt(geometry, name)}"
        for name, share in geometry.parts.items()
    ]


def division_sentence(geometry: Geometry) -> str:
    parts = variation_parts(geometry)
    return f"The variation divides thus: {'; '.join(parts)}." if parts else ""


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
