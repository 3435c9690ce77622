"""The search for the simplest shape that reads a feature as well as any free probe."""

from dataclasses import dataclass

import numpy as np

from foldviz.geometry.fold import fit_fold
from foldviz.geometry.masked import UNEVEN, fit_masked, masked_along
from foldviz.geometry.naming import TOLERANCE, fit_links, fit_shapes, judged, leading, simplest
from foldviz.geometry.parity import without_shadows
from foldviz.geometry.readout import Readout, best, neighbour_readout, rank, readout
from foldviz.geometry.subspace import (
    bounded,
    flat_subspaces,
    gradient_axes,
    grown,
    moment_spectrum,
    probe_axes,
    sharpened,
)
from foldviz.geometry.whitened import Whitened
from foldviz.probes.sample import Sample
from foldviz.probes.scores import chance_error
from foldviz.probes.trimmed import WIDE
from foldviz.values import Array

PURSUIT_LIMIT = 64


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
    others, spans = [], [] if used is None else [used]
    if layer.dimensions <= PURSUIT_LIMIT or (deep and unread):
        flat = layer.flat_axes
        spans += [flat] if flat.size else []
        found += [neighbour_readout(sample, one) for one in flat_subspaces(sample, flat)]
    if layer.dimensions > PURSUIT_LIMIT and not deep:  # costly here, so only on some promise
        floor = max(floor, linear_auc + 0.03)
    if max(known_auc, masked.validation_auc, best(found).validation_auc) > floor:
        if layer.dimensions <= WIDE or not _is_plain_fold(sample, found):
            others = _refine(sample, found, stacks)
        trimmable = masked.objection != UNEVEN
        for axis in leading(found, 1, 2):
            masked, outliers = max(
                (masked, outliers),
                masked_along(sample, axis, linear_auc, trimmable),
                key=lambda pair: rank(pair[0]),
            )
        fits = fit_shapes(sample, found, stacks, saddle)
        found += [neighbour_readout(sample, fit.axes) for fit in fits if fit.axes.shape[1] <= 3]
    else:
        fits = []
    level = max(known_auc, *(one.validation_auc for one in found + others + fits))
    fits += fit_links(sample, found, level, used)
    free = max([*found, *others, *fits, masked], key=lambda one: one.validation_auc)
    level = max(level, free.validation_auc)
    fits = without_shadows([judged(fit, level) for fit in fits], sample, spans)
    chosen = masked if masked.objection is None else simplest(fits, sample)
    if chosen is None:
        near = [one for one in found if one.validation_auc >= best(found).validation_auc - 0.01]
        chosen = min(near, key=lambda one: (one.axes.shape[1], -one.validation_auc))
    names = dict.fromkeys(fit.name for fit in fits)
    tried = [masked, *(best([fit for fit in fits if fit.name == name]) for name in names)]
    return Search(chosen, free, tuple(tried), tuple(found), outliers)


def _is_plain_fold(sample: Sample, found: list[Readout]) -> bool:
    """Whether one axis already reads it so well that no better subspace could unseat the fold."""
    fold = fit_fold(sample, leading(found, 1, 1)[0])
    return fold.objection is None and fold.validation_auc >= 1 - TOLERANCE


def _refine(sample: Sample, found: list[Readout], stacks: list[Array]) -> list[Readout]:
    """Add better subspaces to `found`, and probes' gradient axes to `stacks`; return the probes."""
    z, y = sample.x[sample.train], sample.y[sample.train]
    for seed in (z.T @ (y - y.mean())[:, None], *leading(found, 1, 1), *leading(found, 2, 1)):
        if seed.shape[1] < z.shape[1]:
            found.append(neighbour_readout(sample, grown(sample, seed)))
    promising = np.column_stack([best(found).axes, *(stack[:, :4] for stack in stacks)])
    probes = []
    for within in (None, np.linalg.qr(promising)[0]):
        reader, stack = probe_axes(sample, within)
        stacks.append(stack)
        probes.append(readout("unnamed", sample, stack[:, :3], 0 * stack[0, :3], reader))
        sizes = range(1, min(3, stack.shape[1]) + 1)
        found.extend(neighbour_readout(sample, stack[:, :size]) for size in sizes)
    for size in (2, 3) if best(found).validation_auc < 0.97 else ():
        for axes in leading(found, size, 1):
            found.append(sharpened(sample, neighbour_readout(sample, axes)))
    return probes
