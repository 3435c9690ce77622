"""A layer's standardised principal axes, from which probes and searches whiten it."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.devices import backend_for, device_matrix
from foldviz.core.values import Array

MOST_DIRECTIONS = 8192  # caps the eigendecomposition, whose time grows as the cube
_BLOCK = 2048  # rows turned to float64 at once, which bounds the memory of the copy
_ROUNDING_SPREAD = 2e-7  # of a unit's mean: about the last two bits of a float32
_ROUNDING_VARIANCE = 3e-7  # of the largest eigenvalue; float32 products cannot resolve less


@dataclass(frozen=True)
class Basis:
    """`(x - mean) @ rotation` is uncorrelated, with `variances`, largest first."""

    mean: Array
    rotation: Array
    variances: Array
    live_units: int
    fitted_rows: int

    @property
    def rank(self) -> int:
        return len(self.variances)

    def rotate(self, x: Array) -> Array:
        return centred_product(x, self.mean, self.rotation)

    def whitening(self, shrinkage: float) -> Array:
        """Scales for the rotated axes: 0 whitens fully, 1 only standardises."""
        return ((1 - shrinkage) * self.variances + shrinkage) ** -0.5


def centred_product(x: Array, mean: Array, matrix: Array) -> Array:
    backend = backend_for(x)
    return backend.wrapped((backend.put(x) - backend.put(mean)) @ backend.put(matrix))


def column_moments(x: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation."""
    backend = backend_for(x)
    xp = backend.xp
    rows = backend.put(x)
    precise = {} if backend.device == "mps" else {"dtype": xp.float64}
    mean = backend.get(rows.mean(0, **precise)).astype(np.float32)
    centre = backend.put(mean)
    # In blocks, since float64 would double the layer, and tiny units would underflow without it.
    blocks = (
        xp.asarray(rows[at : at + _BLOCK] - centre, **precise) for at in range(0, len(x), _BLOCK)
    )
    squares = backend.get(sum(xp.einsum("ij,ij->j", block, block) for block in blocks))
    return mean, np.sqrt(squares / len(x)).astype(np.float32)


def fit_basis(x: Array, rarest_unit: float = 0.0) -> Basis:
    """Leaves out constant units, and those that are active on a share of rows below
    `rarest_unit`."""
    x = device_matrix(x)
    mean, spread = column_moments(x)
    # A unit that varies only in its last bits is constant.
    live = spread > np.maximum(_ROUNDING_SPREAD * np.abs(mean), 1e-25)
    if rarest_unit:
        live &= active_shares(x) >= rarest_unit
    if not live.any():
        return Basis(mean, np.zeros((x.shape[1], 0), np.float32), np.zeros(0), 0, len(x))
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=live)
    backend = backend_for(x)
    centred = backend.put(x) - backend.put(mean)
    centred *= backend.put(scale)
    standard = backend.wrapped(centred)
    variances, axes = principal_axes(standard if live.all() else standard[:, live])
    rotation = np.zeros((x.shape[1], len(variances)), np.float32)
    rotation[live] = axes * scale[live, None]
    return Basis(mean, rotation, variances.astype(np.float32), int(live.sum()), len(x))


def active_shares(x: Array) -> Array:
    """For each unit, the share of rows on which it is above its minimum."""
    backend = backend_for(x)
    rows = backend.put(x)
    return backend.get((rows > backend.xp.amin(rows, 0)).sum(0)) / len(x)


def principal_axes(centred: Array) -> tuple[Array, Array]:
    """Variances above rounding noise, largest first, and their axes as (units, rank)."""
    backend = backend_for(centred)
    x = backend.put(centred)
    if min(x.shape) > MOST_DIRECTIONS:
        x = x[backend.put(np.linspace(0, len(x) - 1, MOST_DIRECTIONS).astype(int))]
    count, width = x.shape
    sums, vectors = backend.eigh(x.T @ x if width <= count else x @ x.T, is_precise=True)
    keep = np.flatnonzero(sums > max(_ROUNDING_VARIANCE * sums[-1], 0))[::-1]
    vectors = vectors[:, backend.put(keep)]
    if width > count:
        vectors = x.T @ (vectors / backend.put(np.sqrt(sums[keep])))
    axes = backend.get(vectors)
    return sums[keep] / count, axes * fixed_signs(axes)


def fixed_signs(axes: Array) -> Array:
    """Signs that make each column's largest entry positive, so that results repeat."""
    lean = axes.max(0) + axes.min(0) + 1e-5 * axes[0]  # the first entry breaks a tie
    return np.where(lean < 0, -1, 1).astype(axes.dtype)
