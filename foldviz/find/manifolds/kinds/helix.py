"""The helix: the values climb, and circle as they climb."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.criteria import NEGLIGIBLE, SLIGHT
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans
from foldviz.find.manifolds.periods import Motion


def _recognise(ordered: OrderedMeans) -> Form | None:
    """It must climb out of the plane of its circle, unlike a point on a rolling wheel."""
    fit = ordered.open_fit
    climbs = fit.variances[2:].sum() > NEGLIGIBLE * fit.variances.sum()
    if not climbs or ordered.winding(Motion.CIRCLE) < SLIGHT:
        return None
    if ordered.closure.is_closed:
        return None
    may_close = (names.LOOP,) if ordered.closure.is_closed is None else ()
    return Form(fit, ties=(*may_close, *ordered.ties))


HELIX = Manifold(
    names.HELIX,
    phrase="a helix",
    predicate="winds on a helix",
    meaning="Its values climb in order, and circle as they climb.",
    interest=7,
    recognise=_recognise,
)
