"""The kinds that no single order of values leads to; `measure.py` decides them."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.manifold import Manifold

SHEET = Manifold(
    names.SHEET,
    phrase="a sheet",
    predicate="lies on a sheet",
    meaning="Both numbers show, as on a map.",
    interest=5,
)

CLUSTERS = Manifold(
    names.CLUSTERS,
    phrase="clusters",
    predicate="forms clusters, with no order found",
    meaning="The layer tells its values apart, but does not seem to order them.",
    interest=1,
)

NOT_FOUND = Manifold(
    names.NOT_FOUND,
    phrase="no shape",
    predicate="was not found",
    meaning="No order among its values shows here.",
    interest=0,
)
