"""What a `not found` is worth: which shapes the audit would find in this layer, on these rows."""

from dataclasses import replace

import numpy as np

from foldviz.audit.cells import derive_cell
from foldviz.audit.probing import probe_features
from foldviz.audit.searching import search_cell
from foldviz.audit.workbench import Workbench
from foldviz.errors import InputError
from foldviz.progress import tracked
from foldviz.shapes.sought import SHAPES

_NOISE = 0.1


def measure_power(bench: Workbench, feature: int, deep: bool, cells: int) -> dict[str, bool]:
    """Each shape takes over a few random directions of the
    whitened layer, under shuffled labels."""
    if not bench.whitened.dimensions:
        raise InputError("The layer is constant, so nothing can be hiding in it.")
    own = replace(bench.sample, x=bench.whitened.z).only(feature).binary()
    rows = replace(bench.rows, features=(bench.rows.features[feature],))
    rng, found = np.random.default_rng(0), {}
    for shape in tracked(SHAPES, "Planting shapes"):
        labels = rng.permutation(own.y)
        if (points := shape.planted(labels, rng)) is None:
            continue
        points += _NOISE * rng.standard_normal(points.shape)
        x = np.pad(own.x, ((0, 0), (0, max(0, points.shape[1] - own.x.shape[1]))))
        axes = np.linalg.qr(rng.standard_normal((x.shape[1], points.shape[1])))[0]
        x = x + (points / points.std(0) - x @ axes) @ axes.T
        sample = replace(own, x=x.astype(np.float32), labels=labels[None])
        (probed,) = probe_features(sample)
        if probed.contrast is None:
            raise InputError(probed.shortage)
        search = search_cell(Workbench(bench.point, rows, sample), probed, 0, None, deep)
        found[shape.name] = derive_cell("", rows.features[0], probed, search, cells).is_hidden
    return found
