"""Fitting every shape to the candidate subspaces, and choosing the simplest that passes."""

import numpy as np

from foldviz.geometry.fold import fit_fold, fit_slanted_fold, present_at_centre
from foldviz.geometry.link import fit_link
from foldviz.geometry.readout import Readout, best, objected
from foldviz.geometry.ring import fit_rings
from foldviz.geometry.shell import fit_shell
from foldviz.geometry.xor import fit_xor
from foldviz.probes.sample import Sample
from foldviz.values import Array

TOLERANCE = 0.03
_WEAKEST_SHAPE = 0.78


def leading(found: list[Readout], size: int, count: int) -> list[Array]:
    """The best few subspaces of one size, leaving out those that repeat a better one."""
    kept: list[Array] = []
    for one in sorted(found, key=lambda one: -one.validation_auc):
        if one.axes.shape[1] == size and len(kept) < count:
            axes = np.linalg.qr(one.axes)[0]
            if all(np.linalg.svd(axes.T @ other, compute_uv=False).min() < 0.95 for other in kept):
                kept.append(axes)
    return kept


def fit_shapes(
    sample: Sample, found: list[Readout], stacks: list[Array], saddle: Array
) -> list[Readout]:
    fits = [
        fit_fold(sample, axis) for axis in (*leading(found, 1, 2), saddle[:, :1], saddle[:, 1:])
    ]
    if sample.x.shape[1] == 1:
        return fits
    if _WEAKEST_SHAPE < best(fits).validation_auc < 1 - TOLERANCE / 2:
        fits.append(fit_slanted_fold(sample, best(fits)))
    planes = leading(found, 2, 2)
    fits += [fit_xor(sample, plane) for plane in (planes[0], saddle)]
    fits += [ring for plane in planes for ring in fit_rings(sample, plane)]
    rings = [fit for fit in fits if fit.name == "ring"]
    if rings and 0.8 < best(rings).validation_auc < 0.99:
        fits += fit_rings(sample, best(rings).axes)
    shells = [fit_shell(sample, axes) for axes in (planes[0], *leading(found, 3, 1))]
    for size in (2, 3, 4, 6, 8, 16, 32, 64, 256):
        if size < 2 * stacks[0].shape[1]:
            record = best(shells).validation_auc
            shells.append(fit_shell(sample, stacks[0][:, :size]))
            if size > 3 and shells[-1].validation_auc < record + 0.003:
                break
    return fits + [shell for shell in shells if shell.axes.shape[1] > 1]


def fit_links(
    sample: Sample, found: list[Readout], level: float, used: Array | None
) -> list[Readout]:
    promising = [one for one in found if one.validation_auc > max(_WEAKEST_SHAPE, level - 0.15)]
    links: list[Readout] = []
    first = [used[:, :3]] if used is not None and used.shape[1] > 2 and promising else []
    # The simplest link is an XOR in one plane, with its loops set apart along a third axis.
    z, y = sample.x[sample.train], sample.y[sample.train]
    planes = leading(promising, 2, 1) if z.shape[1] > 2 else []
    offset = [np.linalg.qr(np.column_stack([plane, z.T @ (y - y.mean())]))[0] for plane in planes]
    for axes in first + leading(promising, 3, 3) + offset:
        links.append(fit_link(sample, axes))
        if links[-1].objection is None:
            break
    return links


def judged(fit: Readout, level: float) -> Readout:
    if fit.validation_auc >= max(level - TOLERANCE, _WEAKEST_SHAPE):
        return fit
    return objected(fit, fit.objection or "it reads the feature less well than a free probe")


def simplest(fits: list[Readout], sample: Sample) -> Readout | None:
    passing = [fit for fit in fits if fit.objection is None]
    folds, xors, shells, rings, links = (
        [fit for fit in passing if fit.name == name]
        for name in ("fold", "xor", "shell", "ring", "link")
    )
    # A link's shadow can be a fold, an XOR or a shell, but no ring; and a ring's long clusters
    # can be strung on two loops. Loops that fail only the finer checks may still be a link.
    links = [] if rings else links
    looped = max(
        (fit.validation_auc for fit in fits if fit.linking and fit.linking.loops), default=0
    )
    if passing and not links and not rings and looped > best(passing).validation_auc + 0.005:
        return None
    rivalled = folds and xors and best(xors).validation_auc > best(folds).validation_auc - 0.005
    if rivalled and _folds_both_ways(fits, sample):
        folds = []
    upright = [fold for fold in folds if fold.axes.shape[1] == 1]
    for group in (links, upright, folds, xors, shells, rings):
        if group:
            top = best(group).validation_auc
            near = [fit for fit in group if fit.validation_auc >= top - TOLERANCE / 2]
            return min(
                near, key=lambda fit: (fit.harmonic or 0, fit.axes.shape[1], -fit.validation_auc)
            )
    return None


def _folds_both_ways(fits: list[Readout], sample: Sample) -> bool:
    """Four corners fold along either diagonal, with the other class at the crease."""
    folds = [fit for fit in fits if fit.name == "fold" and fit.axes.shape[1] == 1]
    z, y = sample.x[sample.train], sample.y[sample.train]
    good = [fold for fold in folds if fold.validation_auc > best(folds).validation_auc - 0.05]
    return len({present_at_centre(np.abs(fold.coordinates(z)[:, 0]), y) for fold in good}) == 2
