"""The loop: the last value leads back to the first."""

from foldviz.find.manifolds import result
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans


def _recognise(ordered: OrderedMeans) -> Form | None:
    closing = ordered.closing
    return Form(closing.loop, closing.turns) if closing.loop else None


LOOP = Manifold(
    result.LOOP,
    phrase="a loop",
    predicate="lies on a loop",
    meaning="Its values lie in order, and the last leads back to the first.",
    interest=6,
    recognise=_recognise,
)
