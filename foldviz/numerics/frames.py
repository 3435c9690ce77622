"""Axes in a layer's own units: three to look along, and a few to read and write a feature by."""

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.values import Array, value
from foldviz.numerics.probes.basis import fixed_signs, principal_axes

_BLOCK = 16_384  # rows projected at once, which bounds the memory of the centred copy
_MOST_ROWS = 4000  # enough to choose axes to look along; more would only take longer
_LEAST_UNEXPLAINED = 1e-4  # share of variance; with less left, holding labels fixed leaves noise
_LEAST_FRESH = 0.5  # in standard deviations, what a spare axis must add to those already chosen


@value("Frame")
class Frame:
    """`(x - centre) @ read` gives up to three coordinates, one for each of `names`."""

    centre: Array
    read: Array
    names: tuple[str, ...]


@value("Subspace")
class Subspace:
    """Coordinates are `(x - centre) @ read`; adding `change @ write` to x moves them by `change`.

    The direction to write is not the direction to read: it follows the data's covariance, so
    that the rest of the layer moves as it does when the coordinate differs between rows.
    """

    centre: Array
    read: Array
    write: Array
    spread: Array

    @property
    def size(self) -> int:
        return self.read.shape[1]


def project(x: Array, axes: Frame | Subspace) -> Array:
    """In blocks, so that a memory-mapped layer is never copied whole."""
    blocks = (x[start : start + _BLOCK] for start in range(0, max(1, len(x)), _BLOCK))
    return np.concatenate([(block - axes.centre) @ axes.read for block in blocks], dtype=np.float32)


def writing_directions(x: Array, read: Array, held_fixed: Array | None = None) -> Array:
    """Cw / (wᵀCw), where C is the covariance left once `held_fixed` (rows, any) is
    accounted for."""
    return _writing_directions(_centred(x)[1], read, held_fixed)


def _writing_directions(centred: Array, read: Array, held_fixed: Array | None) -> Array:
    along = (centred @ read).astype(np.float64)
    if held_fixed is not None and held_fixed.size:
        others = (held_fixed - held_fixed.mean(0)).astype(np.float64)
        left = along - others @ np.linalg.lstsq(others, along, rcond=1e-6)[0]
        along = left if np.all(left.var(0) > _LEAST_UNEXPLAINED * along.var(0)) else along
    return np.linalg.pinv(along).astype(np.float32) @ centred


def make_subspace(
    x: Array, read: Array, offset: Array | float, held_fixed: Array | None = None
) -> Subspace:
    """The subspace of `(x - mean) @ read - offset`."""
    read = read.astype(np.float32)
    mean, centred = _centred(x)
    write = _writing_directions(centred, read, held_fixed)
    centre = mean + np.broadcast_to(offset, read.shape[1]).astype(np.float32) @ write
    return Subspace(centre, read, write, (centred @ read).std(0))


def _centred(x: Array) -> tuple[Array, Array]:
    """The mean row, and `x` with that row subtracted."""
    backend = backend_for(x)
    rows = backend.put(x)
    mean = rows.mean(0)
    return backend.get(mean), backend.wrapped(rows - mean)


def principal_frame(x: Array, components: tuple[int, ...] = (1, 2, 3)) -> Frame:
    """The principal `components`, counted from 1. Any beyond the rank of `x` are left out."""
    centre = x.mean(0, dtype=np.float64).astype(np.float32)
    centred = x[:: 1 + len(x) // _MOST_ROWS] - centre
    variances, axes = (
        principal_axes(centred) if centred.std(0).any() else (np.zeros(0), centred.T[:, :0])
    )
    chosen = [number - 1 for number in components if number <= len(variances)]
    names = tuple(f"PC{at + 1} ({variances[at] / variances.sum():.0%})" for at in chosen)
    return Frame(centre, axes[:, chosen], names)


def unit_frame(x: Array, units: tuple[int, ...]) -> Frame:
    read = np.zeros((x.shape[1], len(units)), np.float32)
    read[units, range(len(units))] = 1
    return Frame(np.zeros(x.shape[1], np.float32), read, tuple(f"unit {unit}" for unit in units))


def standardised(x: Array, read: Array) -> Array:
    spread = ((x - x.mean(0)) @ read).std(0)
    return (read / np.where(spread > 0, spread, 1)).astype(np.float32)


def completed(x: Array, frame: Frame, spare: Array | None = None) -> Frame:
    """`frame` filled up to three axes with uncorrelated ones: from `spare` (units, any) if
    given, else the widest directions that are left."""
    read = frame.read[:, :3]
    names = frame.names[:3]
    if len(names) == 3:
        return Frame(frame.centre, read, names)
    x = x[:: 1 + len(x) // _MOST_ROWS]
    centred = x - x.mean(0)
    stem = "other PC" if spare is None else "whitened axis "
    if spare is None:
        spare = principal_frame(centred - centred @ read @ writing_directions(x, read)).read
    for axis in standardised(x, spare).T:
        fresh = axis - read @ (writing_directions(x, read) @ axis)
        if len(names) < 3 and (centred @ fresh).std() > _LEAST_FRESH:
            column = standardised(x, fresh[:, None])
            read = np.column_stack([read, column * fixed_signs(column)])
            names = (*names, f"{stem}{len(names) - len(frame.names) + 1}")
    return Frame(frame.centre, read, names)
