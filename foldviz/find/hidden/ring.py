"""The ring: the label alternates with the angle in a plane, at some harmonic."""

import numpy as np

from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, best, passing, tuned
from foldviz.find.hidden.parity import parity_aucs
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.sectors import (
    HARMONICS,
    Sectors,
    harmonic_amplitudes,
    plane_angles,
    sector_flaw,
    sector_numbers,
    turned,
)
from foldviz.find.hidden.shape import circle
from foldviz.numerics.probes.sample import Sample

_LOWEST_HARMONIC = 3  # the second is an XOR
_SETTLED = 0.99  # a validation AUC that starting again from the ring's own plane could hardly raise


@value("ring")
class Ring(Sectors):
    name = "ring"
    precedence = 6
    can_be_a_shadow = False
    turns: int

    def formula(self, s: Array) -> tuple[Array, Array]:
        angle = self.turns * plane_angles(s.T)
        slope = -self.turns * np.sin(angle) / (np.square(s).sum(0) + 0.1)
        return np.cos(angle), slope * np.stack([-s[1], s[0]])

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        rings = [ring for plane in proposals.leading(2, 2) for ring in _fit_in(sample, plane)]
        if rings and CRITERIA.readable < best(rings).validation_auc < _SETTLED:
            rings += _fit_in(sample, best(rings).axes)
        return rings

    @classmethod
    def contest(cls, fits: list[Fit], sample: Sample, proposals: Proposals) -> list[Fit]:
        if not any(isinstance(fit.shape, Ring) for fit in passing(fits)):
            return fits
        parities = parity_aucs(sample, proposals.spans)

        def is_shadow(fit: Fit) -> bool:
            # A ring's own overtones can form a cube, but none with more corners than its sectors.
            return isinstance(fit.shape, Ring) and any(
                2**size > 2 * fit.shape.turns and parity_auc >= fit.validation_auc - CRITERIA.tie
                for size, parity_auc in parities
            )

        objection = "it is the shadow of a parity of several axes"
        return [fit.objected(objection) if is_shadow(fit) else fit for fit in fits]

    @classmethod
    def planted(cls, labels: Array, rng: np.random.Generator, turns: int = 0) -> Array:
        turns = turns or 4
        angle = (2 * rng.integers(turns, size=len(labels)) + labels) * np.pi / turns
        return 1.4 * np.column_stack([np.cos(angle), np.sin(angle)])

    def __str__(self) -> str:
        return f"ring, harmonic {self.turns}"

    @property
    def phrase(self) -> str:
        return f"a ring at harmonic {self.turns}"

    @property
    def harmonic(self) -> int:
        return self.turns

    def curves(self) -> list[Array]:
        return [circle(float(np.linalg.norm(self.subspace.spread)))]


def _fit_in(sample: Sample, plane: Array) -> list[Fit]:
    """A fit for each harmonic that is about as strong as the strongest."""
    z = sample.x[sample.train]
    labels = sample.y[sample.train]
    amplitudes = harmonic_amplitudes(plane_angles(z @ plane), labels)
    strong = np.abs(amplitudes) >= CRITERIA.strong_harmonic * np.abs(amplitudes[1:]).max()
    rings = []
    for turns in HARMONICS[strong & (HARMONICS >= _LOWEST_HARMONIC)][:3].tolist():
        phase = np.angle(amplitudes[turns - 1])
        ring = tuned(Ring(turns), sample, turned(plane, phase / turns))
        points = turned(ring.coordinates(z), -np.pi / (2 * turns))  # a crest is mid-sector
        rings.append(ring.objected(sector_flaw(points, labels, turns) or _flaw(points, turns)))
    return rings


def _flaw(points: Array, turns: int) -> str | None:
    radius = np.linalg.norm(points, axis=1)
    sectors = sector_numbers(points, turns)
    typical = [np.median(radius[sectors == at]) for at in range(2 * turns)]
    is_hollow = np.mean(radius < CRITERIA.ring_hole * np.median(radius)) < CRITERIA.fullest_hole
    on_circle = is_hollow and max(typical) <= CRITERIA.uneven_radii * min(typical)
    return None if on_circle else "its clusters do not lie around one circle"
