"""XOR: the label is whether two coordinates have the same sign."""

import numpy as np

from foldviz.core.values import Array, value
from foldviz.find.hidden.fits import Fit, tuned
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.sectors import (
    Sectors,
    harmonic_amplitudes,
    plane_angles,
    sector_flaw,
    turned,
)
from foldviz.numerics.probes.sample import Sample


@value("xor")
class Xor(Sectors):
    name = "xor"
    precedence = 4

    def formula(self, s: Array) -> tuple[Array, Array]:
        soft = np.tanh(s)
        return soft[0] * soft[1], (1 - soft**2) * soft[::-1]

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        planes = [*proposals.leading(2, 1), proposals.saddle] if sample.x.shape[1] > 1 else []
        return [_fit_in(sample, plane) for plane in planes]

    @classmethod
    def planted(cls, labels: Array, rng: np.random.Generator, turns: int = 0) -> Array:
        first = rng.choice([-1.0, 1.0], len(labels))
        signs = np.column_stack([first, first * (2 * labels - 1)])
        return signs * rng.uniform(0.5, 1.5, signs.shape)

    @property
    def phrase(self) -> str:
        return "an XOR"

    @property
    def harmonic(self) -> int:
        return 2

    def curves(self) -> list[Array]:
        """The two lines between its quadrants."""
        return [np.outer([-1.7, 1.7], axis) for axis in np.diag(self.subspace.spread)]


def _fit_in(sample: Sample, plane: Array) -> Fit:
    """Starts from the turn of `plane` in which the second harmonic lines up with the quadrants."""
    z = sample.x[sample.train]
    labels = sample.y[sample.train]
    phase = np.angle(harmonic_amplitudes(plane_angles(z @ plane), labels)[1])
    xor = tuned(Xor(), sample, turned(plane, phase / 2 - np.pi / 4))
    return xor.objected(sector_flaw(xor.coordinates(z), labels, 2))
