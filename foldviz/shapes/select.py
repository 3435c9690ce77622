"""The last stage of the search: the simplest shape that reads as well as any free probe."""

from foldviz.probes.sample import Sample
from foldviz.scoring.metrics import AUC
from foldviz.shapes.criteria import CRITERIA
from foldviz.shapes.fits import Fit, best, passing
from foldviz.shapes.proposals import Proposals
from foldviz.shapes.shape import Shape
from foldviz.shapes.sought import SHAPES


def judged(fits: list[Fit], level: float, sample: Sample, proposals: Proposals) -> list[Fit]:
    """With objections to those that trail the best read-out, at `level`, or lose to a rival."""
    floor = max(level - CRITERIA.tolerance, CRITERIA.weakest)
    fits = [
        fit.objected("it reads the feature less well than a free probe")
        if fit.shape.must_match_free_probe and fit.validation_auc < floor
        else fit
        for fit in fits
    ]
    for shape in sorted(SHAPES, key=lambda shape: -shape.precedence):
        fits = shape.contest(fits, sample, proposals)
    return fits


def simplest(fits: list[Fit], proposals: Proposals) -> Fit:
    """Of those that pass; or else an unnamed probe in the smallest subspace that will do."""
    fits, slack = passing(fits), CRITERIA.tolerance / 2
    if not fits:
        fits, slack = list(proposals.subspaces), CRITERIA.small_gain
    first = min(fit.shape.precedence for fit in fits)
    fits = [fit for fit in fits if fit.shape.precedence == first]
    near = [fit for fit in fits if fit.validation_auc >= best(fits).validation_auc - slack]
    return min(near, key=lambda fit: (fit.shape.harmonic or 0, fit.size, -fit.validation_auc))


def is_confirmed(shape: Shape, own: float, level: float, linear: float) -> bool:
    """By held-out AUCs: its `own`, that of the best read-out, and that of the linear probe."""
    if shape.must_match_free_probe:
        return own >= level - CRITERIA.tolerance - CRITERIA.held_out_slack
    return own >= linear + AUC.gap
