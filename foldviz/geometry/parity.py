"""The parity of three or four axes. Seen from a corner, its cube casts a ring as its shadow."""

from itertools import combinations

import numpy as np

from foldviz.geometry.pursuit import flat_axes
from foldviz.geometry.readout import Readout, objected
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.values import Array


def without_shadows(fits: list[Readout], sample: Sample, spans: list[Array]) -> list[Readout]:
    """`fits`, with an objection to each ring that a parity within one of `spans` accounts for."""
    if not any(fit.name == "ring" and fit.objection is None for fit in fits):
        return fits
    z, checked = sample.x[sample.train], sample.x[sample.validation]
    sides = [span @ flat_axes(z @ span, checked @ span) for span in spans]
    parities = [(size, _parity_auc(sample, axes, size)) for axes in sides for size in (3, 4)]

    def is_shadow(fit: Readout) -> bool:
        # A ring's own overtones can form a cube, but none with more corners than it has sectors.
        return fit.name == "ring" and any(
            2**size > 2 * (fit.harmonic or 0) and found >= fit.validation_auc - 0.005
            for size, found in parities
        )

    objection = "it is the shadow of a parity of several axes"
    return [objected(fit, objection) if is_shadow(fit) else fit for fit in fits]


def _parity_auc(sample: Sample, axes: Array, size: int) -> float:
    subsets = [list(subset) for subset in combinations(range(axes.shape[1]), size)]
    if not subsets:
        return 0.5
    signs, labels = np.sign(axes.T @ sample.x[sample.train].T), sample.y[sample.train]
    centred = labels - labels.mean()
    leans = np.array([signs[subset].prod(0) @ centred for subset in subsets])
    at = np.abs(leans).argmax()
    products = (sample.x[sample.validation] @ axes[:, subsets[at]]).prod(1)
    return auc(np.sign(leans[at]) * products, sample.y[sample.validation])
