"""A few clusters, each of one class, in no pattern. Some projection of almost any few clusters is
a fold, an XOR or a shell, so those must beat the same clusters relabelled."""

from dataclasses import field

import numpy as np

from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, FormulaShape, best, passing, scored
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.sought import SoughtShape
from foldviz.numerics.clusters import find_clusters
from foldviz.numerics.probes.adam import Adam
from foldviz.numerics.probes.distances import distances, squared_distances
from foldviz.numerics.probes.sample import Sample

_RELABELLINGS, _STARTS, _KEPT, _STEPS = 100, 600, 4, 50
_MOST_FLAT, _SLIVER = 5, 0.5
_OVERLAPPING = 1.5  # clusters closer than this many of their own standard deviations look like one
_COMPACT = 0.35  # the share of the variance, in the clusters' own axes, that may lie within them


@value("clusters")
class Clusters(SoughtShape):
    """`shares` holds each cluster's share of rows with the feature."""

    name, precedence, is_fitted_last = "clusters", 9, True
    centres: Array = field(compare=False, repr=False)
    shares: Array = field(compare=False, repr=False)

    def score(self, coordinates: Array) -> Array:
        return self.shares[squared_distances(coordinates, self.centres).argmin(1)]

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        z, y = sample.x[sample.train], sample.y[sample.train]
        if proposals.level < CRITERIA.weakest:
            return []
        # The most axes first: in few, clusters that differ elsewhere would pass for one.
        flat = [] if proposals.flat is None else [proposals.flat[:, :_MOST_FLAT]]
        starts = [*proposals.leading(3, 1), *proposals.leading(2, 1), *proposals.leading(1, 1)]
        starts = [np.column_stack([*starts, *flat]), *starts]
        fits = []
        for start in starts:
            found = find_clusters(z, y, _span(start))
            if found is None:
                continue
            points = z @ found.axes
            if (points - found.centres[found.members]).var(0).sum() <= _COMPACT * points.var(
                0
            ).sum():
                sizes = np.bincount(found.members, minlength=len(found.centres))
                shares = np.bincount(found.members, y, len(sizes)) / sizes.clip(1)
                fits.append(scored(cls(found.centres, shares), sample, found.axes))
                if fits[-1].validation_auc >= proposals.level - CRITERIA.small_gain:
                    break
        return [best(fits)] if fits else []

    @classmethod
    def contest(cls, fits: list[Fit], sample: Sample, proposals: Proposals) -> list[Fit]:
        clusters = next((fit for fit in passing(fits) if isinstance(fit.shape, Clusters)), None)
        if clusters is None:
            return fits
        objection = "the same clusters, relabelled, often fit it as well"
        # A shape stands or falls with its best fit, which is the one that luck would flatter.
        names = dict.fromkeys(fit.shape.name for fit in passing(fits))
        leaders = (best(fit for fit in passing(fits) if fit.shape.name == name) for name in names)
        lucky = {fit.shape.name for fit in leaders if _is_luck(fit, clusters, sample)}
        return [fit.objected(objection) if fit.shape.name in lucky else fit for fit in fits]

    @property
    def phrase(self) -> str:
        return f"{len(self.centres)} clusters, in no pattern that foldviz can name"


def _span(axes: Array) -> Array:
    """Orthonormal, without the slivers by which near-repeats differ."""
    directions, sizes, _ = np.linalg.svd(axes / np.linalg.norm(axes, axis=0), full_matrices=False)
    return directions[:, sizes > _SLIVER].astype(np.float32)


def _is_luck(fit: Fit, clusters: Fit, sample: Sample) -> bool:
    shape, found = fit.shape, clusters.shape
    assert isinstance(found, Clusters)
    count, spanned = found.centres.shape
    if (
        not isinstance(shape, FormulaShape)
        or spanned <= fit.size
        and count <= 2 * (shape.harmonic or 3 / fit.size)
    ):
        return False  # the clusters span its axes and no more, so no projection was chosen
    z = sample.x[sample.train]
    members = squared_distances(clusters.coordinates(z), found.centres).argmin(1)
    along = fit.coordinates(z)
    along, members = along / along.std(0), np.unique(members, return_inverse=True)[1]
    places = np.array([along[members == at].mean(0) for at in range(members.max() + 1)])
    overlap = _OVERLAPPING * (along - places[members]).std() * (spanned > fit.size)
    reach = max(CRITERIA.coincide, overlap)
    # Clusters that land on each other in pairs or more differ in some other feature.
    together = np.sum(distances(places, places) < reach * np.sqrt(fit.size), axis=1)
    if together.min() > 1 and count - np.sum(1 / together) >= spanned - fit.size + 2:
        return False
    rng = np.random.default_rng(0)
    labellings = np.array(
        [found.shares, *(rng.permutation(found.shares) for _ in range(_RELABELLINGS))]
    )
    own, *others = _best_correlations(shape, fit.size, found.centres, labellings, rng)
    return bool(np.mean(np.array(others) >= own - 1e-3) > CRITERIA.relabelled)


def _best_correlations(
    shape: FormulaShape, size: int, centres: Array, labellings: Array, rng: np.random.Generator
) -> Array:
    """For each labelling of the centres, the best that the formula does in any projection."""

    def standard(rows: Array) -> tuple[Array, Array]:
        rows = rows - rows.mean(-1, keepdims=True)
        lengths = np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9
        return rows / lengths, lengths

    def applied(weights: Array) -> tuple[Array, Array, Array]:
        """From (axes, trials, directions + 1)."""
        scores, slopes = shape.formula((weights @ points.T).reshape(size, -1))
        return *standard(scores.reshape(-1, len(points))), slopes.reshape(size, -1, len(points))

    white = np.linalg.svd(centres - centres.mean(0), full_matrices=False)[0] * np.sqrt(len(centres))
    points, targets = np.column_stack([white, np.full(len(white), 0.3)]), standard(labellings)[0]
    starts = rng.standard_normal((size, _STARTS, points.shape[1])) / np.sqrt(white.shape[1])
    chosen = np.argsort(-np.abs(targets @ applied(starts)[0].T), axis=1)[:, :_KEPT]
    weights, targets = starts[:, chosen.ravel()], np.repeat(targets, _KEPT, axis=0)
    adam, record = Adam([weights]), np.zeros(len(targets))
    for step in range(_STEPS):
        scores, lengths, slopes = applied(weights)
        correlation = (scores * targets).sum(1, keepdims=True)
        record = np.maximum(record, np.abs(correlation[:, 0]))
        pull = np.sign(correlation) * (targets - correlation * scores) / lengths
        adam.step([-(slopes * pull) @ points], 0.08 * (1 - step / _STEPS))
    return record.reshape(-1, _KEPT).max(1)
