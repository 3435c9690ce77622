"""XOR: the label is whether two coordinates have the same sign."""

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula, objected
from foldviz.geometry.ring import uneven_sectors
from foldviz.probes.sample import Sample
from foldviz.values import Array


def fit_xor(sample: Sample, plane: Array) -> Readout:
    """Starts from the turn of `plane` in which the second harmonic lines up with the quadrants."""
    u, v = (sample.x[sample.train] @ plane).T
    labels = sample.y[sample.train]
    turn = np.angle((labels - labels.mean()) @ np.exp(2j * np.arctan2(v, u))) / 2 - np.pi / 4
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    xor = fit_formula("xor", _product, sample, plane @ rotation)
    return objected(xor, uneven_sectors(xor, sample, 2))


def _product(s: Array) -> tuple[Array, Array]:
    soft = np.tanh(s)
    return soft[0] * soft[1], (1 - soft**2) * soft[::-1]
