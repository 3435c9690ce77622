"""The last stage of the search: the simplest shape that reads as well as any free probe."""

import numpy as np

from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import chance_error
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, best, passing
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.rivals import reads_as_well
from foldviz.find.hidden.shape import HiddenShape
from foldviz.find.hidden.sought import SHAPES
from foldviz.numerics.probes.sample import Sample


def judged(fits: list[Fit], level: float, sample: Sample, proposals: Proposals) -> list[Fit]:
    """With objections to those that trail the best read-out, at `level`, or lose to a rival."""
    labels = sample.y[sample.validation]
    # The best of many read-outs is flattered by about this much, which shrinks near AUC 1.
    luck = CRITERIA.errors * chance_error(labels) * np.sqrt(2 * max(0, 1 - level))
    allowance = np.clip(luck, CRITERIA.tolerance, CRITERIA.widest_tolerance)
    floor = max(level - allowance, CRITERIA.weakest)
    fits = [
        fit.objected("it reads the feature less well than a free probe")
        if fit.shape.must_match_free_probe and fit.validation_auc < floor
        else fit
        for fit in fits
    ]
    for shape in sorted(SHAPES, key=lambda shape: -shape.precedence):
        fits = shape.contest(fits, sample, proposals)
    return fits


def simplest(fits: list[Fit], proposals: Proposals, sample: Sample) -> Fit:
    """The simplest fit that passes. If none does, an unnamed probe in the smallest subspace that
    reads about as well as the best."""
    fits = passing(fits)
    slack = CRITERIA.tolerance / 2
    if not fits:
        fits = list(proposals.subspaces)
        slack = CRITERIA.small_gain
    first = min(fit.shape.precedence for fit in fits)
    fits = [fit for fit in fits if fit.shape.precedence == first]
    near = [fit for fit in fits if reads_as_well(fit, best(fits), sample, slack)]
    return min(near, key=lambda fit: (fit.shape.harmonic or 0, fit.size, -fit.validation_auc))


def is_confirmed(shape: HiddenShape, own: float, level: float, linear: float, luck: float) -> bool:
    """Whether held-out rows bear the shape out. The AUCs are the shape's `own`, the `level` of the
    best read-out, and that of the `linear` probe. The first two may differ by `luck`."""
    if shape.must_match_free_probe:
        return level - own <= min(CRITERIA.tolerance + luck, CRITERIA.widest_tolerance)
    return own >= linear + AUC.gap
