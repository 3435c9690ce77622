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

KEPT_SHARE = 0.8
_ROUNDS = (1, 3, 6, 10, 15, 30)
WIDE = 128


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
    rows, kept, distances = backend.put(z), z[train], []
    for done in range(1, rounds[-1] + 1):
        checkpoint()
        centre = backend.put(kept).mean(0)
        centred = backend.put(kept) - centre
        covariance = backend.get(centred.T @ centred) / len(kept) + 1e-3 * np.eye(z.shape[1])
        whitening = backend.put(np.linalg.inv(np.linalg.cholesky(covariance)).T)
        distance = row_lengths(backend.wrapped((rows - centre) @ whitening))
        kept = z[train][_nearest(distance[train])]
        if done in rounds:
            distances.append(distance)
        if z.shape[1] > WIDE and not far_out(distance).any():
            break
    return distances


def trimmed_probe(z: Array, sample: Sample, distances: list[Array]) -> Trimmed | None:
    """The best trimming on validation rows, among those that treat both classes alike."""
    y, best = sample.y[sample.train], None
    for distance in distances:
        kept = _nearest(distance[sample.train])
        # Uneven trimming can cut one wall off a fold, which then looks linear.
        if abs(kept[y == 1].mean() - kept[y == 0].mean()) > max(0.05, 2 * chance_error(y)):
            continue
        basis = fit_basis(z[sample.train][kept])
        weights, _ = fit_linear(basis.rotate(z[sample.train][kept]), y[None, kept], tolerance=1e-4)
        direction = basis.rotation @ weights[0]
        found = auc(z[sample.validation] @ direction, sample.y[sample.validation])
        if best is None or found > best.validation_auc:
            best = Trimmed(direction, distance, found)
    return best


def far_out(distance: Array) -> Array:
    low, high = np.quantile(distance, [0.25, 0.75])
    return distance > high + 3 * (high - low)


def _nearest(distance: Array) -> Array:
    return distance <= np.quantile(distance, KEPT_SHARE)
