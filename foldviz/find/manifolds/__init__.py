"""The shape of a variable: the layer as a function of its value."""

from foldviz.find.manifolds.kinds import helix, line, loop, open_curve, repeats, steps, unordered
from foldviz.find.manifolds.manifold import MANIFOLDS

# The first kind that recognises some means names them.
MANIFOLDS += [
    repeats.REPEATS,
    steps.STEPS,
    helix.HELIX,
    line.LINE,
    loop.LOOP,
    open_curve.CURVE,
    unordered.SHEET,
    unordered.CLUSTERS,
    unordered.NOT_FOUND,
]
