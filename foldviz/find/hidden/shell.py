"""The shell: one class near a centre, the other around it, in two or more dimensions."""

import numpy as np

from foldviz.core.intervention import RADIUS
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, FormulaShape, best, tuned
from foldviz.find.hidden.fold import outer_class
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.shape import circle
from foldviz.find.hidden.sought import SoughtShape
from foldviz.numerics.probes.sample import Sample

_SIZES = (2, 3, 4, 6, 8, 16, 32, 64, 256)  # dimensions to try; ever sparser, as each is a full fit


@value("shell")
class Shell(FormulaShape, SoughtShape):
    name = "shell"
    precedence = 5
    patch_kind = RADIUS

    def formula(self, s: Array) -> tuple[Array, Array]:
        radius = np.sqrt(np.square(s).sum(0) + 1e-6)
        return radius, s / radius

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        starts = (*proposals.leading(2, 1), *proposals.leading(3, 1))
        shells = [_fit_in(sample, axes) for axes in starts]
        for size in _SIZES if shells else ():
            if size < 2 * proposals.moments.shape[1]:
                record = best(shells).validation_auc
                shells.append(_fit_in(sample, proposals.moments[:, :size]))
                if size > 3 and shells[-1].validation_auc < record + CRITERIA.wider_shell:
                    break
        return [shell for shell in shells if shell.size > 1]

    @classmethod
    def planted(cls, labels: Array, rng: np.random.Generator, turns: int = 0) -> Array:
        sphere = rng.standard_normal((len(labels), 3))
        return sphere * (np.where(labels == 1, 1.0, 2.2) / np.linalg.norm(sphere, axis=1))[:, None]

    def curves(self) -> list[Array]:
        """Great circles of the typical radius."""
        spread = self.subspace.spread[:3]
        equator = np.pad(circle(float(np.linalg.norm(spread))), ((0, 0), (0, len(spread) - 2)))
        return [np.roll(equator, turn, 1) for turn in range(1 if len(spread) == 2 else 3)]


def _fit_in(sample: Sample, axes: Array) -> Fit:
    shell = tuned(Shell(), sample, axes)
    along = shell.coordinates(sample.x[sample.train])
    radius = np.linalg.norm(along, axis=1) + 1e-12
    directions = (along / radius[:, None])[outer_class(radius, sample.y[sample.train])]
    narrowest = np.linalg.eigvalsh(directions.T @ directions)[0] * shell.size / len(directions)
    one_sided = np.linalg.norm(directions.mean(0)) > CRITERIA.one_sided
    one_sided |= shell.size <= 3 and narrowest < CRITERIA.two_sided
    return shell.objected("the outer class does not surround the inner" if one_sided else None)
