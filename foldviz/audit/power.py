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

_NOISE = 0.1  # added to a planted shape of about unit spread, so that it is clear but not exact
_TRIALS = 3  # for each shape; every one is a whole search, so they are few
_MIXED = 1.1  # pairs of group and label, per group; above this, groups do not share a label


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
    white = replace(sampled.sample, x=sampled.whitened.z).only(feature).binary()
    rows = replace(sampled.rows, features=(sampled.rows.features[feature],))
    _, first, items = np.unique(2 * white.groups + white.y, return_index=True, return_inverse=True)
    if len(first) > _MIXED * len(np.unique(white.groups)):  # the label varies within groups
        first = items = np.arange(len(white.y))
    rng = np.random.default_rng(0)
    hits = dict[str, list[bool]]()
    trials = [shape for shape in SHAPES for _ in range(_TRIALS)]
    for shape in tracked(trials, "Planting shapes"):
        labels = rng.permutation(white.y[first])
        if (points := shape.planted(labels, rng)) is None:
            continue
        sample = replace(
            white, x=_planted_in(white.x, points[items], rng), labels=labels[None, items]
        )
        (probed,) = probe_features(sample)
        planted = LayerSample(sampled.point, rows, sample).split_for(probed)
        search = (
            search_cell(planted, probed, 0, None, False) if is_worth_searching(probed) else None
        )
        named = derive_cell("", rows.features[0], probed, search, cells).shape
        hits.setdefault(shape.name, []).append(named is not None and named.name == shape.name)
    return {name: Tally(sum(outcomes), len(outcomes)) for name, outcomes in hits.items()}


def _planted_in(z: Array, points: Array, rng: np.random.Generator) -> Array:
    points = points + _NOISE * rng.standard_normal(points.shape)
    z = np.pad(z, ((0, 0), (0, max(0, points.shape[1] - z.shape[1]))))
    axes = np.linalg.qr(rng.standard_normal((z.shape[1], points.shape[1])))[0]
    return (z + (points / points.std(0) - z @ axes) @ axes.T).astype(np.float32)
