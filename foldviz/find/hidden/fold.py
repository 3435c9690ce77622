"""The fold: one class at the crease of an axis, the other up both walls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc, luck_level
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, FormulaShape, best, passing, tuned
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.rivals import beats, reads_as_well
from foldviz.find.hidden.shape import HiddenShape, Relations
from foldviz.find.hidden.sought import SoughtShape
from foldviz.numerics.moments import bounded, moment_spectrum
from foldviz.numerics.probes.sample import Sample


@value("fold")
class Fold(FormulaShape, SoughtShape):
    name = "fold"
    precedence = 2
    is_stretched = True
    figures = ("surface", "histogram", "relu")

    def formula(self, s: Array) -> tuple[Array, Array]:
        return np.abs(s[0]), np.sign(s)

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        axes = (*proposals.leading(1, 2), proposals.saddle[:, :1], proposals.saddle[:, 1:])
        fits = [_fit_upright(sample, axis) for axis in axes]
        may_slant = AUC.blind < best(fits).validation_auc < 1 - CRITERIA.tolerance / 2
        if may_slant and sample.x.shape[1] > 1:
            fits.append(_fit_slanted(sample, best(fits)))
            fits += [_fit_slanted_in(sample, plane) for plane in proposals.leading(2, 1)]
        return fits

    @classmethod
    def settles(cls, sample: Sample, proposals: Proposals) -> bool:
        fold = _fit_upright(sample, proposals.leading(1, 1)[0])
        return fold.objection is None and fold.validation_auc >= 1 - CRITERIA.tolerance

    @classmethod
    def contest(cls, fits: list[Fit], sample: Sample, proposals: Proposals) -> list[Fit]:
        """An XOR's four corners look like a fold along either diagonal, with the opposite class
        at the crease. Folds are ruled out if both are found and the XOR reads as well."""
        folds = [fit for fit in fits if isinstance(fit.shape, Fold)]
        corners = [fit for fit in passing(fits) if fit.shape.harmonic == 2]
        if not passing(folds) or not corners:
            return fits
        is_rivalled = reads_as_well(best(corners), best(folds), sample, CRITERIA.tie)
        upright = [fold for fold in folds if fold.size == 1]
        floor = best(upright).validation_auc - CRITERIA.widest_tolerance
        z = sample.x[sample.train]
        y = sample.y[sample.train]
        creases = {
            present_at_centre(np.abs(fold.coordinates(z)[:, 0]), y)
            for fold in upright
            if fold.validation_auc > floor
        }
        objection = (
            "it is a diagonal of four corners" if is_rivalled and len(creases) == 2 else None
        )
        return [fit.objected(objection) if isinstance(fit.shape, Fold) else fit for fit in fits]

    @classmethod
    def planted(cls, labels: Array, rng: np.random.Generator, turns: int = 0) -> Array:
        distance = np.where(labels == 1, rng.uniform(0, 0.4, len(labels)), 1.4)
        return (rng.choice([-1.0, 1.0], len(labels)) * distance)[:, None]

    def relations(self, sample: Sample, names: Sequence[str]) -> Relations:
        """Which other label, if any, tells one wall from the other."""
        s = sample.x[:, 0]
        train = sample.train
        test = sample.test
        signed_aucs = np.nan_to_num(
            [auc(s[train], labels[train]) - 0.5 for labels in sample.labels[1:]]
        )
        if not len(signed_aucs):
            return Relations()
        at = int(np.abs(signed_aucs).argmax())
        side_auc = auc(np.sign(signed_aucs[at]) * s[test], sample.labels[at + 1, test])
        needed = max(CRITERIA.shares_plane, luck_level(sample.labels[at + 1, test]))
        return Relations(side=(names[at + 1], side_auc) if side_auc >= needed else None)

    def spare_axes(self, sample: Sample) -> Array:
        """First the most Gaussian axis on which the two classes have the same variance: along it
        the crease and the walls stand upright. Then those on which their variances differ most."""
        z = sample.x[sample.train]
        sizes, axes = moment_spectrum(bounded(z), sample.y[sample.train])
        along = z @ axes / (z @ axes).std(0)
        excess_kurtosis = np.mean(np.square(along * along), axis=0) - 3
        most_gaussian = (np.abs(sizes) + np.abs(excess_kurtosis)).argmin()
        return np.column_stack([axes[:, most_gaussian], axes[:, :6]])

    @property
    def depth(self) -> float:
        return 0.6

    def curves(self) -> list[Array]:
        """The crease."""
        return [np.array([[0.0, -2.5], [0.0, 2.5]])]


@value("slanted fold")
class SlantedFold(Fold):
    """Walls that meet in a V are read by the magnitude plus a second, plain axis."""

    precedence = 3
    weights: tuple[float, float] = field(default=(1.0, 1.0), compare=False, repr=False)

    def formula(self, s: Array) -> tuple[Array, Array]:
        across, up = self.weights
        slopes = np.stack([across * np.sign(s[0]), np.full_like(s[1], up)])
        return across * np.abs(s[0]) + up * s[1], slopes

    def remarks(self) -> list[str]:
        return ["Its walls slant, so it takes a second axis besides the magnitude."]

    def axis_names(self, feature: str) -> tuple[str, ...]:
        return f"{feature} fold axis", "slant of the walls"

    @property
    def depth(self) -> float:
        return 0.25


@dataclass(frozen=True, kw_only=True)
class _Parabola(FormulaShape):
    """The nearest rival of a V."""

    def formula(self, s: Array) -> tuple[Array, Array]:
        return s[0] ** 2 / 2 + s[1], np.stack([s[0], np.ones_like(s[1])])


def present_at_centre(radius: Array, labels: Array) -> bool:
    return bool(np.median(radius[labels == 1]) < np.median(radius[labels == 0]))


def outer_class(radius: Array, labels: Array) -> Array:
    """Which rows are of the class that lies farther out."""
    return labels != present_at_centre(radius, labels)


def one_axis_auc(shape: HiddenShape, tried: Mapping[str, float]) -> float | None:
    """What the magnitude along one axis reads, among the AUCs of the shapes that were tried."""
    return None if isinstance(shape, SlantedFold) else tried.get(Fold.name)


def _fit_upright(sample: Sample, axis: Array) -> Fit:
    fold = tuned(Fold(), sample, axis)
    return fold.objected(_flaw(fold, sample))


def _fit_slanted(sample: Sample, upright: Fit) -> Fit:
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    radius = np.abs(upright.coordinates(z)[:, 0])
    walls = outer_class(radius, y).astype(np.float32)
    told_by_radius = np.polyval(np.polyfit(radius, walls, 3), radius).astype(np.float32)
    slant = z.T @ (walls - told_by_radius)
    start = np.column_stack([upright.axes, 0.2 * slant / (np.linalg.norm(slant) + 1e-12)])
    return _tuned_slanted(sample, start)


def _fit_slanted_in(sample: Sample, plane: Array) -> Fit:
    """From whichever way of folding the plane reads best."""
    points = sample.x[sample.validation] @ plane
    y = sample.y[sample.validation]
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    starts = [
        np.array([[np.cos(a), -slant * np.sin(a)], [np.sin(a), slant * np.cos(a)]])
        for a in turns
        for slant in (0.4, 1)
    ]
    scores = [auc(SlantedFold().score(points @ start), y) for start in starts]
    farthest_from_chance = np.abs(np.subtract(scores, AUC.chance)).argmax()
    return _tuned_slanted(sample, plane @ starts[farthest_from_chance])


def _tuned_slanted(sample: Sample, start: Array) -> Fit:
    z = sample.x[sample.train]
    fold = tuned(SlantedFold(), sample, start)
    assert isinstance(fold.shape, SlantedFold)
    spread = ((z @ fold.axes).std(0) + 1e-12) * np.array([1, -1], np.float32)  # the V opens upward
    shape = replace(fold.shape, weights=(float(spread[0]), float(spread[1])))
    fold = replace(fold, shape=shape, axes=fold.axes / spread, centre=fold.centre / spread)
    fold = fold.objected(_flaw(fold, sample))
    if fold.objection or fold.validation_auc < CRITERIA.weakest:
        return fold
    is_round = beats(tuned(_Parabola(), sample, start), fold, sample)
    return fold.objected("a parabola, which has no crease, reads it better" if is_round else None)


def _flaw(fold: Fit, sample: Sample) -> str | None:
    along = fold.coordinates(sample.x[sample.train])[:, 0]
    walls = outer_class(np.abs(along), sample.y[sample.train])
    beyond = along[walls & (np.abs(along) > np.median(np.abs(along[~walls])))]
    lesser = min(np.mean(beyond > 0), np.mean(beyond < 0)) if len(beyond) else 0
    return "it has only one wall" if lesser < CRITERIA.thinnest_wall else None
