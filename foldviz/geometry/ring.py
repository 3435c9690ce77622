"""The ring: the label alternates with the angle in a plane, at some harmonic."""

from dataclasses import replace

import numpy as np

from foldviz.geometry.readout import Readout, fit_formula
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
    u, v = (sample.x[sample.train] @ plane).T
    amplitudes = harmonic_amplitudes(np.arctan2(v, u), sample.y[sample.train])
    strong = np.abs(amplitudes) >= 0.6 * np.abs(amplitudes[1:]).max()
    rings = []
    for harmonic in HARMONICS[strong & (HARMONICS >= 3)][:3].tolist():
        turn = np.angle(amplitudes[harmonic - 1]) / harmonic
        rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])

        def wave(s: Array, k: int = harmonic) -> tuple[Array, Array]:
            angle = k * np.arctan2(s[1], s[0])
            slope = -k * np.sin(angle) / (np.square(s).sum(0) + 0.1)
            return np.cos(angle), slope * np.stack([-s[1], s[0]])

        ring = fit_formula("ring", wave, sample, plane @ rotation)
        rings.append(
            replace(ring, harmonic=harmonic, objection=uneven_sectors(ring, sample, harmonic))
        )
    return rings


def uneven_sectors(fit: Readout, sample: Sample, harmonic: int) -> str | None:
    """Stripes read as a ring from a far-off centre, so the label must alternate all the
    way round."""
    u, v = fit.coordinates(sample.x[sample.train]).T
    offset = 0.5 if fit.name == "ring" else 0
    sector = np.floor(np.arctan2(v, u) * harmonic / np.pi + offset).astype(int) % (2 * harmonic)
    labels = sample.y[sample.train]
    sizes = np.bincount(sector, minlength=2 * harmonic)
    lean = np.bincount(sector, labels - labels.mean(), 2 * harmonic)
    class_share = np.where(lean > 0, labels.mean(), 1 - labels.mean())
    if np.any(sizes < 0.15 * class_share * len(labels) / harmonic) or np.any(
        lean * np.roll(lean, 1) >= 0
    ):
        return "the label does not alternate all the way round"
    radius = np.hypot(u, v)
    typical = [np.median(radius[sector == at]) for at in range(2 * harmonic)]
    hollow = np.mean(radius < 0.4 * np.median(radius)) < 0.15
    if fit.name == "ring" and (max(typical) > 1.7 * min(typical) or not hollow):
        return "its clusters do not lie around one circle"
    return None
