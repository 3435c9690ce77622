"""Projection pursuit for flat-topped axes. Rings and links have them; noise does not."""

from itertools import combinations

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.progress import checkpoint
from foldviz.core.values import Array
from foldviz.numerics.moments import weighted_moment_axes
from foldviz.numerics.probes.basis import column_moments
from foldviz.numerics.probes.distances import row_lengths

MOST_AXES = 16  # every triple of them is tried later, so the cost grows as the cube
_FREQUENCY = 1.5  # radians per standard deviation; a flat axis has a lower mean cosine than a bell
WIDEST = 512  # directions; the rows that pursuit needs grow as the square of the width
_NARROWEST = 32  # directions that are pursued however few the rows
_FEWEST_ROWS = 4000  # so many are cheap, so rows are never thinned below this
_STARTS = 24  # descents in each round; more find fainter axes, at a cost in proportion
_STEPS = 36  # in each descent; each takes two products with all the rows
_CONFIRMED = 4  # standard errors on unseen rows, which luck rarely gives even among many starts
_NEW = 0.7  # the share of an axis that must lie outside those found, or it is a repeat
_COSINE_SPREAD = 0.366  # the standard error of a standardised bell's mean cosine, times √rows


def widest_pursuable(rows: int) -> int:
    """The most directions that these rows can search. Pursuit needs about width² / 4 rows."""
    return int(np.clip(2.1 * rows**0.5, _NARROWEST, WIDEST))


def rows_to_pursue(width: int) -> int:
    """How many rows to use for this width. More would gain little."""
    return max(_FEWEST_ROWS, width**2 // 2)


def nested_widths(widest: int) -> list[int]:
    """64, 128, 256 and so on, up to `widest`."""
    doubling = (_NARROWEST << step for step in range(1, 8))
    return [*(width for width in doubling if 1.2 * width < widest), widest]


def flat_axes(z: Array, checked: Array) -> Array:
    """Orthonormal axes (dimensions, count) along which `z` is flatter than a bell.

    Each is confirmed on the `checked` rows, then removed so that the next round finds others.
    `z` is overwritten, to spare a copy.
    """
    size = z.shape[1]
    if len(z) > rows_to_pursue(size):
        z = z[np.linspace(0, len(z) - 1, rows_to_pursue(size)).astype(int)]
    backend = backend_for(z)
    (mean, spread) = column_moments(z)
    standard = backend.put(z)
    standard -= backend.put(mean)
    standard /= backend.put(spread + 1e-6)
    z = backend.wrapped(standard)
    rng = np.random.default_rng(0)
    confirmed = np.zeros((size, 0), np.float32)
    likely = _least_peaked(z)
    tries_left = 2
    while tries_left and confirmed.shape[1] < min(size, MOST_AXES):
        mixed = likely @ rng.standard_normal((likely.shape[1], _STARTS), np.float32)
        before = confirmed.shape[1]
        first = _partners(z, confirmed[:, -3:]) if before else likely[:, : 8 * (tries_left - 1)]
        starts = np.hstack([first, mixed])[:, : min(_STARTS, 2 * size)]
        axes = _descend(z, starts, confirmed, _STEPS)
        flatness = _flatness(checked @ axes)
        for at in np.argsort(-flatness):
            fresh = axes[:, at] - confirmed @ (confirmed.T @ axes[:, at])
            if (
                flatness[at] > _CONFIRMED
                and fresh @ fresh > _NEW
                and confirmed.shape[1] < MOST_AXES
            ):
                confirmed = np.column_stack([confirmed, fresh / np.linalg.norm(fresh)])
        tries_left = 1 if confirmed.shape[1] > before else tries_left - 1
    return confirmed


def _least_peaked(z: Array) -> Array:
    """Directions in which the longest rows are no wider than the rest. A flat axis lies largely
    among them, so they are far better starts than random ones (Cardoso's FOBI, 1989)."""
    lengths = row_lengths(z) ** 2
    lengths = lengths.clip(*np.quantile(lengths, [0.01, 0.99]).tolist())
    axes = weighted_moment_axes(z, lengths - lengths.mean())[1]
    return axes[:, : max(_NARROWEST, z.shape[1] // 8)]


def telling_subsets(
    along: Array, labels: Array, size: int, count: int
) -> list[tuple[float, list[int]]]:
    """The `count` sets of `size` columns whose grid cells differ most in their labels.

    Each comes as (score, columns). The score is how far its chi-square lies above chance, in
    standard errors.
    """
    bins = {1: 16, 2: 10, 3: 6}[size]
    cells = np.clip((along / along.std(0) + 2) * bins / 4, 0, bins - 1).astype(int).T.copy()
    centred = ((labels - labels.mean()) / labels.std()).astype(float)

    def excess_chi_square(subset: tuple[int, ...]) -> tuple[float, list[int]]:
        cell = cells[subset[0]]
        for column in subset[1:]:
            cell = cell * bins + cells[column]
        sizes = np.bincount(cell)
        sums = np.bincount(cell, centred)
        excess = sums[sizes > 0] ** 2 / sizes[sizes > 0] - 1
        return float(excess.sum() / np.sqrt(2 * len(excess))), list(subset)

    subsets = combinations(range(along.shape[1]), size)
    ranked = sorted(map(excess_chi_square, subsets), reverse=True)
    return ranked[:count]


def _descend(z: Array, axes: Array, known: Array, steps: int) -> Array:
    """Lower the mean of cos(1.5 s) from every start, at right angles to the `known` axes."""
    backend = backend_for(z)
    xp = backend.xp
    z, axes, known = map(backend.put, (z, axes, known))
    velocity = xp.zeros_like(axes)
    for step in range(steps + 1):
        checkpoint()
        axes = axes + velocity
        axes -= known @ (known.T @ axes)
        axes /= xp.linalg.norm(axes, axis=0) + 1e-12
        pull = z.T @ xp.sin(z @ (_FREQUENCY * axes)) / len(z)
        pull -= axes * (axes * pull).sum(0)
        # Long strides get away from noise; short ones then settle into the minimum.
        velocity = 0.6 * velocity + 4 * pull if step < 0.75 * steps else 1.2 * pull
    return backend.get(axes)


def _partners(z: Array, axes: Array) -> Array:
    """Directions that are wide where these axes are near zero, as across a ring."""
    starts = []
    for along in (z @ axes).T:
        weights = np.cos(_FREQUENCY * along)
        moment = weighted_moment_axes(z, weights - weights.mean())[1]
        starts.append(moment[:, [0, -3 % len(moment), -2 % len(moment), -1]])
    return np.hstack(starts)


def _flatness(along: Array) -> Array:
    """How far each column's mean cosine lies below a bell's, in standard errors."""
    standard = (along - along.mean(0)) / (along.std(0) + 1e-12)
    bell = np.exp(-(_FREQUENCY**2) / 2)
    error = _COSINE_SPREAD / len(along) ** 0.5
    return (bell - np.cos(_FREQUENCY * standard).mean(0)) / error
