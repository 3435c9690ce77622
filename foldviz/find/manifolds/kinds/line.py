"""The line: the values advance along one direction."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.criteria import SLIGHT
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans


def _recognise(ordered: OrderedMeans) -> Form | None:
    """A bend of twice the slight share is plain to see, so the means must rule that out."""
    fit = ordered.open_fit
    if fit.dimensions > 1 or not ordered.is_onward:
        return None
    may_bend = (names.CURVE,) if fit.bend.high > 2 * SLIGHT else ()
    return Form(fit, notes=ordered.doubts, ties=(*may_bend, *ordered.ties))


LINE = Manifold(
    names.LINE,
    phrase="a line",
    predicate="lies on a line",
    meaning="Its values lie in order along one direction.",
    interest=2,
    recognise=_recognise,
)
