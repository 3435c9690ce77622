"""XOR: the label is whether two coordinates have the same sign."""

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula, objected
from foldviz.geometry.ring import harmonic_amplitudes
from foldviz.geometry.sectors import plane_angles, sector_flaw, turned
from foldviz.probes.sample import Sample
from foldviz.values import Array


def fit_xor(sample: Sample, plane: Array) -> Readout:
    """Starts from the turn of `plane` in which the second harmonic lines up with the quadrants."""
    z, labels = sample.x[sample.train], sample.y[sample.train]
    phase = np.angle(harmonic_amplitudes(plane_angles(z @ plane), labels)[1])
    xor = fit_formula("xor", _product, sample, turned(plane, phase / 2 - np.pi / 4))
    return objected(xor, sector_flaw(xor.coordinates(z), labels, 2))


def _product(s: Array) -> tuple[Array, Array]:
    soft = np.tanh(s)
    return soft[0] * soft[1], (1 - soft**2) * soft[::-1]
