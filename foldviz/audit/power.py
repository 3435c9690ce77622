"""What a `not found` is worth: which shapes the audit would find in this layer, on these rows."""

from dataclasses import replace

import numpy as np

from foldviz.audit.diagnosis import diagnose
from foldviz.audit.workbench import Workbench
from foldviz.errors import InputError
from foldviz.geometry.planted import PLANTED, planted_shape
from foldviz.probes.grid import probe_layer
from foldviz.progress import tracked


def measure_power(bench: Workbench, feature: int, deep: bool) -> dict[str, bool]:
    """Each shape takes over a few random directions of the whitened layer, under shuffled
    labels."""
    if not bench.whitened.dimensions:
        raise InputError("The layer is constant, so nothing can be hiding in it.")
    own = replace(bench.sample, x=bench.whitened.z).only(feature).binary()
    rows = replace(bench.rows, features=(bench.rows.features[feature],))
    chance = np.random.default_rng(0)
    found = {}
    for name in tracked(PLANTED, "Planting shapes"):
        labels = chance.permutation(own.y)
        points = planted_shape(name, labels, chance)
        points += 0.1 * chance.standard_normal(points.shape)
        x = np.pad(own.x, ((0, 0), (0, max(0, points.shape[1] - own.x.shape[1]))))
        axes = np.linalg.qr(chance.standard_normal((x.shape[1], points.shape[1])))[0]
        x = x + (points / points.std(0) - x @ axes) @ axes.T
        sample = replace(own, x=x.astype(np.float32), labels=labels[None])
        planted = Workbench(bench.site, rows, sample, bench.cells)
        found[name] = diagnose(planted, probe_layer(sample), 0, None, deep).cell.is_hidden
    return found
