"""The search for the simplest shape that reads a feature as well as any free probe."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.geometry.fold import fit_fold, present_at_centre
from foldviz.geometry.link import fit_link
from foldviz.geometry.masked import fit_masked, masked_along
from foldviz.geometry.readout import Readout, best, neighbour_readout, objected, rank, readout
from foldviz.geometry.ring import fit_rings
from foldviz.geometry.shell import fit_shell
from foldviz.geometry.subspace import (
    bounded,
    flat_subspaces,
    gradient_axes,
    grown,
    moment_spectrum,
    probe_axes,
)
from foldviz.geometry.whitened import Whitened
from foldviz.geometry.xor import fit_xor
from foldviz.probes.sample import Sample
from foldviz.probes.scores import chance_error
from foldviz.values import Array

TOLERANCE = 0.03
PURSUIT_LIMIT = 64
_WEAKEST_SHAPE = 0.78


@dataclass(frozen=True)
class Search:
    """`chosen` is the named shape, or an `unnamed` probe in the best subspace found.

    `free` is the best read-out of any kind, and `tried` the best fit of each shape.
    """

    chosen: Readout
    free: Readout
    tried: tuple[Readout, ...]
    subspaces: tuple[Readout, ...]
    outliers: Array


def search_shapes(
    sample: Sample,
    layer: Whitened,
    rows: Array,
    gradients: Array | None,
    linear_auc: float,
    known_auc: float,
    deep: bool,
) -> Search:
    """`sample.x` is `layer.z[rows]`. `gradients` are the model's, in whitened coordinates.

    `linear_auc` and `known_auc` are the validation scores of the linear probe and of the best
    probe so far. Every choice here is made on training and validation rows.
    """
    z, y = sample.x[sample.train], sample.y[sample.train]
    masked, outliers = fit_masked(sample, [each[rows] for each in layer.trimmings], linear_auc)
    sizes, moments = moment_spectrum(bounded(z), y)
    stacks = [moments[:, sizes * sizes[0] > 0], moments]
    used = None if gradients is None else gradient_axes(gradients)
    stacks += [] if used is None else [used]
    saddle = np.column_stack([moments[:, sizes.argmax()], moments[:, sizes.argmin()]])
    axes = [stack[:, :size] for stack in stacks for size in (1, 2, 3) if size <= stack.shape[1]]
    axes += [saddle] if layer.dimensions > 1 else []
    found = [neighbour_readout(sample, one) for one in axes]
    floor = 0.5 + 3 * chance_error(sample.y[sample.validation])
    # A link's shadow can pass for a simpler shape, so narrow layers are always pursued.
    unread = best(found).validation_auc < max(0.8, known_auc - 0.15)
    others = []
    if layer.dimensions <= PURSUIT_LIMIT or (deep and unread):
        flat = layer.flat_axes
        found += [neighbour_readout(sample, one) for one in flat_subspaces(sample, flat)]
    if layer.dimensions > PURSUIT_LIMIT and not deep:  # costly here, so only on some promise
        floor = max(floor, linear_auc + 0.03)
    if max(known_auc, masked.validation_auc, best(found).validation_auc) > floor:
        seeds = [z.T @ (y - y.mean())[:, None], *leading(found, 1, 1), *leading(found, 2, 1)]
        found += [
            neighbour_readout(sample, grown(sample, seed))
            for seed in seeds
            if seed.shape[1] < z.shape[1]
        ]
        top = best(found).axes
        around = np.linalg.qr(np.column_stack([top, *(stack[:, :4] for stack in stacks)]))[0]
        for within in (None, around):
            scores, stack = probe_axes(sample, within)
            stacks.append(stack)
            others.append(readout("unnamed", sample, stack[:, :3], 0 * stack[0, :3], scores))
            found += [
                neighbour_readout(sample, stack[:, :size])
                for size in range(1, len(stack.T[:3]) + 1)
            ]
        for axis in leading(found, 1, 2):
            masked, outliers = max(
                (masked, outliers),
                masked_along(sample, axis, linear_auc),
                key=lambda pair: rank(pair[0]),
            )
        fits = _fit_shapes(sample, found, stacks, saddle)
        found += [neighbour_readout(sample, fit.axes) for fit in fits if fit.axes.shape[1] <= 3]
    else:
        fits = []
    level = max(known_auc, *(one.validation_auc for one in found + others + fits))
    fits += _fit_links(sample, found, level, used)
    free = max([*found, *others, *fits, masked], key=lambda one: one.validation_auc)
    level = max(level, free.validation_auc)
    fits = [_judged(fit, level) for fit in fits]
    chosen = masked if masked.objection is None else _simplest(fits, sample)
    if chosen is None:
        near = [one for one in found if one.validation_auc >= best(found).validation_auc - 0.01]
        chosen = min(near, key=lambda one: (one.axes.shape[1], -one.validation_auc))
    names = dict.fromkeys(fit.name for fit in fits)
    tried = [masked, *(best([fit for fit in fits if fit.name == name]) for name in names)]
    return Search(chosen, free, tuple(tried), tuple(found), outliers)


def leading(found: list[Readout], size: int, count: int) -> list[Array]:
    """The best few subspaces of one size, leaving out those that repeat a better one."""
    kept: list[Array] = []
    for one in sorted(found, key=lambda one: -one.validation_auc):
        if one.axes.shape[1] == size and len(kept) < count:
            axes = np.linalg.qr(one.axes)[0]
            if all(np.linalg.svd(axes.T @ other, compute_uv=False).min() < 0.95 for other in kept):
                kept.append(axes)
    return kept


def _fit_shapes(
    sample: Sample, found: list[Readout], stacks: list[Array], saddle: Array
) -> list[Readout]:
    fits = [
        fit_fold(sample, axis) for axis in (*leading(found, 1, 2), saddle[:, :1], saddle[:, 1:])
    ]
    if sample.x.shape[1] == 1:
        return fits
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


def _fit_links(
    sample: Sample, found: list[Readout], level: float, used: Array | None
) -> list[Readout]:
    promising = [one for one in found if one.validation_auc > max(_WEAKEST_SHAPE, level - 0.15)]
    links: list[Readout] = []
    first = [used[:, :3]] if used is not None and used.shape[1] > 2 and promising else []
    for axes in first + leading(promising, 3, 3):
        links.append(fit_link(sample, axes))
        if links[-1].objection is None:
            break
    return links


def _judged(fit: Readout, level: float) -> Readout:
    if fit.validation_auc >= max(level - TOLERANCE, _WEAKEST_SHAPE):
        return fit
    return objected(fit, fit.objection or "it reads the feature less well than a free probe")


def _simplest(fits: list[Readout], sample: Sample) -> Readout | None:
    passing = [fit for fit in fits if fit.objection is None]

    def named(name: str) -> list[Readout]:
        return [fit for fit in passing if fit.name == name]

    folds = named("fold")
    cores = {
        present_at_centre(
            np.abs(fold.coordinates(sample.x[sample.train])[:, 0]), sample.y[sample.train]
        )
        for fold in fits
        if fold.name == "fold" and folds and fold.validation_auc > best(folds).validation_auc - 0.05
    }
    if len(cores) == 2 and named("xor"):  # four corners fold along either diagonal
        folds = []
    # Two confirmed loops come first: a flatter shape would describe only their shadow.
    for group in (named("link"), folds, named("xor"), named("shell"), named("ring")):
        if group:
            top = best(group).validation_auc
            near = [fit for fit in group if fit.validation_auc >= top - TOLERANCE / 2]
            return min(
                near, key=lambda fit: (fit.harmonic or 0, fit.axes.shape[1], -fit.validation_auc)
            )
    return None


def whitened_sample(sample: Sample, layer: Whitened, feature: int) -> tuple[Sample, Array]:
    """One feature's binary sample in whitened coordinates, and its rows within the layer."""
    rows = np.flatnonzero(~np.isnan(sample.labels[feature]))
    return replace(sample, x=layer.z).only(feature).binary(), rows
