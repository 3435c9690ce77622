"""Decoding complexity: how many hidden ReLU units a probe needs."""

import numpy as np

from foldviz.core.progress import tracked
from foldviz.core.scoring.scores import auc
from foldviz.core.values import value
from foldviz.numerics.probes.mlp import random_mlps, train_mlps
from foldviz.numerics.probes.sample import Sample

UNIT_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
TARGET_AUC = 0.90
_RESTARTS = 8


@value("Complexity")
class Complexity:
    """Held-out AUC by number of units, and the fewest that reach 0.90 on validation rows too."""

    aucs: dict[int, float]
    fewest_units: int | None


def decoding_complexity(sample: Sample) -> Complexity:
    """`sample.x` should be whitened. Single runs stick, so each size takes the best of several."""
    aucs, fewest = {}, None
    targets, part = np.tile(sample.y, (_RESTARTS, 1)), sample.validation
    for units in tracked(UNIT_COUNTS, "Measuring decoding complexity"):
        start = random_mlps(_RESTARTS, sample.x.shape[1], units, seed=units)
        start.first[:] *= 2
        rate = min(0.08, 0.16 / sample.x.shape[1] ** 0.5)
        probes = train_mlps(
            start, sample.x, targets, (sample.train, part), rate=rate, patience=8, most_steps=700
        )
        scores = max(probes.scores(sample.x), key=lambda row: auc(row[part], sample.y[part]))
        aucs[units], checked = (
            auc(scores[sample.test], sample.y[sample.test]),
            auc(scores[part], sample.y[part]),
        )
        if fewest is None and min(aucs[units], checked) >= TARGET_AUC:
            fewest = units
        if checked > 0.99 and units >= 4:
            break
    return Complexity(aucs, fewest)
