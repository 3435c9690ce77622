"""The open curve, which any ordered means lie on; and the curve whose ends may meet."""

from foldviz.find.manifolds import result
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans

_DOUBLES_BACK = "It doubles back on itself, so different values share a place."


def _recognise_undecided(ordered: OrderedMeans) -> Form | None:
    closing = ordered.closing
    could_close = not ordered.periods and not closing.doubles_back
    if closing.is_undecided and could_close and ordered.open_fit.dimensions > 1:
        return Form(ordered.open_fit, notes=ordered.doubts)
    return None


def _recognise(ordered: OrderedMeans) -> Form:
    notes = (_DOUBLES_BACK,) if ordered.closing.doubles_back else ()
    return Form(ordered.open_fit, notes=(*notes, *ordered.doubts))


CURVE_OR_LOOP = Manifold(
    result.UNDECIDED,
    phrase="a curve or a loop",
    predicate="lies on a curve or a loop",
    meaning="Its values lie in order. The rows cannot settle whether the ends meet.",
    interest=4,
    recognise=_recognise_undecided,
)

CURVE = Manifold(
    result.CURVE,
    phrase="an open curve",
    predicate="lies on an open curve",
    meaning="Its values lie in order along a bent path whose ends do not meet.",
    interest=3,
    recognise=_recognise,
)
