"""The shell: one class near a centre, the other around it, in two or more dimensions."""

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula, objected
from foldviz.probes.sample import Sample
from foldviz.values import Array


def fit_shell(sample: Sample, axes: Array) -> Readout:
    shell = fit_formula("shell", _radius, sample, axes)
    along = shell.coordinates(sample.x[sample.train])
    off_centre = np.linalg.norm(along.mean(0)) > np.linalg.norm(along.std(0))
    return objected(shell, "its centre lies outside the data" if off_centre else None)


def _radius(s: Array) -> tuple[Array, Array]:
    radius = np.sqrt(np.square(s).sum(0) + 1e-6)
    return radius, s / radius
