"""The parity of three or four axes. Seen from a corner, its cube casts a ring as its shadow."""

from itertools import combinations

import numpy as np

from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.pursuit import flat_axes


def parity_aucs(sample: Sample, spans: list[Array]) -> list[tuple[int, float]]:
    """For each of `spans`, the validation AUC of its best parity of three axes, and of four."""
    z = sample.x[sample.train]
    checked = sample.x[sample.validation]
    sides = [span @ flat_axes(z @ span, checked @ span) for span in spans]
    return [(size, _parity_auc(sample, axes, size)) for axes in sides for size in (3, 4)]


def _parity_auc(sample: Sample, axes: Array, size: int) -> float:
    subsets = [list(subset) for subset in combinations(range(axes.shape[1]), size)]
    if not subsets:
        return 0.5
    signs = np.sign(axes.T @ sample.x[sample.train].T)
    labels = sample.y[sample.train]
    centred = labels - labels.mean()
    leans = np.array([signs[subset].prod(0) @ centred for subset in subsets])
    at = np.abs(leans).argmax()
    products = (sample.x[sample.validation] @ axes[:, subsets[at]]).prod(1)
    return auc(np.sign(leans[at]) * products, sample.y[sample.validation])
