"""The shape of a variable: the layer as a function of its value."""

from foldviz.find.manifolds.kinds import clusters, helix, line, loop, open_curve, unordered
from foldviz.find.manifolds.manifold import MANIFOLDS

# The first kind that recognises some means names them.
MANIFOLDS += [
    clusters.CLUSTERS,
    loop.LOOP,
    line.LINE,
    helix.HELIX,
    open_curve.CURVE_OR_LOOP,
    open_curve.CURVE,
    unordered.SHEET,
    unordered.NOT_FOUND,
]
