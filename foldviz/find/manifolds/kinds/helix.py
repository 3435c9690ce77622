"""The helix: the values climb, and circle as they climb."""

from foldviz.find.manifolds import result
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans

_FEWEST_DIMENSIONS = 3  # two for a circle, and one to climb along


def _recognise(ordered: OrderedMeans) -> Form | None:
    fit = ordered.open_fit
    return Form(fit) if ordered.periods and fit.dimensions >= _FEWEST_DIMENSIONS else None


HELIX = Manifold(
    result.HELIX,
    phrase="a helix",
    predicate="winds on a helix",
    meaning="Its values climb in order, and circle as they climb.",
    interest=7,
    recognise=_recognise,
)
