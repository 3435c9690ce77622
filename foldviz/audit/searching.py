"""The second measurement of a cell: a search for a better read-out, and for its shape."""

from dataclasses import replace

import numpy as np

from foldviz.audit.layer_sample import LayerSample
from foldviz.audit.probing import MLP_PROBE, Probing, contrast_on
from foldviz.core.progress import report
from foldviz.core.scoring.contrast import Contrast
from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc, chance_error, luck_level, memorisable_auc
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit
from foldviz.find.hidden.masked import masked_in_training
from foldviz.find.hidden.proposals import first_few, propose
from foldviz.find.hidden.rivals import sampling_margin
from foldviz.find.hidden.search import Selection, search_layer, select_shape
from foldviz.find.hidden.select import is_confirmed
from foldviz.find.hidden.shape import HiddenShape
from foldviz.find.hidden.subspaces import FreeProbe
from foldviz.find.hidden.unnamed import Unnamed, fit_neighbours
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.moments import gradient_axes
from foldviz.numerics.probes.grid import Probes
from foldviz.numerics.probes.linear import fit_linear
from foldviz.numerics.probes.sample import Sample, shortage
from foldviz.numerics.pursuit import WIDEST
from foldviz.numerics.whitened import whitened_sample

_BETTER_READER = 0.002  # the validation AUC that a read-out must gain to replace the MLP probe


@value("Candidate")
class Candidate:
    """A shape that was tried, its own read-out's held-out AUC, and what ruled it out."""

    name: str
    auc: float
    ruled_out_by: str | None


@value("Search")
class Search:
    """The best non-linear `reader`, with its held-out `scores` and its `validation` AUC.

    `source` says what guided the search. Rings and links were `pursued` in so many of the widest
    directions, if not in all, and it `is_partial` if a deeper search could take more. `linear`
    holds a linear read-out's scores, if the search came upon a better one than the linear probe.
    There is a `shape` wherever the gap is wide enough to count as hiding.
    """

    reader: str
    scores: Array
    validation: float
    contrast: Contrast
    source: str | None = None
    is_partial: bool = False
    shape: HiddenShape | None = None
    candidates: tuple[Candidate, ...] = ()
    note: str | None = None
    linear: Array | None = None
    pursued: int | None = None

    @property
    def has_named_shape(self) -> bool:
        return self.shape is not None and self.shape.is_named


def is_worth_searching(probing: Probing) -> bool:
    """Not where a linear probe leaves no room for a gap. A number's shape is sought only once an
    MLP has found that gap."""
    if probing.contrast is None or not probing.probes.rank:
        return False
    has_room = probing.contrast.metric == AUC and probing.probes.linear_validation <= 1 - AUC.gap
    return has_room or _is_wide(probing.contrast)


def unsearched(probing: Probing) -> Search:
    assert probing.contrast is not None
    shape = Unnamed() if _is_wide(probing.contrast) else None
    probes = probing.probes
    return Search(
        MLP_PROBE, probes.nonlinear, probes.nonlinear_validation, probing.contrast, shape=shape
    )


def search_cell(
    sampled: LayerSample, probing: Probing, feature: int, target: TargetLogit | None, deep: bool
) -> Search:
    """`deep` pursues rings and links in more directions than the rows are likely to allow."""
    search = unsearched(probing)
    layer = sampled.whitened
    if not layer.dimensions:
        return search
    report(
        f"Searching {sampled.point.layer} for the shape of {sampled.rows.features[feature].name}"
    )
    sampled = sampled.widened_for(feature)
    layer = sampled.whitened
    white, rows = whitened_sample(sampled.sample, layer, feature)
    if lack := shortage(white):  # a number may have its high half all on one side of the split
        return replace(search, note=f"Its shape was not sought. {lack}")
    # A shape reads two classes, so it is no reader of a number.
    is_binary = search.contrast.metric == AUC
    linear_auc = probing.probes.linear_validation
    if not is_binary:
        search = replace(search, validation=AUC.chance)
        linear_auc = (1 + max(0, linear_auc)) / 2
    gradients = _model_axes(sampled, white, target, linear_auc, deep)
    widest = WIDEST if deep else layer.widest_pursuable
    start = propose(white, layer, rows, gradients, linear_auc, search.validation)
    white, proposals = search_layer(white, layer, rows, start, widest)
    floor = luck_level(white.y[white.validation])
    if layer.dimensions > CRITERIA.always_pursued and not deep:  # refining is costly here
        floor = max(floor, linear_auc + CRITERIA.promise)
    selection = select_shape(white, proposals, floor)
    if is_binary:
        search = _with_best_readers(search, probing.probes, sampled.labels_of(feature), selection)
    guided = proposals.gradients is not None
    search = replace(
        search,
        source="the model's gradients and the activations" if guided else "the activations alone",
        is_partial=widest < min(layer.dimensions, WIDEST),
        pursued=widest if widest < layer.dimensions else None,
        shape=None,
    )
    return _with_shape(search, sampled, selection) if _is_wide(search.contrast) else search


def _model_axes(
    sampled: LayerSample, white: Sample, target: TargetLogit | None, linear_auc: float, deep: bool
) -> Array | None:
    """The axes of the model's gradients, if they hold the feature non-linearly. They must read it
    better than they could if the model had only memorised these rows."""
    if target is None or sampled.point.network.description.cannot_run:
        return None
    checked = white.y[white.validation]
    output_auc = auc(sampled.output_scores(target, white.ids[white.validation]), checked)
    if not deep and output_auc <= linear_auc + AUC.gap:
        return None
    axes = gradient_axes(sampled.whitened_gradients(target))
    straight = auc(_linear_within(white, axes[:, :3])[white.validation], checked)
    for fit in (fit_neighbours(white, few) for few in first_few(axes)):
        remembered = memorisable_auc(fit.size * len(axes), len(sampled.rows))
        if fit.validation_auc > max(remembered + CRITERIA.beyond_memory, straight + AUC.gap):
            return axes
    return None


def _linear_within(white: Sample, axes: Array) -> Array:
    along = white.x @ axes.astype(np.float32)
    along -= along[white.train].mean(0)
    return along @ fit_linear(along[white.train], white.labels[:, white.train])[0][0]


def _with_best_readers(
    search: Search, probes: Probes, labels: Sample, selection: Selection
) -> Search:
    white = selection.sample
    chosen = selection.chosen
    leader = chosen if chosen.validation_auc >= selection.free.validation_auc else selection.free
    if leader.validation_auc <= search.validation + _BETTER_READER:
        return search
    is_named = leader is chosen and chosen.shape.is_named
    reader = f"the {chosen.shape.name} read-out" if is_named else "a probe of its subspace"
    scores = leader.scores(white.x[white.test])
    linear = None
    # A subspace may only have found the direction that the linear probe lost among so many.
    if isinstance(leader, Fit) and chosen.shape.must_match_free_probe:
        within = _linear_within(white, leader.axes)
        checked = white.y[white.validation]
        gain = auc(within[white.validation], checked) - max(probes.linear_validation, AUC.chance)
        if gain > max(AUC.gap / 2, 2 * chance_error(checked)):
            linear = within[white.test]
    contrast = contrast_on(labels, probes.linear if linear is None else linear, scores)
    return Search(reader, scores, leader.validation_auc, contrast, linear=linear)


def _is_wide(contrast: Contrast) -> bool:
    return contrast.gap.value >= contrast.metric.gap


def _with_shape(search: Search, sampled: LayerSample, selection: Selection) -> Search:
    """The chosen shape, if held-out rows confirm it."""
    white = selection.sample
    chosen = selection.chosen
    contrast = search.contrast

    def held_out(reader: Fit | FreeProbe) -> float:
        return auc(reader.scores(white.x[white.test]), white.y[white.test])

    name = chosen.shape.name
    chosen_auc = held_out(chosen)
    is_binary = contrast.metric == AUC
    doubt = note = None
    linear, nonlinear = (
        (contrast.linear.value, contrast.nonlinear.value) if is_binary else (AUC.chance, 0)
    )
    test_rows = white.x[white.test]
    luck = sampling_margin(
        chosen.scores(test_rows), selection.free.scores(test_rows), white, white.test
    )
    level = max(held_out(selection.free), nonlinear)
    if not is_confirmed(chosen.shape, chosen_auc, level, linear, luck):
        chosen = fit_neighbours(white, chosen.axes, chosen.centre)
        doubt = "held-out rows do not confirm it"
    if is_binary and (masked := masked_in_training(chosen.shape, selection.tried, white, linear)):
        masked_shape, note = masked
        chosen = replace(chosen, shape=masked_shape)
        doubt = "it is linear on unseen rows"
    outdone = f"{name} accounts for it better or more simply"
    candidates = tuple(
        Candidate(name, chosen_auc, doubt)
        if fit.shape.name == name
        else Candidate(fit.shape.name, held_out(fit), fit.objection or outdone)
        for fit in selection.tried
    )
    return replace(search, shape=sampled.placed(chosen), candidates=candidates, note=note)
