"""The first stage of the search: subspaces that may hold the feature, whatever its shape."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from foldviz.core.values import Array
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, best
from foldviz.find.hidden.subspaces import (
    FreeProbe,
    flat_subspaces,
    grown,
    mean_axis,
    partner_planes,
    plane_within,
    probe_axes,
    sharpened,
    with_third_axis,
)
from foldviz.find.hidden.unnamed import fit_neighbours
from foldviz.numerics.hollow import PASSES
from foldviz.numerics.moments import bounded, moment_spectrum
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import Trimmed, far_out, trimmed_probe
from foldviz.numerics.pursuit import telling_subsets
from foldviz.numerics.whitened import Whitened

_REPEAT = 0.998  # the cosine from which a subspace is so like an earlier one that it is not scored


@dataclass(frozen=True)
class Proposals:
    """All in whitened coordinates, and chosen on training and validation rows.

    `subspaces` have up to three axes, and are scored by neighbours. `moments` holds the axes along
    which one class is wider, and `saddle` the widest for each class. `gradients` are the axes that
    the model reads, and `flat` those along which the rows are flatter than a bell.
    `linear_auc` and `known_auc` are the scores of the linear probe and of the best so far.
    For a shape that is fitted last, `rivals` holds the other shapes' fits.
    """

    subspaces: tuple[Fit, ...]
    moments: Array
    saddle: Array
    gradients: Array | None
    flat: Array | None
    trimmed: Trimmed | None
    linear_auc: float
    known_auc: float
    stacks: tuple[Array, ...] = ()
    probes: tuple[FreeProbe, ...] = ()
    rivals: tuple[Fit, ...] = ()

    @property
    def level(self) -> float:
        """The best score of any read-out."""
        readers: tuple[Fit | FreeProbe, ...] = (*self.subspaces, *self.probes)
        return max(self.known_auc, *(reader.validation_auc for reader in readers))

    @property
    def spans(self) -> list[Array]:
        return [axes for axes in (self.gradients, self.flat) if axes is not None and axes.size]

    def leading(self, size: int, count: int, above: float = 0) -> list[Array]:
        good_enough = [fit for fit in self.subspaces if fit.validation_auc > above]
        return leading(good_enough, size, count)

    def with_axes(self, sample: Sample, more: Iterable[Array]) -> Proposals:
        fits = list(self.subspaces)
        for axes in more:
            same_size = (fit.axes for fit in fits if fit.size == axes.shape[1])
            if 0 < axes.shape[1] <= 3 and all(
                _cosine(axes, other) < _REPEAT for other in same_size
            ):
                fits.append(fit_neighbours(sample, axes))
        return replace(self, subspaces=tuple(fits))

    @property
    def best_auc(self) -> float:
        return best(self.subspaces).validation_auc


def _cosine(first: Array, second: Array) -> float:
    """The cosine of the widest angle between two subspaces."""
    overlap = np.linalg.qr(first)[0].T @ np.linalg.qr(second)[0]
    return float(np.linalg.svd(overlap, compute_uv=False).min())


def leading(fits: list[Fit], size: int, count: int) -> list[Array]:
    """The best few subspaces of one size, leaving out those that repeat a better one."""
    distinct: list[Array] = []
    for fit in sorted(fits, key=lambda fit: -fit.validation_auc):
        if fit.size == size and len(distinct) < count:
            axes = np.linalg.qr(fit.axes)[0]
            if all(_cosine(axes, other) < CRITERIA.same_subspace for other in distinct):
                distinct.append(axes)
    return distinct


def propose(
    sample: Sample,
    layer: Whitened,
    rows: Array,
    gradients: Array | None,
    linear_auc: float,
    known_auc: float,
) -> Proposals:
    """From moments, and from the axes of the model's `gradients`. `sample.x` is `layer.z[rows]`."""
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    distances = [distance[rows] for distance in layer.trimmings if far_out(distance[rows]).any()]
    sizes, moments = moment_spectrum(bounded(z), y)
    stacks = (
        moments[:, sizes * sizes[0] > 0],
        moments,
        *([] if gradients is None else [gradients]),
    )
    saddle = moments[:, [sizes.argmax(), sizes.argmin()]]
    trimmed = trimmed_probe(sample.x, sample, distances)
    proposals = Proposals(
        (), stacks[0], saddle, gradients, None, trimmed, linear_auc, known_auc, stacks
    )
    axes = [axes for stack in stacks for axes in first_few(stack)]
    if z.shape[1] > 1:
        axes.append(saddle)
        axes.append(np.column_stack([moments[:, 0], mean_axis(sample)]))  # as a V needs
    return proposals.with_axes(sample, axes)


def pursued(sample: Sample, layer: Whitened, proposals: Proposals) -> Proposals:
    """With subspaces from projection pursuit, which finds the rings and links that moments miss."""
    proposals = replace(proposals, flat=layer.flat_axes)
    return proposals.with_axes(sample, flat_subspaces(sample, layer.flat_axes))


def hollowed(sample: Sample, layer: Whitened, proposals: Proposals) -> Proposals:
    """With the hollow planes that say most about the label, alone and with a third axis."""
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    for bands in PASSES:
        planes = layer.hollow_planes(bands).transpose(2, 0, 1)
        chi_squares = [telling_subsets(z @ plane, y, 2, 1)[0][0] for plane in planes]
        telling = [
            planes[at]
            for at in np.argsort(chi_squares)[::-1][:2]
            if chi_squares[at] > CRITERIA.telling
        ]
        triples = [with_third_axis(sample, plane)[0] for plane in telling]
        proposals = proposals.with_axes(sample, [*telling, *triples])
        if proposals.best_auc >= CRITERIA.sharp:
            break
    return proposals


def among_neighbours(sample: Sample, layer: Whitened, proposals: Proposals) -> Proposals:
    """With the subspaces that say most about the label, of those in which near-copies differ."""
    local = replace(sample, x=sample.x @ layer.local_axes)
    subsets = [telling_subsets(local.x[local.train], local.y[local.train], n, 1) for n in (2, 3)]
    columns = np.eye(local.x.shape[1], dtype=np.float32)
    telling = (
        sharpened(local, fit_neighbours(local, columns[:, subset]))
        for chi_square, subset in chain(*subsets)
        if chi_square > CRITERIA.telling
    )
    return proposals.with_axes(sample, (layer.local_axes @ fit.axes for fit in telling))


def replaned(sample: Sample, proposals: Proposals) -> Proposals:
    """With the planes that the best line may be a shadow of, and one within the best triple."""
    lines = proposals.leading(1, 1) if sample.x.shape[1] > 1 else []
    planes = [plane for line in lines for plane in partner_planes(sample, line)]
    planes += [plane_within(sample, triple) for triple in proposals.leading(3, 1)]
    return proposals.with_axes(sample, planes)


def refined(sample: Sample, proposals: Proposals) -> Proposals:
    """With subspaces grown from the best, those of MLP probes, and the best sharpened."""
    z = sample.x[sample.train]
    seeds = (mean_axis(sample), *proposals.leading(1, 1), *proposals.leading(2, 1))
    larger = (grown(sample, seed) for seed in seeds if seed.shape[1] < z.shape[1])
    proposals = proposals.with_axes(sample, larger)
    stack_heads = [stack[:, :4] for stack in proposals.stacks]
    promising = np.column_stack([best(proposals.subspaces).axes, *stack_heads])
    for within in (None, np.linalg.qr(promising)[0]):
        probe, stack = probe_axes(sample, within)
        proposals = proposals.with_axes(sample, first_few(stack))
        proposals = replace(proposals, probes=(*proposals.probes, probe))
    for size in (2, 3) if proposals.best_auc < CRITERIA.sharp else ():
        sharper = (
            sharpened(sample, fit_neighbours(sample, axes)) for axes in proposals.leading(size, 1)
        )
        proposals = replace(proposals, subspaces=(*proposals.subspaces, *sharper))
    return proposals


def first_few(stack: Array) -> list[Array]:
    return [stack[:, :size] for size in (1, 2, 3) if size <= stack.shape[1]]
