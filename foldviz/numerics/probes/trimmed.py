"""The linear probe refitted without outliers, which can blind an ordinary one."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.progress import checkpoint
from foldviz.core.scoring.scores import auc, chance_error
from foldviz.core.values import Array
from foldviz.numerics.probes.basis import fit_basis
from foldviz.numerics.probes.distances import row_lengths
from foldviz.numerics.probes.linear import fit_linear
from foldviz.numerics.probes.sample import Sample

KEPT_SHARE = 0.8  # of the rows; keeping fewer removes more outliers, and more of the signal
_ROUNDS = (1, 3, 6, 10, 15, 30)  # after which distances are kept, since the best depth varies
WIDE = 128  # directions; above this, searches take shortcuts that narrow layers do not need
_UNEVEN_TRIMMING = 0.05  # how far the classes' kept shares may differ, or more if rows are few


@dataclass(frozen=True)
class Trimmed:
    """`direction` reads the trimmed matrix; `distance` is each row's from the kept rows' centre."""

    direction: Array
    distance: Array
    validation_auc: float


def trimmings(z: Array, train: slice) -> list[Array]:
    """Every row's Mahalanobis distance after several rounds of label-free trimming."""
    rounds = _ROUNDS if z.shape[1] <= WIDE else _ROUNDS[:2]
    backend = backend_for(z)
    rows = backend.put(z)
    inliers = z[train]
    distances = []
    for done in range(1, rounds[-1] + 1):
        checkpoint()
        centre = backend.put(inliers).mean(0)
        centred = backend.put(inliers) - centre
        covariance = backend.get(centred.T @ centred) / len(inliers) + 1e-3 * np.eye(z.shape[1])
        whitening = backend.put(np.linalg.inv(np.linalg.cholesky(covariance)).T)
        distance = row_lengths(backend.wrapped((rows - centre) @ whitening))
        inliers = z[train][_nearest(distance[train])]
        if done in rounds:
            distances.append(distance)
        if z.shape[1] > WIDE and not far_out(distance).any():
            break
    return distances


def trimmed_probe(z: Array, sample: Sample, distances: list[Array]) -> Trimmed | None:
    """The best trimming on validation rows, among those that treat both classes alike."""
    y = sample.y[sample.train]
    best = None
    for distance in distances:
        is_inlier = _nearest(distance[sample.train])
        # Uneven trimming can cut one wall off a fold, which then looks linear.
        if abs(is_inlier[y == 1].mean() - is_inlier[y == 0].mean()) > max(
            _UNEVEN_TRIMMING, 2 * chance_error(y)
        ):
            continue
        basis = fit_basis(z[sample.train][is_inlier])
        weights, _ = fit_linear(
            basis.rotate(z[sample.train][is_inlier]), y[None, is_inlier], tolerance=1e-4
        )
        direction = basis.rotation @ weights[0]
        validation_auc = auc(z[sample.validation] @ direction, sample.y[sample.validation])
        if best is None or validation_auc > best.validation_auc:
            best = Trimmed(direction, distance, validation_auc)
    return best


def far_out(distance: Array) -> Array:
    """Which rows lie over three interquartile ranges above the upper quartile."""
    low, high = np.quantile(distance, [0.25, 0.75])
    return distance > high + 3 * (high - low)


def _nearest(distance: Array) -> Array:
    return distance <= np.quantile(distance, KEPT_SHARE)
