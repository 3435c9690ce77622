"""The one margin by which a shape must beat a rival: `CRITERIA.errors` standard errors."""

from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc, sampling_units, standard_error
from foldviz.core.values import Array
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit
from foldviz.numerics.probes.sample import Sample


def sampling_margin(first: Array, second: Array, sample: Sample, part: slice) -> float:
    """How far two read-outs' AUCs on one part of the rows may differ by luck."""
    labels = sample.y[part]
    shares = AUC.influence(first, labels)[1] - AUC.influence(second, labels)[1]
    return CRITERIA.errors * standard_error(shares, sampling_units(labels, sample.groups[part]))


def reads_as_well(fit: Fit, rival: Fit, sample: Sample, least: float) -> bool:
    """Whether `fit` trails on validation rows by no more than `least`, or than luck explains."""
    behind = rival.validation_auc - fit.validation_auc
    z = sample.x[sample.validation]
    if behind <= least or behind > CRITERIA.widest_tolerance:
        return behind <= least
    return behind <= sampling_margin(fit.scores(z), rival.scores(z), sample, sample.validation)


def beats(fit: Fit, rival: Fit, sample: Sample) -> bool:
    """Whether `fit` reads better by more than luck explains. The two must have equally many
    parameters: training rows then flatter both alike, and can be counted."""
    z = sample.x[sample.seen]
    labels = sample.y[sample.seen]
    own, other = fit.scores(z), rival.scores(z)
    ahead = auc(own, labels) - auc(other, labels)
    return ahead > sampling_margin(own, other, sample, sample.seen)
