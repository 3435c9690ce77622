"""The kinds that no single order of values leads to; `measure.py` decides them."""

from foldviz.find.manifolds import result
from foldviz.find.manifolds.manifold import Manifold

SHEET = Manifold(
    result.SHEET,
    phrase="a sheet",
    predicate="lies on a sheet",
    meaning="Both numbers show, as on a map.",
    interest=5,
)

NOT_FOUND = Manifold(
    result.NOT_FOUND,
    phrase="no shape",
    predicate="was not found",
    meaning="No order among its values shows here.",
    interest=0,
)
