"""From a layer's probes to each cell's verdict and, where it is hidden, its shape."""

from dataclasses import replace

import numpy as np

from foldviz.audit.results import Candidate, Cell, Diagnosis, Shape
from foldviz.audit.workbench import Workbench
from foldviz.geometry.frames import Subspace, make_subspace, project
from foldviz.geometry.linking import Linking
from foldviz.geometry.masked import cross_fitted_scores
from foldviz.geometry.naming import TOLERANCE
from foldviz.geometry.readout import Readout
from foldviz.geometry.ring import HARMONICS, harmonic_aucs
from foldviz.geometry.search import PURSUIT_LIMIT, Search, search_shapes
from foldviz.geometry.whitened import whitened_sample
from foldviz.networks.outputs import Followed
from foldviz.probes.grid import LayerProbes
from foldviz.probes.sample import Sample
from foldviz.probes.scores import auc
from foldviz.probes.verdicts import AUC, NOT_FOUND, TOO_FEW_ROWS, judge, shortage
from foldviz.progress import report
from foldviz.values import Array

MLP_PROBE, THE_MODEL = "an MLP probe", "the rest of the model"
_TELLING = 0.85  # the AUC from which another label is said to share a plane or give a side


def diagnose(
    bench: Workbench, probes: LayerProbes, feature: int, followed: Followed | None, deep: bool
) -> Diagnosis:
    """`deep` also pursues rings and links in layers too wide to search by default."""
    sample = replace(bench.sample, x=bench.sample.x[:, :0]).only(feature)
    numeric, name = bool(sample.numeric[0]), bench.rows.features[feature].name
    cell = Cell(
        bench.site.layer, name, TOO_FEW_ROWS, numeric, len(sample.y[sample.test]), probes.rank
    )
    if reason := shortage(sample):
        return Diagnosis(replace(cell, note=reason))
    if not probes.rank:
        blank = np.zeros(cell.held_out_rows)
        found = judge(sample, blank, blank, bench.cells)
        found = replace(found, verdict=NOT_FOUND, note="The layer is constant.")
        return Diagnosis(replace(cell, **vars(found)), blank)
    known = ~np.isnan(bench.sample.labels[feature, bench.sample.test])
    linear, scores = probes.linear[feature, known], probes.nonlinear[feature, known]

    def judged(scores: Array, reader: str) -> Cell:
        return replace(cell, **vars(judge(sample, linear, scores, bench.cells)), reader=reader)

    cell = judged(scores, MLP_PROBE)
    settled = numeric or probes.linear_validation[feature] > 1 - AUC.gap
    if (settled and not cell.is_hidden) or not bench.whitened.dimensions:
        return Diagnosis(replace(cell, shape=Shape("unnamed") if cell.is_hidden else None), scores)

    report(f"Searching {cell.layer} for the shape of {name}")
    white, rows = whitened_sample(bench.sample, bench.whitened, feature)
    linear_auc, record = (
        float(probes.linear_validation[feature]),
        float(probes.nonlinear_validation[feature]),
    )
    if numeric:
        linear_auc, record = 0.5 + max(0, linear_auc) / 2, 0.5
    gradients, description = None, bench.site.network.description
    if followed is not None:
        outputs = bench.output_scores(followed, white.ids)
        output_auc = auc(outputs[white.validation], white.y[white.validation])
        if description.chain and not numeric and output_auc > record + 0.01:
            record, scores = output_auc, outputs[white.test]
            cell = judged(scores, THE_MODEL)
        if not description.cannot_run and (deep or output_auc > linear_auc + AUC.gap):
            gradients = bench.whitened_gradients(followed)
    search = search_shapes(white, bench.whitened, rows, gradients, linear_auc, record, deep)
    leader = (
        search.chosen if search.chosen.validation_auc >= search.free.validation_auc else search.free
    )
    if not numeric and leader.validation_auc > record + 0.002:
        scores = leader.reader(white.x[white.test])
        named = leader is search.chosen and leader.name != "unnamed"
        cell = judged(scores, f"the {leader.name} read-out" if named else "a probe of its subspace")

    wide = bench.whitened.dimensions > PURSUIT_LIMIT and not deep
    source = (
        "the activations alone"
        if gradients is None
        else "the model's gradients and the activations"
    )
    diagnosis = Diagnosis(cell, scores, search=source, can_go_deeper=wide)
    return _with_shape(diagnosis, bench, feature, white, search) if cell.is_hidden else diagnosis


def _with_shape(
    diagnosis: Diagnosis, bench: Workbench, feature: int, white: Sample, search: Search
) -> Diagnosis:
    labels, chosen = white.y[white.test], search.chosen

    def held_out(readout: Readout) -> float:
        return auc(readout.reader(white.x[white.test]), labels)

    name, doubt, chosen_auc = chosen.name, None, held_out(chosen)
    level = max(held_out(search.free), diagnosis.cell.nonlinear_auc or 0)
    blind = (diagnosis.cell.linear_auc or 0.5) + AUC.gap
    if chosen_auc < (blind if name == "masked" else level - TOLERANCE - 0.01):
        name, doubt = "unnamed", "held-out rows do not confirm it"
    note = diagnosis.cell.note
    if (
        (name == "unnamed" or (name != "masked" and search.outliers.any()))
        and not diagnosis.cell.numeric
        and len(np.unique(white.groups[white.test])) >= 50
        and min(labels.sum(), (1 - labels).sum()) >= 100
    ):
        unseen = auc(cross_fitted_scores(white), labels)
        if unseen >= max(blind, AUC.linear):
            name, doubt = "masked", "it is linear on unseen rows"
            note = (
                f"A linear probe fitted on held-out rows alone reads {unseen:.2f}: only the "
                "training rows blind it."
            )
    outdone = (
        "it may be the shadow of two loops"
        if chosen.name == "unnamed"
        else f"{chosen.name} accounts for it better or more simply"
    )
    candidates = tuple(
        Candidate(fit.name, chosen_auc, doubt)
        if fit.name == chosen.name
        else Candidate(fit.name, held_out(fit), fit.objection or outdone)
        for fit in search.tried
    )
    subspace, scale = layer_subspace(bench, chosen)
    linking = scaled(chosen.linking, 1 / scale) if name == "link" and chosen.linking else None
    harmonic = 2 if name == "xor" else chosen.harmonic if name == "ring" else None
    diagnosis = replace(
        diagnosis,
        cell=replace(
            diagnosis.cell,
            shape=Shape(name, harmonic, linking.number if linking else None),
            note=note,
        ),
        subspace=subspace,
        can_go_deeper=diagnosis.can_go_deeper and name == "unnamed",
        candidates=candidates,
        linking=linking,
        outliers=np.sort(white.ids[search.outliers]) if name == "masked" else None,
    )
    if name == "fold":
        return replace(diagnosis, side=_side(bench, feature, subspace))
    return _with_harmonics(diagnosis, bench, feature, subspace) if harmonic else diagnosis


def layer_subspace(bench: Workbench, readout: Readout) -> tuple[Subspace, float]:
    """A read-out's axes in the layer's own units, scaled to about unit spread, and that scale."""
    scale = float(np.sqrt((bench.whitened.z[bench.sample.train] @ readout.axes).var(0).mean()))
    read = bench.whitened.matrix @ readout.axes / scale
    return make_subspace(bench.training, read, readout.centre / scale), scale


def scaled(linking: Linking, factor: float) -> Linking:
    loops = (
        replace(loop, vertices=loop.vertices * factor, thickness=loop.thickness * factor)
        for loop in linking.loops
    )
    return replace(linking, loops=tuple(loops))


def _side(bench: Workbench, feature: int, subspace: Subspace) -> tuple[str, float] | None:
    sample, others = bench.sample.binary(), bench.other_features(feature)
    s = project(sample.x, subspace)[:, 0]
    leans = np.nan_to_num(
        [auc(s[sample.train], sample.labels[other, sample.train]) - 0.5 for other in others]
    )
    if not others:
        return None
    at = int(np.abs(leans).argmax())
    found = auc(np.sign(leans[at]) * s[sample.test], sample.labels[others[at], sample.test])
    return (bench.rows.features[others[at]].name, found) if found >= _TELLING else None


def _with_harmonics(
    diagnosis: Diagnosis, bench: Workbench, feature: int, subspace: Subspace
) -> Diagnosis:
    sample = bench.sample.binary()
    u, v = project(sample.x, subspace).T[:2]
    harmonics, shared = {}, {}
    for at in (feature, *bench.other_features(feature)):
        name = bench.rows.features[at].name
        if not np.isnan(sample.labels[at, sample.train]).all():
            found = harmonics[name] = harmonic_aucs(np.arctan2(v, u), sample.labels[at], sample)
            if at != feature and found.max() >= _TELLING:
                shared[name] = int(HARMONICS[found >= found.max() - 2 * TOLERANCE][0])
    return replace(diagnosis, harmonics=harmonics, shares_plane_with=shared)
