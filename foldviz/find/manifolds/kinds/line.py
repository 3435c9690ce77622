"""The line: the values advance along one direction."""

import numpy as np

from foldviz.find.manifolds import result
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans

_ONWARD = 0.7  # of the distance walked, what must separate the ends; else it turns back on itself


def _recognise(ordered: OrderedMeans) -> Form | None:
    fit = ordered.open_fit
    steps = np.diff(fit.points[:, 0])
    if fit.dimensions == 1 and abs(steps.sum()) > _ONWARD * np.abs(steps).sum():
        return Form(fit, notes=ordered.doubts)
    return None


LINE = Manifold(
    result.LINE,
    phrase="a line",
    predicate="lies on a line",
    meaning="Its values lie in order along one direction.",
    interest=2,
    recognise=_recognise,
)
