"""What a `not found` is worth: which shapes the audit would name in this layer, on these rows."""

from dataclasses import replace

import numpy as np

from foldviz.audit.cells import derive_cell
from foldviz.audit.layer_sample import LayerSample
from foldviz.audit.probing import probe_features
from foldviz.audit.searching import is_worth_searching, search_cell
from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.values import Array, value
from foldviz.find.hidden.sought import SHAPES

_NOISE, _TRIALS = 0.1, 3
_MIXED = 1.1


@value("Tally")
class Tally:
    """In how many `trials` a shape was `found` and rightly named. It is true if in all."""

    found: int
    trials: int

    def __bool__(self) -> bool:
        return self.found == self.trials

    def __str__(self) -> str:
        return f"{self.found} of {self.trials}"


def measure_power(sampled: LayerSample, feature: int, cells: int) -> dict[str, Tally]:
    """Each shape takes over a few random directions of the whitened layer, under shuffled labels.
    Rows of one group that share the label also share their place on the shape."""
    if not sampled.whitened.dimensions:
        raise InputError("The layer is constant, so nothing can be hiding in it.")
    own = replace(sampled.sample, x=sampled.whitened.z).only(feature).binary()
    rows = replace(sampled.rows, features=(sampled.rows.features[feature],))
    _, first, items = np.unique(2 * own.groups + own.y, return_index=True, return_inverse=True)
    if len(first) > _MIXED * len(np.unique(own.groups)):  # the label varies within groups
        first = items = np.arange(len(own.y))
    rng, hits = np.random.default_rng(0), dict[str, list[bool]]()
    for shape in tracked([one for one in SHAPES for _ in range(_TRIALS)], "Planting shapes"):
        labels = rng.permutation(own.y[first])
        if (points := shape.planted(labels, rng)) is None:
            continue
        sample = replace(own, x=_planted_in(own.x, points[items], rng), labels=labels[None, items])
        (probed,) = probe_features(sample)
        planted = LayerSample(sampled.point, rows, sample).split_for(probed)
        search = (
            search_cell(planted, probed, 0, None, False) if is_worth_searching(probed) else None
        )
        found = derive_cell("", rows.features[0], probed, search, cells).shape
        hits.setdefault(shape.name, []).append(found is not None and found.name == shape.name)
    return {name: Tally(sum(found), len(found)) for name, found in hits.items()}


def _planted_in(z: Array, points: Array, rng: np.random.Generator) -> Array:
    points = points + _NOISE * rng.standard_normal(points.shape)
    z = np.pad(z, ((0, 0), (0, max(0, points.shape[1] - z.shape[1]))))
    axes = np.linalg.qr(rng.standard_normal((z.shape[1], points.shape[1])))[0]
    return (z + (points / points.std(0) - z @ axes) @ axes.T).astype(np.float32)
