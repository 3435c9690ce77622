"""What a ring and an XOR share: a plane cut into sectors whose labels alternate."""

import numpy as np

from foldviz.geometry.loops import nearest
from foldviz.values import Array

_MOST_COMPARED = 1500
# Cut in two, a bell keeps 64% of its variance between the halves, and an even band 75%.
_IN_PIECES = 0.85
_LOPSIDED = 0.25


def plane_angles(points: Array) -> Array:
    return np.arctan2(points[:, 1], points[:, 0])


def turned(plane: Array, angle: float) -> Array:
    return plane @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def sector_numbers(points: Array, harmonic: int) -> Array:
    """Sector 0 starts at the first axis, and there are two for each turn of the harmonic."""
    return np.floor(plane_angles(points) * harmonic / np.pi).astype(int) % (2 * harmonic)


def sector_flaw(points: Array, labels: Array, harmonic: int) -> str | None:
    """Why a read-out that works on these points is still no XOR or ring, if it is not."""
    sectors = sector_numbers(points, harmonic)
    if not _alternates(sectors, labels, harmonic):  # stripes pass for a ring from a far centre
        return "the label does not alternate all the way round"
    # Some projection of almost any few clusters alternates, but only a pattern repeats.
    in_pieces = any(_is_in_pieces(points[sectors == at]) for at in range(2 * harmonic))
    if in_pieces and _mismatch_when_turned(points, harmonic) > _LOPSIDED:
        return "its clusters are scattered, and do not repeat around the centre"
    return None


def _alternates(sectors: Array, labels: Array, harmonic: int) -> bool:
    sizes = np.bincount(sectors, minlength=2 * harmonic)
    lean = np.bincount(sectors, labels - labels.mean(), 2 * harmonic)
    class_share = np.where(lean > 0, labels.mean(), 1 - labels.mean())
    filled = sizes >= 0.15 * class_share * len(labels) / harmonic
    return bool(filled.all() and np.all(lean * np.roll(lean, 1) < 0))


def _is_in_pieces(points: Array) -> bool:
    """Whether one cut across the widest direction leaves two tight lumps, neither a few strays."""
    centred = points - points.mean(0)
    along = np.sort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1])
    below = np.arange(1, len(along)) / len(along)
    between = (np.cumsum(along)[:-1] / len(along)) ** 2 / (below * (1 - below))
    sizable = np.minimum(below, 1 - below) > 0.15
    return bool(between[sizable].max(initial=0) > _IN_PIECES * along.var())


def _mismatch_when_turned(points: Array, harmonic: int) -> float:
    """How far from the cloud its points land after a turn of one period, in typical radii."""
    some = points[:: 1 + len(points) // _MOST_COMPARED]
    misses = nearest(turned(some, 2 * np.pi / harmonic), some)[1]
    return float(np.quantile(misses, 0.9) / np.median(np.linalg.norm(some, axis=1)))
