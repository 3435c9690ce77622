"""Hollow planes, in which the rows keep about one distance from the centre, as on a ring or a link.

Real layers have so many flat axes that projection pursuit drowns in them. But a feature that is
independent of the rest of a layer lies among a few principal components of like variance, and a
band of those is narrow enough to search from many starts.
"""

from typing import NamedTuple

import numpy as np

from foldviz.core.progress import checkpoint
from foldviz.core.values import Array

MOST_COMPONENTS = 192  # the widest components that are searched; time grows with their number
_MOST_ROWS = 4500  # every step multiplies by all rows, so this trades noise against time
_KEPT = 2  # planes from each band; every one is then refitted in all components
_WIDENING_STEPS = 14  # for that refit, which starts close to its answer and so needs few
_SAME_PLANE = 1.2  # the summed squared cosines between two planes, of at most 2


class Bands(NamedTuple):
    """How many components a band has, and the starts and steps in each."""

    width: int
    starts: int
    steps: int


PASSES = Bands(16, 12, 12), Bands(32, 48, 28)  # rings need the first, and links the second


def hollow_planes(components: Array, bands: Bands) -> Array:
    """From whitened principal components, the widest first, to (components, 2, planes)."""
    z = components[:: 1 + len(components) // _MOST_ROWS]
    rng = np.random.default_rng(0)
    candidates = []
    for first in range(0, max(1, z.shape[1] - bands.width), bands.width // 2):
        band = np.ascontiguousarray(z[:, first : first + bands.width])
        starts = rng.standard_normal((band.shape[1], 2, bands.starts), np.float32)
        margins = (first, z.shape[1] - first - band.shape[1]), (0, 0), (0, 0)
        hollowest = _distinct(_hollowed(band, starts, bands.steps))
        candidates.append(np.pad(hollowest, margins))
    return _hollowed(z, np.concatenate(candidates, 2), _WIDENING_STEPS)


def _hollowed(z: Array, planes: Array, steps: int) -> Array:
    """The constant modulus algorithm: move each row to the unit circle, and refit the plane to
    that. The hollowest planes come first."""
    velocity = np.zeros_like(planes)
    planes = _orthonormal(planes)
    for step in range(steps):
        checkpoint()
        points = (z @ planes.reshape(len(planes), -1)).reshape(len(z), 2, -1)
        radii = np.sqrt(np.square(points[:, 0]) + np.square(points[:, 1]) + 1e-3)
        points /= radii[:, None]
        pull = _orthonormal((z.T @ points.reshape(len(z), -1)).reshape(planes.shape)) - planes
        # Long strides get away from noise; plain steps then settle.
        velocity = 0.6 * velocity + 2.5 * pull if step < steps - 3 else pull
        planes = _orthonormal(planes + velocity)
    return planes[:, :, np.argsort(-radii.mean(0))]


def _orthonormal(planes: Array) -> Array:
    first = planes[:, 0] / np.linalg.norm(planes[:, 0], axis=0)
    second = planes[:, 1] - first * (first * planes[:, 1]).sum(0)
    return np.stack([first, second / np.linalg.norm(second, axis=0)], 1)


def _distinct(planes: Array) -> Array:
    distinct: list[Array] = []
    for plane in planes.transpose(2, 0, 1):
        if len(distinct) < _KEPT and all(
            np.square(plane.T @ other).sum() < _SAME_PLANE for other in distinct
        ):
            distinct.append(plane)
    return np.stack(distinct, 2)
