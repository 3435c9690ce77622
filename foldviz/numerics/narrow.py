"""A fold among the narrow directions of a wide layer.

Searching thousands of directions for every shape would take minutes. Second moments need only
products with the layer, so they are taken over all directions, and the search gets what they find.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foldviz.core.devices import device_matrix
from foldviz.core.progress import checkpoint
from foldviz.core.scoring.scores import auc, chance_error
from foldviz.core.values import Array
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.whitened import Whitened

ROWS_A_DIRECTION = 8  # training rows for each direction of the layer; more would gain little
_LANCZOS_STEPS = 14  # each is a pass over the layer, and an outlying eigenvalue shows early
_SHARPENINGS = 4  # rounds at most; they stop as soon as validation rows show no gain
_SOLVER_STEPS = 3  # in each round; its targets change in the next, so an exact fit is wasted
_CONFIRMED = 4.0  # standard errors, on validation rows
_OUTSIDE = 0.1  # the share of an axis that must lie among the narrow directions


def narrow_axes(sample: Sample, layer: Whitened, more: Array, more_labels: Array) -> Array:
    """(directions of `layer.rest`, up to 2): where one class is wider than the other. `more` holds
    further training rows."""
    whitening = device_matrix(np.hstack([layer.matrix, layer.rest]))
    parts = [sample.x[sample.train], more]
    labels = np.append(sample.y[sample.train], more_labels)
    known = ~np.isnan(labels)
    offset = layer.mean @ whitening

    def along(axis: Array, rows: Sequence[Array] = parts) -> Array:
        read = whitening @ axis
        return np.concatenate([part @ read for part in rows]) - offset @ axis

    def weighted_sum(weights: Array, rows: Sequence[Array] = parts) -> Array:
        checkpoint()
        by_part = np.split(weights.astype(np.float32), [len(rows[0])])
        total: Any = sum(factors @ part for factors, part in zip(by_part, rows, strict=False))
        return (total @ whitening - weights.sum() * offset).astype(np.float32)

    # Only the rows that the whitening was fitted to are truly white, so they give the start.
    fitted_labels = labels[: sample.train_count]
    contrast = np.nan_to_num(fitted_labels - np.nanmean(fitted_labels)) / len(fitted_labels)
    sizes, starts = _extreme_axes(
        lambda axis: weighted_sum(contrast * along(axis, parts[:1]), parts[:1]), len(offset)
    )
    checked = sample.y[sample.validation]
    confirmed = []

    def clarity(axis: Array) -> float:
        return abs(auc(np.abs(along(axis, [sample.x[sample.validation]])), checked) - 0.5)

    for axis in starts[np.argsort(-np.abs(sizes))]:
        record = clarity(axis)
        if record < _CONFIRMED * chance_error(checked[~np.isnan(checked)]):
            continue
        for _ in range(_SHARPENINGS):
            sharper = _sharpened(axis, along, weighted_sum, labels, known)
            if (now := clarity(sharper)) <= record:
                break
            axis = sharper
            record = now
        outside = axis[layer.dimensions :]
        if outside @ outside > _OUTSIDE * (axis @ axis):
            confirmed.append(outside)
    return np.linalg.qr(np.column_stack(confirmed))[0] if confirmed else np.zeros((0, 0))


def _extreme_axes(product: Callable[[Array], Array], size: int) -> tuple[Array, Array]:
    """The least and the greatest eigenvalue, and their axes, after a fixed number of Lanczos steps.
    ARPACK would go on long after a fold has shown, to resolve the noise at the other end."""
    start = np.random.default_rng(0).standard_normal(size, np.float32)
    basis = [start / np.linalg.norm(start)]
    images = []
    for _ in range(min(_LANCZOS_STEPS, size)):
        images.append(product(basis[-1]))
        fresh = images[-1] - (np.array(basis) @ images[-1]) @ np.array(basis)
        basis.append(fresh / (np.linalg.norm(fresh) + 1e-30))
    span = np.array(basis[:-1])
    sizes, mixes = np.linalg.eigh(span @ np.array(images).T)
    return sizes[[0, -1]], mixes[:, [0, -1]].T @ span


def _sharpened(
    axis: Array,
    along: Callable[[Array], Array],
    weighted_sum: Callable[[Array], Array],
    labels: Array,
    known: Array,
) -> Array:
    """As in phase retrieval: give each row its class's usual magnitude and its own sign, and fit
    the axis to that by a few steps of least squares."""
    s = along(axis)
    usual = np.array([np.abs(s[labels == side]).mean() for side in (0, 1)])
    usual[usual.argmin()] = 0  # the inner class has no sign to keep
    missed = known * (np.sign(s) * usual[np.nan_to_num(labels).astype(int)] - s)
    direction = np.zeros_like(axis)
    last_size = np.inf
    for _ in range(_SOLVER_STEPS):
        gradient = weighted_sum(missed)
        size = float(gradient @ gradient)
        direction = gradient + size / last_size * direction
        last_size = size
        change = known * along(direction)
        step = size / (float(change @ change) + 1e-30)
        axis = axis + step * direction
        missed = missed - step * change
    return axis / np.linalg.norm(axis)
