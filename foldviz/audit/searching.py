"""The second measurement of a cell: a search for a better read-out, and for its shape."""

from dataclasses import replace

from foldviz.audit.probing import MLP_PROBE, Probing, contrast_on
from foldviz.audit.workbench import Workbench
from foldviz.geometry.whitened import whitened_sample
from foldviz.networks.outputs import TargetLogit
from foldviz.probes.sample import Sample
from foldviz.progress import report
from foldviz.scoring.contrast import Contrast
from foldviz.scoring.metrics import AUC
from foldviz.scoring.scores import auc, luck_level
from foldviz.shapes.criteria import CRITERIA
from foldviz.shapes.fits import Fit
from foldviz.shapes.masked import masked_in_training
from foldviz.shapes.proposals import propose
from foldviz.shapes.search import Selection, select_shape
from foldviz.shapes.select import is_confirmed
from foldviz.shapes.shape import Shape
from foldviz.shapes.subspaces import FreeProbe
from foldviz.shapes.unnamed import Unnamed, fit_neighbours
from foldviz.values import Array, value

THE_MODEL = "the rest of the model"
_BETTER_READER = 0.002


@value("Candidate")
class Candidate:
    """A shape that was tried, its own read-out's held-out AUC, and what ruled it out."""

    name: str
    auc: float
    ruled_out_by: str | None


@value("Search")
class Search:
    """The best non-linear `reader`, with its held-out `scores` and its `validation` AUC.

    `source` says what guided the search. It `is_partial` if a deeper one could find more.
    There is a `shape` wherever the gap is wide enough to count as hiding.
    """

    reader: str
    scores: Array
    validation: float
    contrast: Contrast
    source: str | None = None
    is_partial: bool = False
    shape: Shape | None = None
    candidates: tuple[Candidate, ...] = ()
    note: str | None = None

    @property
    def has_named_shape(self) -> bool:
        return self.shape is not None and self.shape.is_named


def is_worth_searching(found: Probing) -> bool:
    """Not where a linear probe leaves no room for a gap. A number's shape is sought only once an
    MLP has found that gap."""
    if found.contrast is None or not found.probes.rank:
        return False
    has_room = found.contrast.metric == AUC and found.probes.linear_validation <= 1 - AUC.gap
    return has_room or _is_wide(found.contrast)


def unsearched(found: Probing) -> Search:
    assert found.contrast is not None
    shape = Unnamed() if _is_wide(found.contrast) else None
    probes = found.probes
    return Search(
        MLP_PROBE, probes.nonlinear, probes.nonlinear_validation, found.contrast, shape=shape
    )


def search_cell(
    bench: Workbench, found: Probing, feature: int, target: TargetLogit | None, deep: bool
) -> Search:
    """`deep` also pursues rings and links in layers too wide to search by default."""
    search, labels, probes = unsearched(found), bench.labels_of(feature), found.probes
    if not bench.whitened.dimensions:
        return search
    report(f"Searching {bench.point.layer} for the shape of {bench.rows.features[feature].name}")
    white, rows = whitened_sample(bench.sample, bench.whitened, feature)
    # A shape reads two classes, so it is no reader of a number.
    is_binary, description = labels.metric == AUC, bench.point.network.description
    linear_auc = (
        probes.linear_validation if is_binary else (1 + max(0, probes.linear_validation)) / 2
    )
    search = search if is_binary else replace(search, validation=AUC.chance)

    def read_by(reader: str, scores: Array, validation: float) -> Search:
        return Search(reader, scores, validation, contrast_on(labels, probes.linear, scores))

    gradients = None
    if target is not None:
        outputs = bench.output_scores(target, white.ids)
        output_auc = auc(outputs[white.validation], white.y[white.validation])
        if description.chain and is_binary and output_auc > search.validation + CRITERIA.small_gain:
            search = read_by(THE_MODEL, outputs[white.test], output_auc)
        if not description.cannot_run and (deep or output_auc > linear_auc + AUC.gap):
            gradients = bench.whitened_gradients(target)
    is_partial = bench.whitened.dimensions > CRITERIA.widest_pursued and not deep
    floor = max(luck_level(white.y[white.validation]), (linear_auc + CRITERIA.promise) * is_partial)
    proposals = propose(white, bench.whitened, rows, gradients, linear_auc, search.validation, deep)
    selection = select_shape(white, proposals, floor)
    chosen = selection.chosen
    leader = chosen if chosen.validation_auc >= selection.free.validation_auc else selection.free
    if is_binary and leader.validation_auc > search.validation + _BETTER_READER:
        is_named = leader is chosen and chosen.shape.is_named
        reader = f"the {chosen.shape.name} read-out" if is_named else "a probe of its subspace"
        search = read_by(reader, leader.scores(white.x[white.test]), leader.validation_auc)
    source = (
        "the activations alone"
        if gradients is None
        else "the model's gradients and the activations"
    )
    search = replace(search, source=source, is_partial=is_partial, shape=None)
    return _with_shape(search, bench, white, selection) if _is_wide(search.contrast) else search


def _is_wide(found: Contrast) -> bool:
    return found.gap.value >= found.metric.gap


def _with_shape(search: Search, bench: Workbench, white: Sample, selection: Selection) -> Search:
    """The chosen shape, if held-out rows confirm it."""

    def held_out(reader: Fit | FreeProbe) -> float:
        return auc(reader.scores(white.x[white.test]), white.y[white.test])

    chosen, found, doubt, note = selection.chosen, search.contrast, None, None
    name, own, is_binary = chosen.shape.name, held_out(chosen), found.metric == AUC
    linear, nonlinear = (
        (found.linear.value, found.nonlinear.value) if is_binary else (AUC.chance, 0)
    )
    if not is_confirmed(chosen.shape, own, max(held_out(selection.free), nonlinear), linear):
        chosen, doubt = (
            fit_neighbours(white, chosen.axes, chosen.centre),
            "held-out rows do not confirm it",
        )
    if is_binary and (masked := masked_in_training(chosen.shape, selection.tried, white, linear)):
        chosen, doubt, note = (
            replace(chosen, shape=masked[0]),
            "it is linear on unseen rows",
            masked[1],
        )
    outdone = f"{name} accounts for it better or more simply"
    candidates = tuple(
        Candidate(name, own, doubt)
        if fit.shape.name == name
        else Candidate(fit.shape.name, held_out(fit), fit.objection or outdone)
        for fit in selection.tried
    )
    return replace(search, shape=bench.placed(chosen), candidates=candidates, note=note)
