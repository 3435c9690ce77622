"""The loop: the last value leads back to the first."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans


def _recognise(ordered: OrderedMeans) -> Form | None:
    closure = ordered.closure
    return Form(closure.loop, closure.turns, ties=ordered.ties) if closure.is_closed else None


LOOP = Manifold(
    names.LOOP,
    phrase="a loop",
    predicate="lies on a loop",
    meaning="Its values lie in order, and the last leads back to the first.",
    interest=6,
    recognise=_recognise,
)
