"""Clusters: values that are told apart in no order, or that lie together in runs."""

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds import result
from foldviz.find.manifolds.curve import AS_GOOD, FAR_BETTER
from foldviz.find.manifolds.manifold import Form, Manifold
from foldviz.find.manifolds.means import averaged
from foldviz.find.manifolds.ordered import OrderedMeans

_MOST_RUNS = 6  # with more, a staircase is as good as a curve


def _recognise(ordered: OrderedMeans) -> Form | None:
    """Runs of neighbouring values must predict unseen values far better than a smooth shape."""
    points = ordered.means.components
    count = len(points)
    smooth_error = ordered.open_fit.error
    needed = min(FAR_BETTER * smooth_error, smooth_error - AS_GOOD / 2)
    jumps = np.argsort(-np.sum(np.diff(points, axis=0) ** 2, axis=1)) + 1
    unexplained = np.sum(points**2) * (count / (count - 1)) ** 2
    for runs in range(2, 1 + min(_MOST_RUNS, count // 2 - 1)):
        members: Array = np.isin(np.arange(count), jumps[: runs - 1]).cumsum()
        sizes = np.bincount(members)[members][:, None]
        left_out = (points - averaged(points, members)[members]) * sizes / (sizes - 1).clip(1)
        if np.sum(np.where(sizes > 1, left_out, points) ** 2) / unexplained < needed:
            said = f"Neighbouring values lie together in {runs} runs, with no smooth path between."
            return Form(None, notes=(said,))
    return None


CLUSTERS = Manifold(
    result.CLUSTERS,
    phrase="clusters",
    predicate="forms clusters, with no order found",
    meaning="The layer tells its values apart, but does not seem to order them.",
    interest=1,
    recognise=_recognise,
)
