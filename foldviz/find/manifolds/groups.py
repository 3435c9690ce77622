"""Whether a pattern in the values' means repeats between separate groups of rows.

Values that share a text share its quirks, so their means can differ, and differ smoothly, by
chance. Shuffling the values cannot tell. Only other texts can.
"""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.noise import LoudDirections
from foldviz.find.manifolds.rows import effective_rank, sketched

_MOST_BATCHES = 24  # of whole groups: enough for a variance, and each costs a copy of the means
_SKETCH_WIDTH = 128  # random directions, which keep distances to within about a tenth


@dataclass(frozen=True)
class GroupErrors:
    """The `means` (values, directions), and how far each batch of whole groups `influences` them
    (batches, values, directions). Wide layers are seen along random directions."""

    means: Array
    influences: Array

    def reordered(self, order: Array) -> GroupErrors:
        return GroupErrors(self.means[order], self.influences[:, order])

    def covariance(self) -> Array:
        """(values, values) of the means' errors, as a share of the means' whole variation."""
        errors = self.influences.swapaxes(0, 1).reshape(len(self.means), -1).astype(np.float32)
        return errors @ errors.T / np.sum((self.means - self.means.mean(0)) ** 2)

    def chance(self, patterns: Array | None = None, beside: Array | None = None) -> float:
        """That these patterns (values, any) are as strong with no shape: from the groups' errors,
        and from values that each differ in their own way. What lies `beside` them is left out.
        Without patterns, any difference between the values counts."""
        from scipy.special import fdtrc

        count = len(self.means)
        constant = np.ones((count, 1))
        errors = np.sum(self.influences**2, axis=(0, 2))[:, None]
        weights = (errors + np.median(errors) + 1e-30) ** -0.5  # or rare values would decide
        known = _span(weights * (constant if beside is None else np.hstack([constant, beside])))
        weighted = weights * self.means, weights * self.influences
        means, influences = (one - known.T @ (known @ one) for one in weighted)
        offsets = size = 0.0
        if patterns is not None:
            patterns = weights * patterns
            basis = _span(patterns - known.T @ (known @ patterns))
            excess = np.sum(means**2) - np.sum(influences**2)
            size = len(basis)
            means = basis @ means
            influences = basis @ influences
            if (others := count - len(known) - size) > 0:
                offsets = max(0, excess - np.sum(means**2) + np.sum(influences**2)) / others
        if not (noise := np.sum(influences**2)):
            return 0.0 if means.size else 1.0
        # The patterns' errors may all move together, so only directions count as independent.
        # How the quirks alone vary is left to the test against shuffled values.
        expected = noise + size * offsets
        rank = effective_rank(influences.reshape(-1, influences.shape[2]))
        freedom = rank * expected**2 / (noise**2 + 2 * noise * offsets)
        return float(fdtrc(freedom, freedom * (len(influences) - 1), np.sum(means**2) / expected))


def _span(patterns: Array) -> Array:
    """Orthonormal rows that span the columns."""
    basis, sizes, _ = np.linalg.svd(patterns, full_matrices=False)
    return basis[:, sizes > 1e-6 * sizes[0]].T


def group_errors_of(
    x: Array, slots: Array, groups: Array, loud: LoudDirections
) -> GroupErrors | None:
    """`x` is centred, with one row for each group and value. None if groups do not span values, or
    if values do not span groups."""
    counts = np.bincount(slots)
    groups = np.unique(groups, return_inverse=True)[1]
    if groups.max() + 1 == len(x) or np.median(counts) < 2:
        return None
    x = sketched(loud.scaled(x, loud.quieting), _SKETCH_WIDTH)
    batches = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _MOST_BATCHES
    shape = batches.max() + 1, len(counts)
    sums = np.zeros((*shape, x.shape[1]))
    held = np.zeros((*shape, 1))
    np.add.at(sums, (batches, slots), np.asarray(x, float))
    np.add.at(held, (batches, slots), 1)
    total = held.sum(0)
    means = sums.sum(0) / total
    # As in a jackknife. A value that lies in one batch alone could be all error.
    influences = (sums - held * means) / np.sqrt(total * (total - held).clip(1))
    return GroupErrors(means, np.where(held == total, means, influences))
