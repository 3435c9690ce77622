"""The search for a feature's shape: propose subspaces, fit every shape, select one."""

from dataclasses import dataclass, replace

from foldviz.probes.sample import Sample
from foldviz.probes.trimmed import WIDE
from foldviz.shapes.fits import Fit, best
from foldviz.shapes.proposals import Proposals, refined
from foldviz.shapes.select import judged, simplest
from foldviz.shapes.sought import SHAPES
from foldviz.shapes.subspaces import FreeProbe


@dataclass(frozen=True)
class Selection:
    """`chosen` may be unnamed. `free` is the best read-out of any kind, and `tried` the best fit
    of each shape."""

    chosen: Fit
    free: Fit | FreeProbe
    tried: tuple[Fit, ...]


def select_shape(sample: Sample, proposals: Proposals, floor: float) -> Selection:
    """Shapes are fitted only if something reads better than `floor` on validation rows."""
    trimmed_auc = proposals.trimmed.validation_auc if proposals.trimmed else 0
    fits: list[Fit] = []
    if max(proposals.level, trimmed_auc) > floor:
        is_wide = sample.x.shape[1] > WIDE
        if not (is_wide and any(shape.settles(sample, proposals) for shape in SHAPES)):
            proposals = refined(sample, proposals)
        fits, proposals = _fit_every_shape(sample, proposals)
    readers: list[Fit | FreeProbe] = [*proposals.subspaces, *proposals.probes, *fits]
    free = max(readers, key=lambda one: one.validation_auc)
    fits = judged(fits, max(proposals.level, free.validation_auc), sample, proposals)
    names = dict.fromkeys(fit.shape.name for fit in fits)
    tried = (best(fit for fit in fits if fit.shape.name == name) for name in names)
    return Selection(simplest(fits, proposals), free, tuple(tried))


def _fit_every_shape(sample: Sample, proposals: Proposals) -> tuple[list[Fit], Proposals]:
    def fitted(last: bool) -> list[Fit]:
        shapes = [shape for shape in SHAPES if shape.is_fitted_last == last]
        return [fit for shape in shapes for fit in shape.fit(sample, proposals)]

    fits = fitted(last=False)
    exact = [fit for fit in fits if fit.shape.must_match_free_probe]
    level = max([proposals.known_auc, *(fit.validation_auc for fit in exact)])
    proposals = replace(proposals.with_axes(sample, (fit.axes for fit in exact)), known_auc=level)
    return fits + fitted(last=True), proposals
