"""The search for a feature's shape: propose subspaces, fit every shape, select one."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.scoring.metrics import AUC
from foldviz.core.values import Array
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, best
from foldviz.find.hidden.proposals import (
    Proposals,
    among_neighbours,
    hollowed,
    propose,
    pursued,
    refined,
    replaned,
)
from foldviz.find.hidden.select import judged, simplest
from foldviz.find.hidden.sought import SHAPES
from foldviz.find.hidden.subspaces import FreeProbe
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import WIDE
from foldviz.numerics.pursuit import nested_widths
from foldviz.numerics.whitened import Whitened, first_columns


@dataclass(frozen=True)
class Selection:
    """`chosen` may be unnamed. `free` is the best read-out of any kind, and `tried` the best fit
    of each shape. Their axes lie in `sample`, which may hold the layer's widest directions only."""

    sample: Sample
    chosen: Fit
    free: Fit | FreeProbe
    tried: tuple[Fit, ...]


def search_layer(
    sample: Sample, layer: Whitened, rows: Array, start: Proposals, widest: int
) -> tuple[Sample, Proposals]:
    """Pursue ever more of the widest directions, up to `widest`, until some read the feature."""
    if layer.dimensions <= CRITERIA.always_pursued:  # a link's shadow can pass for a simpler shape
        return sample, pursued(sample, layer, start)
    if max(fit.validation_auc for fit in start.subspaces if fit.size == 1) < CRITERIA.sharp:
        if _is_settled(sample, start):
            return sample, start
        start = hollowed(sample, layer, start)
        if start.best_auc < CRITERIA.sharp:
            start = among_neighbours(sample, layer, start)
    best_sample = sample
    leader = start
    for width in nested_widths(min(widest, layer.dimensions)):
        if leader.best_auc >= max(CRITERIA.sharp, start.known_auc - CRITERIA.tolerance):
            break
        part = replace(sample, x=first_columns(sample.x, width))
        narrow = layer.narrowed(width)
        if narrow is layer:
            proposals = start
        else:
            proposals = propose(part, narrow, rows, None, start.linear_auc, start.known_auc)
        proposals = pursued(part, narrow, proposals)
        if best_sample.x.shape[1] < width:  # the best so far may be sharper with more directions
            proposals = proposals.with_axes(part, [padded(best(leader.subspaces).axes, width)])
        if proposals.best_auc > leader.best_auc:
            best_sample = part
            leader = proposals
    return best_sample, leader


def _is_settled(sample: Sample, proposals: Proposals) -> bool:
    """Whether a shape already reads a wide layer so well that searching on would not pay."""
    return sample.x.shape[1] > WIDE and any(shape.settles(sample, proposals) for shape in SHAPES)


def padded(axes: Array, width: int) -> Array:
    return np.pad(axes, ((0, width - len(axes)), (0, 0)))


def select_shape(sample: Sample, proposals: Proposals, floor: float) -> Selection:
    """Shapes are fitted only if something reads better than `floor` on validation rows."""
    trimmed_auc = proposals.trimmed.validation_auc if proposals.trimmed else 0
    if max(proposals.level, trimmed_auc) <= floor:
        return _selection(sample, proposals, [])
    if proposals.best_auc < CRITERIA.flawless and not _is_settled(sample, proposals):
        proposals = refined(sample, proposals)
    fits, proposals = _fit_every_shape(sample, proposals)
    selection = _selection(sample, proposals, fits)
    may_be_hidden = proposals.level >= max(CRITERIA.weakest, proposals.linear_auc + AUC.gap / 2)
    if selection.chosen.shape.is_pattern or not may_be_hidden:
        return selection
    # Too few axes, or one too many, can read the label well and still show no pattern.
    fits, proposals = _fit_every_shape(sample, replaned(sample, proposals))
    return _selection(sample, proposals, fits)


def _selection(sample: Sample, proposals: Proposals, fits: list[Fit]) -> Selection:
    readers: list[Fit | FreeProbe] = [*proposals.subspaces, *proposals.probes, *fits]
    free = max(readers, key=lambda reader: reader.validation_auc)
    fits = judged(fits, max(proposals.level, free.validation_auc), sample, proposals)
    names = dict.fromkeys(fit.shape.name for fit in fits)
    tried = (best(fit for fit in fits if fit.shape.name == name) for name in names)
    return Selection(sample, simplest(fits, proposals, sample), free, tuple(tried))


def _fit_every_shape(sample: Sample, proposals: Proposals) -> tuple[list[Fit], Proposals]:
    first = (shape for shape in SHAPES if not shape.is_fitted_last)
    fits = [fit for shape in first for fit in shape.fit(sample, proposals)]
    exact = [fit for fit in fits if fit.shape.must_match_free_probe]
    level = max([proposals.known_auc, *(fit.validation_auc for fit in exact)])
    near = (fit.axes for fit in exact if fit.validation_auc > level - CRITERIA.far_behind)
    proposals = replace(proposals.with_axes(sample, near), known_auc=level)
    for shape in SHAPES:
        if shape.is_fitted_last:
            fits += shape.fit(sample, replace(proposals, rivals=tuple(fits)))
    return fits, proposals
