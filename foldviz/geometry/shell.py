"""The shell: one class near a centre, the other around it, in two or more dimensions."""

import numpy as np

from foldviz.geometry.fold import present_at_centre
from foldviz.geometry.readout import Readout, fit_formula, objected
from foldviz.probes.sample import Sample
from foldviz.values import Array


def fit_shell(sample: Sample, axes: Array) -> Readout:
    shell = fit_formula("shell", _radius, sample, axes)
    along = shell.coordinates(sample.x[sample.train])
    labels, radius = sample.y[sample.train], np.linalg.norm(along, axis=1) + 1e-12
    outer = labels != present_at_centre(radius, labels)
    one_sided = np.linalg.norm((along / radius[:, None])[outer].mean(0)) > 0.3
    return objected(shell, "the outer class does not surround the inner" if one_sided else None)


def _radius(s: Array) -> tuple[Array, Array]:
    radius = np.sqrt(np.square(s).sum(0) + 1e-6)
    return radius, s / radius
