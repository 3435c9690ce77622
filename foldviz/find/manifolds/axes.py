"""The axes that show a variable's shape."""

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.curve import Curve, orthonormal, wave
from foldviz.find.manifolds.means import ValueMeans
from foldviz.numerics.frames import Frame
from foldviz.numerics.probes.basis import fixed_signs


def widest_frame(found: ValueMeans, curve: Curve | None) -> Frame:
    """The principal axes of the fitted shape, then of what it leaves of the means."""
    directions = found.quiet.T @ found.components[:, :3]
    names = [f"means, PC{at + 1}" for at in range(3)]
    if curve is not None:
        terms = curve.terms.at(found.places)
        fitted = orthonormal(terms)[:, 1:].T @ found.quiet
        _, sizes, own = np.linalg.svd(fitted, full_matrices=False)
        own = own[:3][sizes[:3] > 0.05 * sizes[0]].T
        directions = np.column_stack([own * fixed_signs(own), directions])
        names = [f"shape, axis {at + 1}" for at in range(own.shape[1])] + ["other axis"] * 3
    return _frame(found, directions, names)


def plane_frame(found: ValueMeans, period: float) -> Frame:
    """The plane of one period, with the variable's trend across it, as in a helix."""
    trend = (found.places - found.places.mean()) / found.places.std()
    terms = np.column_stack([wave(found.places, period), trend, np.ones(len(found))])
    directions = (np.linalg.pinv(terms, 1e-3) @ found.quiet)[:3].T
    names = [f"cos, period {period:.4g}", f"sin, period {period:.4g}", "trend", *["other axis"] * 3]
    spare = found.quiet.T @ found.components[:, :3]
    return _frame(found, np.column_stack([directions, spare / np.abs(spare).max()]), names)


def _frame(found: ValueMeans, directions: Array, names: list[str]) -> Frame:
    """The first three directions that add something, at right angles."""
    read = np.zeros((len(directions), 0))
    kept = list[str]()
    for direction, name in zip(directions.T, names, strict=False):
        fresh = direction - read @ (direction @ read)
        size = np.linalg.norm(fresh)
        if len(kept) < 3 and size > max(0.1 * np.linalg.norm(direction), 1e-7 * found.total**0.5):
            read = np.column_stack([read, fresh / size])
            kept = [*kept, name]
    return Frame(found.centre, read.astype(np.float32), tuple(kept))
