"""What a ring and an XOR share: a plane cut into sectors whose labels alternate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldviz.core.intervention import ANGLE
from foldviz.core.scoring.scores import auc, luck_level
from foldviz.core.values import Array
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import FormulaShape
from foldviz.find.hidden.shape import Relations
from foldviz.find.hidden.sought import SoughtShape
from foldviz.numerics.loops import nearest
from foldviz.numerics.probes.sample import Sample

_MOST_COMPARED = 1500  # points; each is compared with all, so the cost grows as the square
HARMONICS = np.arange(1, 13)  # up to 24 sectors; each one more is another chance of a lucky fit


@dataclass(frozen=True, kw_only=True)
class Sectors(FormulaShape, SoughtShape):
    is_stretched = True
    patch_kind = ANGLE
    figures = ("harmonics",)

    def relations(self, sample: Sample, names: Sequence[str]) -> Relations:
        """Every label's AUC at each harmonic, and the other labels that lie in the plane."""
        angles = plane_angles(sample.x)
        harmonics = {
            name: harmonic_aucs(angles, labels, sample)
            for name, labels in zip(names, sample.labels, strict=True)
            if not np.isnan(labels[sample.train]).all()
        }
        tried = len(HARMONICS) * len(harmonics)
        needed = {
            name: max(CRITERIA.shares_plane, luck_level(labels[sample.test], tried))
            for name, labels in zip(names, sample.labels, strict=True)
        }
        shared = {
            name: int(HARMONICS[aucs >= aucs.max() - 2 * CRITERIA.tolerance][0])
            for name, aucs in harmonics.items()
            if name != names[0] and aucs.max() >= needed[name]
        }
        return Relations(None, harmonics, shared)

    @property
    def depth(self) -> float:
        return 0.25


def harmonic_amplitudes(angles: Array, labels: Array) -> Array:
    """One complex number a harmonic: how strongly, and at what phase, the label follows it."""
    known = ~np.isnan(labels)
    centred = labels[known] - labels[known].mean()
    return np.exp(1j * np.outer(HARMONICS, angles[known])) @ centred / len(centred)


def harmonic_aucs(angles: Array, labels: Array, sample: Sample) -> Array:
    """Held-out AUC of the cosine at each harmonic, its phase fitted on training rows."""
    phases = np.angle(harmonic_amplitudes(angles[sample.train], labels[sample.train]))
    waves = np.cos(np.outer(HARMONICS, angles[sample.test]) - phases[:, None])
    return np.array([auc(wave, labels[sample.test]) for wave in waves])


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
    if in_pieces and _mismatch_when_turned(points, harmonic) > CRITERIA.lopsided:
        return "its clusters are scattered, and do not repeat around the centre"
    return None


def _alternates(sectors: Array, labels: Array, harmonic: int) -> bool:
    sizes = np.bincount(sectors, minlength=2 * harmonic)
    lean = np.bincount(sectors, labels - labels.mean(), 2 * harmonic)
    class_share = np.where(lean > 0, labels.mean(), 1 - labels.mean())
    filled = sizes >= CRITERIA.emptiest_sector * class_share * len(labels) / harmonic
    return bool(filled.all() and np.all(lean * np.roll(lean, 1) < 0))


def _is_in_pieces(points: Array) -> bool:
    """Whether one cut across the widest direction leaves two tight lumps, neither a few strays."""
    centred = points - points.mean(0)
    along = np.sort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1])
    below = np.arange(1, len(along)) / len(along)
    between = (np.cumsum(along)[:-1] / len(along)) ** 2 / (below * (1 - below))
    sizable = np.minimum(below, 1 - below) > CRITERIA.smallest_piece
    return bool(between[sizable].max(initial=0) > CRITERIA.in_pieces * along.var())


def _mismatch_when_turned(points: Array, harmonic: int) -> float:
    """How far from the cloud its points land after a turn of one period, in typical radii."""
    subset = points[:: 1 + len(points) // _MOST_COMPARED]
    misses = nearest(turned(subset, 2 * np.pi / harmonic), subset)[1]
    return float(np.quantile(misses, 0.9) / np.median(np.linalg.norm(subset, axis=1)))
