"""Repeats: values a period apart are alike, and those between them lie in no order."""

from foldviz.find.manifolds import names
from foldviz.find.manifolds.likelihood import GROUPS
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.ordered import OrderedMeans


def _recognise(ordered: OrderedMeans) -> Form | None:
    """A table for each digit has steps as large as its repeats. The repeats say more of it."""
    share = ordered.lookup_share
    if share[0] <= max(ordered.path_share[0], ordered.shares.of(GROUPS)[0] / 2):
        return None
    return Form(None, ties=ordered.ties_with_a_path(share), share=share)


REPEATS = Manifold(
    names.REPEATS,
    phrase="repeats",
    predicate="repeats, as in a lookup table",
    meaning="Values a period apart are alike, but those between them lie in no order.",
    interest=1.6,
    recognise=_recognise,
)
