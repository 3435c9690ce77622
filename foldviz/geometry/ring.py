"""The ring: the label alternates with the angle in a plane, at some harmonic."""

from dataclasses import replace
from functools import partial

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula
from foldviz.geometry.sectors import plane_angles, sector_flaw, sector_numbers, turned
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.values import Array

HARMONICS = np.arange(1, 13)


def harmonic_amplitudes(angles: Array, labels: Array) -> Array:
    """One complex number a harmonic: how strongly, and at what phase, the label follows it."""
    known = ~np.isnan(labels)
    centred = labels[known] - labels[known].mean()
    return np.exp(1j * np.outer(HARMONICS, angles[known])) @ centred / len(centred)


def harmonic_aucs(angles: Array, labels: Array, sample: Sample) -> Array:
    """Held-out AUC of the cosine at each harmonic, its phase fitted on training rows."""
    phases = np.angle(harmonic_amplitudes(angles[sample.train], labels[sample.train]))
    waves = np.cos(np.outer(HARMONICS, angles[sample.test]) - phases[:, None])
    return np.array([auc(wave, labels[sample.test]) for wave in waves])


def fit_rings(sample: Sample, plane: Array) -> list[Readout]:
    """A fit for each harmonic from the third up that is about as strong as the strongest."""
    z, labels = sample.x[sample.train], sample.y[sample.train]
    amplitudes = harmonic_amplitudes(plane_angles(z @ plane), labels)
    strong = np.abs(amplitudes) >= 0.6 * np.abs(amplitudes[1:]).max()
    rings = []
    for harmonic in HARMONICS[strong & (HARMONICS >= 3)][:3].tolist():
        start = turned(plane, np.angle(amplitudes[harmonic - 1]) / harmonic)
        ring = fit_formula("ring", partial(_wave, harmonic), sample, start)
        points = turned(ring.coordinates(z), -np.pi / (2 * harmonic))  # a crest is mid-sector
        objection = sector_flaw(points, labels, harmonic) or _circle_flaw(points, harmonic)
        rings.append(replace(ring, harmonic=harmonic, objection=objection))
    return rings


def _wave(harmonic: int, s: Array) -> tuple[Array, Array]:
    angle = harmonic * plane_angles(s.T)
    slope = -harmonic * np.sin(angle) / (np.square(s).sum(0) + 0.1)
    return np.cos(angle), slope * np.stack([-s[1], s[0]])


def _circle_flaw(points: Array, harmonic: int) -> str | None:
    radius, sectors = np.linalg.norm(points, axis=1), sector_numbers(points, harmonic)
    typical = [np.median(radius[sectors == at]) for at in range(2 * harmonic)]
    hollow = np.mean(radius < 0.4 * np.median(radius)) < 0.15
    on_circle = hollow and max(typical) <= 1.7 * min(typical)
    return None if on_circle else "its clusters do not lie around one circle"
