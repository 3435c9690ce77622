"""The open curve, which any ordered means lie on."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.criteria import SLIGHT
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans
from foldviz.find.manifolds.periods import Motion

_DOUBLES_BACK = "It doubles back on itself, so different values share a place."


def _recognise(ordered: OrderedMeans) -> Form:
    closure = ordered.closure
    rivals = {
        names.LOOP: closure.is_closed is None,
        names.LINE: ordered.is_onward and ordered.open_fit.bend.low <= 0,
        names.HELIX: ordered.winding(Motion.CIRCLE_OR_LOOKUP) >= SLIGHT,
    }
    ties = (name for name, is_tied in rivals.items() if is_tied)
    notes = (_DOUBLES_BACK,) if closure.doubles_back else ()
    return Form(ordered.open_fit, notes=(*notes, *ordered.doubts), ties=(*ties, *ordered.ties))


CURVE = Manifold(
    names.CURVE,
    phrase="an open curve",
    predicate="lies on an open curve",
    meaning="Its values lie in order along a bent path whose ends do not meet.",
    interest=3,
    recognise=_recognise,
)
