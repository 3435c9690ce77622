"""How the model reads a fold: its real ReLU(s) and ReLU(-s) units, and its read-out surface."""

import numpy as np

from foldviz.core.results import Result
from foldviz.core.values import Array, value
from foldviz.intervene.point import PatchPoint
from foldviz.io.splits import subsample
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.frames import Frame, Subspace, project, writing_directions

_BINS = 21  # along the fold axis; odd, so that one bin holds the crease
_LEAST_SHARE = 0.03  # of a wall's push on the output; a unit with less is left out of its group


@value("Circuit")
class Circuit(Result):
    """Units of `layer` that fire on one wall of the fold, with curves against its coordinate `s`.

    `plus` and `minus` are how hard each group pushes the logit toward the walls' class; the
    `logit` curves come from the model run whole, and with either group switched off.
    """

    layer: str
    plus_units: tuple[int, ...]
    minus_units: tuple[int, ...]
    s: Array
    plus: Array
    minus: Array
    logit: Array
    without_plus: Array
    without_minus: Array


@value("Surface")
class Surface:
    """The followed logit, `heights[i, j]`, with rows patched to `(across[i], along[j])`."""

    across: Array
    along: Array
    heights: Array


def find_circuit(
    point: PatchPoint, space: Subspace, followed: TargetLogit, train: Array, test: Array
) -> Circuit | None:
    """Units are chosen on `train` rows, in the next layer, and the curves measured on `test`."""
    network = point.network
    names = list(point.network.description.layers)
    if point.layer == names[-1]:
        return None
    after = PatchPoint(network, names[names.index(point.layer) + 1])
    train, test = subsample(train, 4 * point.effort.rows), subsample(test, 4 * point.effort.rows)

    def look(rows: Array) -> tuple[Array, Array]:
        s = project(network.activations(point.layer)[rows], space)[:, 0] / space.spread[0]
        return s, np.asarray(network.activations(after.layer)[rows])

    s, units = look(train)
    pull = network.gradients(after.layer, train, np.tile(followed.weights, (len(train), 1))).mean(0)
    crease = np.abs(s) <= np.quantile(np.abs(s), 0.4)
    walls = [~crease & (s > 0), ~crease & (s < 0)]
    if not all(wall.any() for wall in walls):
        return None
    logit = followed.score(network.outputs()[train])
    push = pull * np.sign(logit[~crease].mean() - logit[crease].mean())
    rises = [units[wall].mean(0) - units[crease].mean(0) for wall in walls]
    groups = []
    for rise, opposite in (rises, rises[::-1]):
        share = np.where((rise > 0) & (opposite < 0.25 * rise), rise * push, 0).clip(min=0)
        groups.append(np.flatnonzero(share > _LEAST_SHARE * share.sum()))
    if not all(len(group) for group in groups):
        return None

    s, units = look(test)
    edges = np.linspace(-1, 1, _BINS + 1) * np.quantile(np.abs(s), 0.99)
    bins = np.digitize(s, edges[1:-1])
    counts = np.bincount(bins, minlength=_BINS)
    filled = counts >= min(3, int(counts.max()))

    def binned(values: Array) -> Array:
        return np.bincount(bins, values, _BINS)[filled] / counts[filled]

    on = np.ones((3, 1, units.shape[1]), np.float32)
    on[1, :, groups[0]] = on[2, :, groups[1]] = 0
    whole, no_plus, no_minus = map(binned, followed.score(after.run(test, lambda x: x * on)))
    plus, minus = (binned(units[:, group] @ push[group]) for group in groups)
    plus_units, minus_units = (tuple(group.tolist()) for group in groups)
    return Circuit(
        after.layer, plus_units, minus_units, binned(s), plus, minus, whole, no_plus, no_minus
    )


def read_out_surface(
    point: PatchPoint, frame: Frame, followed: TargetLogit, training: Array, rows: Array
) -> Surface:
    """The model's own logit over the first two axes of `frame`."""
    plane = Frame(frame.centre, frame.read[:, :2], frame.names[:2])
    write = writing_directions(training, plane.read)
    known = project(training, plane)
    steps = point.effort.sweep_steps // 2
    across, along = (
        np.linspace(np.quantile(axis, 0.005), np.quantile(axis, 0.995), count)
        for axis, count in zip(np.pad(known, ((0, 0), (0, 1))).T, (steps, steps // 2), strict=False)
    )
    grid = np.stack(np.meshgrid(across, along, indexing="ij"), -1).reshape(-1, 1, 2)[
        ..., : len(write)
    ]
    few = subsample(rows, point.effort.control_rows // 4)
    outputs = point.run(few, lambda x: x + (grid - project(x, plane)).astype(np.float32) @ write)
    return Surface(across, along, followed.score(outputs).mean(1).reshape(len(across), -1))
