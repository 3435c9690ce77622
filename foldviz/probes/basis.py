"""A layer's standardised principal axes, from which probes and searches whiten it."""

from dataclasses import dataclass

import numpy as np

from foldviz.devices import backend_for
from foldviz.values import Array

MOST_DIRECTIONS = 4096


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
        return (x - self.mean) @ self.rotation

    def whitening(self, shrinkage: float) -> Array:
        """Scales for the rotated axes: 0 whitens fully, 1 only standardises."""
        return ((1 - shrinkage) * self.variances + shrinkage) ** -0.5


def fit_basis(x: Array, rarest_unit: float = 0.0) -> Basis:
    """Leaves out constant units, and those that leave their floor on under `rarest_unit`
    of rows."""
    mean = x.mean(0, dtype=np.float64).astype(np.float32)
    standard = x - mean
    spread = np.sqrt(np.einsum("ij,ij->j", standard, standard, dtype=np.float64) / len(x))
    # A unit that varies only in its last bits is constant.
    live = spread > np.maximum(2e-7 * np.abs(mean), 1e-25)
    if rarest_unit:
        live &= (x > x.min(0)).mean(0) >= rarest_unit
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=live).astype(np.float32)
    standard *= scale
    if not live.any():
        return Basis(mean, np.zeros((x.shape[1], 0), np.float32), np.zeros(0), 0, len(x))
    if not live.all():
        standard = standard[:, live]
    variances, axes = principal_axes(standard)
    rotation = np.zeros((x.shape[1], len(variances)), np.float32)
    rotation[live] = axes * scale[live, None]
    return Basis(mean, rotation, variances.astype(np.float32), int(live.sum()), len(x))


def principal_axes(centred: Array) -> tuple[Array, Array]:
    """Variances above rounding noise, largest first, and their axes as (units, rank)."""
    if min(centred.shape) > MOST_DIRECTIONS:
        centred = centred[np.linspace(0, len(centred) - 1, MOST_DIRECTIONS).astype(int)]
    count, width = centred.shape
    backend = backend_for(centred.size)
    x = backend.put(centred)
    moment = backend.get(x.T @ x if width <= count else x @ x.T)
    variances, axes = np.linalg.eigh(moment.astype(np.float64) / count)
    keep = np.flatnonzero(variances > max(3e-7 * variances[-1], 0))[::-1]
    variances, axes = variances[keep], axes[:, keep].astype(np.float32)
    if width > count:
        axes = centred.T @ (axes / np.sqrt(variances * count).astype(np.float32))
    return variances, axes * fixed_signs(axes)


def fixed_signs(axes: Array) -> Array:
    """Signs that make each column's largest entry positive, so that results repeat."""
    return np.sign(axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])])
