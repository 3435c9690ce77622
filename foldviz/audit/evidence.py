"""Everything behind one cell's verdict: the costly rungs, the controls and the second moments."""

from dataclasses import replace

import numpy as np

from foldviz.audit.layer_sample import LayerSample
from foldviz.audit.probing import MLP_PROBE
from foldviz.audit.results import Diagnosis
from foldviz.core.errors import InputError
from foldviz.core.progress import report, tracked
from foldviz.core.results import Result
from foldviz.core.scoring.bootstrap import percentile_interval, resampled_scores, widened
from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import Estimate, auc, sampling_units
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.numerics.moments import moment_spectrum
from foldviz.numerics.probes.complexity import TARGET_AUC, Complexity, decoding_complexity
from foldviz.numerics.probes.controls import bag_of_words_scores, gated_aucs, shuffled_aucs
from foldviz.numerics.probes.grid import Probes
from foldviz.numerics.probes.ladder import RUNGS, LadderInputs, folds, held_out_scores
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.whitened import whitened_sample

_SHOWN_EIGENVALUES = 12  # enough to show whether a few stand out from the rest
_WIDEST_SPECTRUM = 2048  # units; a wider layer gets no raw spectrum, whose time grows as the cube


@value("Spectrum")
class Spectrum:
    """Absent minus present covariance, and the classes along its top axis on held-out rows.

    `variance_ratio` is the wider class's over the narrower's. `counts` is (2, bins).
    """

    eigenvalues: Array
    variance_ratio: float
    magnitude_auc: float
    edges: Array
    counts: Array


@value("Evidence")
class Evidence(Result):
    """Intervals come from 2,000 paired resamples. The ladder splits a numeric feature at its
    median. `gates` holds the linear AUC within each value of another label, the best first."""

    linear: Estimate
    nonlinear: Estimate
    gap: Estimate
    ladder: dict[str, Estimate | None]
    shuffled: tuple[float, float]
    bag_of_words: Estimate | None
    centroid_distance: float
    label_correlations: dict[str, float]
    live_units: int
    rank: int
    raw: Spectrum | None
    whitened: Spectrum
    gates: dict[str, float]
    gated_by: tuple[str, ...]


def gather_evidence(
    sampled: LayerSample, probes: Probes, feature: int, diagnosis: Diagnosis
) -> Evidence:
    original = _usable(sampled, feature, diagnosis)
    sample = original.binary()
    labelled = ~np.isnan(sampled.sample.labels[feature])
    labels = sample.y[sample.test]
    groups = sampling_units(labels, sample.groups[sample.test])
    inputs = LadderInputs(sample)
    rungs = {
        rung: held_out_scores(inputs, rung)
        for rung in tracked(list(RUNGS), "Climbing the probe ladder")
    }
    if diagnosis.cell.reader not in (None, MLP_PROBE):  # it may see what no blind probe does
        rungs[str(diagnosis.cell.reader)] = diagnosis.scores
    texts = sampled.rows.texts
    rungs["words"] = None if texts is None else bag_of_words_scores(sample, texts[sample.ids])

    report("Resampling")
    scored = {name: scores for name, scores in rungs.items() if scores is not None}
    resampled = resampled_scores(np.array(list(scored.values())), labels, groups)
    ladder: dict[str, Estimate | None] = dict.fromkeys(rungs)
    for (name, scores), redrawn in zip(scored.items(), resampled, strict=True):
        ladder[name] = widened(
            percentile_interval(auc(scores, labels), redrawn), AUC.estimate(scores, labels, groups)
        )
    words = ladder.pop("words")
    pair = np.array([probes.linear, diagnosis.scores])
    linear_score, nonlinear_score = (
        original.metric.score(scores, original.y[original.test]) for scores in pair
    )
    redrawn = resampled_scores(pair, original.y[original.test], groups, original.metric)

    report("Running the controls")
    others = sampled.other_features(feature)
    names = [sampled.rows.features[other].name for other in others]
    gated = np.nan_to_num(gated_aucs(sample, sampled.sample.binary().labels[others][:, labelled]))
    order = [at for at in np.argsort(-gated[:, 0], kind="stable") if gated[at, 0]]
    needed = max(CRITERIA.shares_plane, (diagnosis.cell.linear_auc or 0.5) + AUC.gap)
    x = sample.x[sample.seen]
    y = sample.y[sample.seen]
    other_labels = sampled.other_labels(feature)[labelled][sample.seen].T
    return Evidence(
        widened(percentile_interval(linear_score, redrawn[0]), diagnosis.cell.linear),
        widened(percentile_interval(nonlinear_score, redrawn[1]), diagnosis.cell.nonlinear),
        widened(
            percentile_interval(nonlinear_score - linear_score, redrawn[1] - redrawn[0]),
            diagnosis.cell.gap,
        ),
        ladder,
        shuffled_aucs(sample),
        words,
        float(np.linalg.norm(x[y == 1].mean(0) - x[y == 0].mean(0))),
        {
            name: float(np.corrcoef(other, original.y[sample.seen])[0, 1])
            for name, other in zip(names, other_labels, strict=True)
            if other.std()
        },
        probes.live_units,
        probes.rank,
        _spectrum(sample) if sample.x.shape[1] <= _WIDEST_SPECTRUM else None,
        _spectrum(whitened_sample(sampled.sample, sampled.whitened, feature)[0]),
        {names[at]: float(gated[at, 1]) for at in order},
        tuple(names[at] for at in order if gated[at].min() >= needed),
    )


def cross_validate(sampled: LayerSample, feature: int, diagnosis: Diagnosis) -> dict[str, Array]:
    """Each rung's AUC on five folds of all the rows; NaN where it does not apply."""
    sample = _usable(sampled, feature, diagnosis).binary()
    if len(np.unique(sample.groups)) < 5:
        raise InputError("Five folds need at least five groups.")
    aucs = np.full((len(RUNGS), 5), np.nan)
    for at, fold in enumerate(tracked(folds(sample), "Cross-validating")):
        inputs = LadderInputs(fold)
        for row, rung in enumerate(RUNGS if len(np.unique(fold.y[fold.train])) > 1 else ()):
            scores = held_out_scores(inputs, rung)
            aucs[row, at] = np.nan if scores is None else auc(scores, fold.y[fold.test])
    return dict(zip(RUNGS, aucs, strict=True))


def measure_complexity(
    sampled: LayerSample, probes: Probes, feature: int, diagnosis: Diagnosis
) -> Complexity:
    """Within the feature's subspace where one is known: a probe's first layer can absorb the
    projection, and finding it by descent would measure the search, not the code."""
    sample = _usable(sampled, feature, diagnosis).binary()
    if diagnosis.shape and diagnosis.shape.is_named:
        return decoding_complexity(replace(sample, x=diagnosis.shape.read(sample.x)))
    white, rows = whitened_sample(sampled.sample, sampled.whitened, feature)
    along = ((sampled.sample.x - probes.centre) @ probes.direction[:, None])[rows]
    along /= along.std() + 1e-12
    easy = (diagnosis.cell.linear_auc or 0) >= TARGET_AUC
    return decoding_complexity(
        replace(white, x=along if easy else np.hstack([along, white.x[:, :64]]))
    )


def _usable(sampled: LayerSample, feature: int, diagnosis: Diagnosis) -> Sample:
    if diagnosis.scores is None or not sampled.whitened.dimensions:
        raise InputError(
            diagnosis.cell.note or "Almost no row differs from the others in this layer."
        )
    return sampled.sample.only(feature)


def _spectrum(sample: Sample) -> Spectrum:
    x = sample.x[sample.seen]
    y = sample.y[sample.seen]
    within = x - np.where(y[:, None] == 1, x[y == 1].mean(0), x[y == 0].mean(0))
    sizes, axes = moment_spectrum(within, y)
    along = (sample.x[sample.test] - x.mean(0)) @ axes[:, 0]
    labels = sample.y[sample.test]
    absent, present = (along[labels == side] for side in (0, 1))
    wide, narrow = (absent, present) if sizes[0] > 0 else (present, absent)
    edges = np.histogram_bin_edges(along, 40, tuple(np.quantile(along, [0.002, 0.998])))
    return Spectrum(
        sizes[:_SHOWN_EIGENVALUES],
        float(wide.var() / (narrow.var() + 1e-20)),
        auc(-np.sign(sizes[0]) * np.abs(along), labels),
        edges,
        np.array([np.histogram(side, edges)[0] for side in (absent, present)]),
    )
