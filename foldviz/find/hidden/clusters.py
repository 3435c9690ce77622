"""A few clusters, each of one class, in no pattern. Some projection of almost any few clusters is
a fold, an XOR or a shell, so those must beat the same clusters relabelled."""

from dataclasses import field

import numpy as np

from foldviz.core.scoring.scores import NORMAL
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, FormulaShape, best, passing, scored
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.rivals import reads_as_well
from foldviz.find.hidden.sought import SoughtShape
from foldviz.numerics.clusters import find_clusters, without_other_features
from foldviz.numerics.probes.adam import Adam
from foldviz.numerics.probes.distances import distances, squared_distances
from foldviz.numerics.probes.sample import Sample

_RELABELLINGS = 160  # the common margin is passed by luck once in so many
_STARTS = 600  # random projections; scoring one is cheap beside tuning it
_KEPT = 4  # of those, how many are tuned for each labelling, in case the best is a local optimum
_STEPS = 50  # of tuning; the true labelling gets no more than the others, so the test stays fair
_MOST_FLAT = 5  # flat axes in the first start; more would add noise to the distances
_SLIVER = 0.5  # a singular value of unit axes; below it, two of them are nearly the same axis
_OVERLAPPING = 1.5  # clusters closer than this many of their own standard deviations look like one
_COMPACT = 0.35  # the share of the variance, in the clusters' own axes, that may lie within them


@value("clusters")
class Clusters(SoughtShape):
    """`shares` holds each cluster's share of rows with the feature."""

    name = "clusters"
    precedence = 9
    is_pattern = False
    is_fitted_last = True
    centres: Array = field(compare=False, repr=False)
    shares: Array = field(compare=False, repr=False)

    def score(self, coordinates: Array) -> Array:
        return self.shares[squared_distances(coordinates, self.centres).argmin(1)]

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        z = sample.x[sample.train]
        y = sample.y[sample.train]
        if proposals.level < CRITERIA.weakest:
            return []
        # The most axes first: in few, clusters that differ elsewhere would pass for one.
        flat = [] if proposals.flat is None else [proposals.flat[:, :_MOST_FLAT]]
        starts = [*proposals.leading(3, 1), *proposals.leading(2, 1), *proposals.leading(1, 1)]
        triples = [fit for fit in proposals.rivals if fit.size == 3]
        starts = [best(triples).axes, *starts] if triples else starts
        starts = [np.column_stack([*starts, *flat]), *starts]
        fits = []
        for start in starts:
            clusters = find_clusters(z, y, _span(start))
            if clusters is None:
                continue
            points = z @ clusters.axes
            within = (points - clusters.centres[clusters.members]).var(0).sum()
            if within <= _COMPACT * points.var(0).sum():
                sizes = np.bincount(clusters.members, minlength=len(clusters.centres))
                shares = np.bincount(clusters.members, y, len(sizes)) / sizes.clip(1)
                fits.append(scored(cls(clusters.centres, shares), sample, clusters.axes))
                if fits[-1].validation_auc >= proposals.level - CRITERIA.tie:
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
        fits = [fit.objected(objection) if fit.shape.name in lucky else fit for fit in fits]
        sharpest = max(fits, key=lambda fit: fit.validation_auc)
        if reads_as_well(clusters, sharpest, sample, CRITERIA.small_gain):
            return fits
        objection = "the label also changes within its clusters"
        return [fit.objected(objection) if isinstance(fit.shape, Clusters) else fit for fit in fits]

    @property
    def phrase(self) -> str:
        return f"{len(self.centres)} clusters, in no pattern that foldviz can name"


def _span(axes: Array) -> Array:
    """Orthonormal, without the slivers by which near-repeats differ."""
    directions, sizes, _ = np.linalg.svd(axes / np.linalg.norm(axes, axis=0), full_matrices=False)
    return directions[:, sizes > _SLIVER].astype(np.float32)


def _is_luck(fit: Fit, clusters: Fit, sample: Sample) -> bool:
    """Whether the fit's shape often does as well when the clusters' labels are shuffled."""
    shape = fit.shape
    clustering = clusters.shape
    assert isinstance(clustering, Clusters)
    if not isinstance(shape, FormulaShape):
        return False
    centres, shares = without_other_features(clustering.centres, clustering.shares)
    count, spanned = centres.shape
    own_count = 2 * (shape.harmonic or 0) or 3 // fit.size  # the clusters of its plainest form
    # Clusters that hide some of the label are not the whole picture, even if they lie in a row.
    is_whole = clusters.validation_auc >= fit.validation_auc - CRITERIA.tie
    are_in_a_row = is_whole and spanned == fit.size == 1
    if are_in_a_row or (spanned <= fit.size and count <= own_count):
        return False  # the clusters span its axes and no more, so no projection was chosen
    if _pile_up(fit, clusters, sample, own_count):
        return False
    rng = np.random.default_rng(0)
    labellings = np.array([shares, *(rng.permutation(shares) for _ in range(_RELABELLINGS))])
    actual, *shuffled = _best_correlations(shape, fit.size, centres, labellings, rng)
    allowed = NORMAL.cdf(-CRITERIA.errors) if spanned > fit.size else CRITERIA.relabelled
    return bool(np.mean(np.array(shuffled) >= actual - 1e-3) > allowed)


def _pile_up(fit: Fit, clusters: Fit, sample: Sample, places: int) -> bool:
    """Whether, in the fit's axes, the clusters land on each other in so many `places`, several of
    one class in each. It takes more coincidences than a choice of axes could arrange."""
    from scipy.sparse.csgraph import connected_components

    clustering = clusters.shape
    assert isinstance(clustering, Clusters)
    z = sample.x[sample.train]
    members = squared_distances(clusters.coordinates(z), clustering.centres).argmin(1)
    used, members = np.unique(members, return_inverse=True)
    along = fit.coordinates(z)
    along = along / along.std(0)
    landed = np.array([along[members == at].mean(0) for at in range(len(used))])
    reach = max(CRITERIA.coincide, _OVERLAPPING * (along - landed[members]).std())
    are_together = distances(landed, landed) < reach * np.sqrt(fit.size)
    pile_count, piles = connected_components(are_together, directed=False)
    classes = clustering.shares[used] > 0.5
    is_mixed = np.any(are_together & (classes[:, None] != classes))
    if is_mixed or pile_count > places or np.bincount(piles).min() == 1:
        return False
    free_turns = clustering.centres.shape[1] - fit.size
    return bool(len(used) - pile_count >= free_turns + 2)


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
    points = np.column_stack([white, np.full(len(white), 0.3)])
    targets = standard(labellings)[0]
    starts = rng.standard_normal((size, _STARTS, points.shape[1])) / np.sqrt(white.shape[1])
    chosen = np.argsort(-np.abs(targets @ applied(starts)[0].T), axis=1)[:, :_KEPT]
    weights = starts[:, chosen.ravel()]
    targets = np.repeat(targets, _KEPT, axis=0)
    adam = Adam([weights])
    record = np.zeros(len(targets))
    for step in range(_STEPS):
        scores, lengths, slopes = applied(weights)
        correlation = (scores * targets).sum(1, keepdims=True)
        record = np.maximum(record, np.abs(correlation[:, 0]))
        pull = np.sign(correlation) * (targets - correlation * scores) / lengths
        adam.step([-(slopes * pull) @ points], 0.08 * (1 - step / _STEPS))
    return record.reshape(-1, _KEPT).max(1)
