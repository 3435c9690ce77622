"""Decoding complexity: how many hidden ReLU units a probe needs."""

import numpy as np

from foldviz.core.progress import tracked
from foldviz.core.results import Result
from foldviz.core.scoring.scores import auc
from foldviz.core.values import value
from foldviz.numerics.probes.mlp import random_mlps, train_mlps
from foldviz.numerics.probes.sample import Sample

UNIT_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)  # finest where a unit more tells shapes apart
TARGET_AUC = 0.90  # high enough to count as read, and low enough to allow for some label noise
_RESTARTS = 8  # for each size, since a probe of few units often sticks in a poor minimum
_SATURATED = 0.99  # validation AUC from which larger probes have nothing to add


@value("Complexity")
class Complexity(Result):
    """Held-out AUC by number of units, and the fewest that reach 0.90 on validation rows too."""

    aucs: dict[int, float]
    fewest_units: int | None


def decoding_complexity(sample: Sample) -> Complexity:
    """`sample.x` should be whitened. Single runs stick, so each size takes the best of several."""
    aucs = {}
    fewest = None
    targets = np.tile(sample.y, (_RESTARTS, 1))
    part = sample.validation
    for units in tracked(UNIT_COUNTS, "Measuring decoding complexity"):
        start = random_mlps(_RESTARTS, sample.x.shape[1], units, seed=units)
        start.first[:] *= 2
        rate = min(0.08, 0.16 / sample.x.shape[1] ** 0.5)
        probes = train_mlps(
            start, sample.x, targets, (sample.train, part), rate=rate, patience=8, most_steps=700
        )
        scores = max(probes.scores(sample.x), key=lambda row: auc(row[part], sample.y[part]))
        aucs[units] = auc(scores[sample.test], sample.y[sample.test])
        validation_auc = auc(scores[part], sample.y[part])
        if fewest is None and min(aucs[units], validation_auc) >= TARGET_AUC:
            fewest = units
        if validation_auc > _SATURATED and units >= 4:
            break
    return Complexity(aucs, fewest)
