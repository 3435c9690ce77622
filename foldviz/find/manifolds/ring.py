"""A variable's shape, as the answer to one question: do its classes lie on a ring?"""

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.results import Result
from foldviz.core.values import Array, value
from foldviz.find.manifolds import names, result
from foldviz.find.manifolds.criteria import FEWEST_VALUES
from foldviz.find.manifolds.means import ValueMeans
from foldviz.numerics.frames import Frame

_REASONS = {
    names.LOOP: "in an order that beats chance",
    names.HELIX: "they wind on a helix",
    names.tie_of(
        names.CURVE, names.LOOP
    ): "they are in order, but the rows cannot settle whether the ends meet",
    names.CURVE: "they lie along an arc whose ends do not meet",
    names.STEPS: "they lie in runs, with no path between those",
    names.REPEATS: "they repeat, as in a lookup table",
    names.CLUSTERS: "random points often look as ordered",
    names.LINE: "they lie along a line",
    names.NOT_FOUND: "the classes are not told apart",
}


@value("ClassRing")
class ClassRing(Result):
    """`means` are the class means in `frame`, in ring `order`. In a tie, it `may_be_ring`."""

    is_ring: bool
    order: tuple[str, ...]
    reason: str
    probability: float
    plane_share: float
    means: Array
    frame: Frame
    may_be_ring: bool = False


def class_ring(found: result.Geometry, means: ValueMeans) -> ClassRing:
    if len(means) < FEWEST_VALUES:
        raise InputError(
            f"A ring needs {FEWEST_VALUES} classes or more, and {found.feature} has {len(means)}."
        )
    points = np.pad(found.points, ((0, 0), (0, 3)))[:, :3]
    return ClassRing(
        found.kind == names.LOOP,
        found.names,
        _REASONS.get(found.kind, f"they form {found.phrase}"),
        found.p,
        float(np.sum(points[:, :2] ** 2) / (means.total or 1)),
        points,
        found.frame,
        found.kind != names.LOOP and names.LOOP in names.tied_in(found.kind),
    )
