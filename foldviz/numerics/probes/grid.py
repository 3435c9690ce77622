"""The two probes of the audit grid, for all features of one layer at once."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.scoring.metrics import AUC, Metric
from foldviz.core.scoring.scores import luck_level
from foldviz.core.values import Array, value
from foldviz.numerics.probes.basis import Basis, fit_basis
from foldviz.numerics.probes.linear import fit_linear
from foldviz.numerics.probes.losses import logistic, squared
from foldviz.numerics.probes.mlp import starting_from_linear, train_mlps
from foldviz.numerics.probes.sample import Sample

_FEATURES_AT_ONCE = 32  # MLPs trained together; more share each product, but take more memory
_NOTHING_TO_GAIN = 0.99  # a validation score above which no other penalty is tried
# What another penalty must gain in that score, so that luck seldom picks it.
_PLAINLY_BETTER = 0.005


@value("Probes")
class Probes:
    """One feature's two probes: their scores on its held-out rows, their figures on validation
    rows, and the linear one as `(x - centre) @ direction + bias`."""

    linear: Array
    nonlinear: Array
    linear_validation: float
    nonlinear_validation: float
    centre: Array
    direction: Array
    bias: float
    live_units: int
    rank: int


def probe_layer(sample: Sample, basis: Basis | None = None) -> list[Probes]:
    basis = basis or fit_basis(sample.x[sample.train])
    rotated = basis.rotate(sample.x)
    probes = linear_probes(rotated, sample)
    weights = probes.trial[:, :-1]
    biases = probes.trial[:, -1]
    linear = applied(probes.final, rotated[sample.test])
    nonlinear = applied(probes.trial, rotated)  # linear too, until the MLPs overwrite it
    linear_validation = validation_scores(nonlinear, sample)
    if basis.rank:
        scale = probe_whitening(basis)
        backend = backend_for(rotated)
        scaled = backend.put(rotated)
        scaled *= backend.put(scale)  # in place, as a wide layer leaves no room for a copy
        rotated = backend.wrapped(scaled)
        trust = np.array(list(map(_trust, sample.metrics, linear_validation, strict=True)))
        for start in range(0, len(weights), _FEATURES_AT_ONCE):
            batch = slice(start, start + _FEATURES_AT_ONCE)
            mlps = train_mlps(
                starting_from_linear(
                    (trust[:, None] * weights / scale)[batch], (trust * biases)[batch]
                ),
                rotated,
                sample.labels[batch],
                (sample.train, sample.validation),
                sample.metrics[batch],
                rate=min(0.02, 0.16 / basis.rank**0.5),
            )
            nonlinear[batch, sample.train_count :] = mlps.scores(rotated[sample.train_count :])
    nonlinear_validation = validation_scores(nonlinear, sample)
    return [
        Probes(
            linear[at, known],
            nonlinear[at, sample.test][known],
            float(linear_validation[at]),
            float(nonlinear_validation[at]),
            basis.mean,
            basis.rotation @ probes.final[at, :-1],
            float(probes.final[at, -1]),
            basis.live_units,
            basis.rank,
        )
        for at, known in enumerate(~np.isnan(sample.labels[:, sample.test]))
    ]


def _trust(metric: Metric, validation: float) -> float:
    """How much of the linear probe an MLP starts from. A logistic probe that only memorised its
    rows would leave no error to learn from."""
    skill = np.clip(np.nan_to_num(metric.skill(validation)), 0.03, 1)
    return float(skill**2) if metric.is_logistic else 1.0


def probe_whitening(basis: Basis) -> Array:
    """Full whitening speeds a probe up, but drowns it in noise where rows are few."""
    return basis.whitening(min(0.5, 5 * basis.rank / basis.fitted_rows))


def validation_scores(scores: Array, sample: Sample) -> Array:
    part = sample.validation
    rows = zip(sample.metrics, scores[:, part], sample.labels[:, part], strict=True)
    return np.array([metric.score(row, labels) for metric, row, labels in rows])


@dataclass(frozen=True)
class LinearProbes:
    """`trial` was fitted on training rows, for choosing; `final` on validation rows too.

    Both are (features, columns + 1), with the bias last.
    """

    trial: Array
    final: Array


def linear_probes(rotated: Array, sample: Sample) -> LinearProbes:
    """Logistic (or ridge) regression at C = 1, unless another strength is plainly better.

    A linear feature must never pass for hidden just because one strength suited it badly.
    """
    x = rotated[sample.train]
    checked = rotated[sample.validation]
    trial = np.zeros((len(sample.labels), x.shape[1] + 1), np.float32)
    final = trial.copy()
    best = np.full(len(trial), -np.inf)
    penalties = np.ones(len(trial))
    for metric in dict.fromkeys(sample.metrics):
        has_metric = np.array([other == metric for other in sample.metrics])
        loss = logistic if metric.is_logistic else squared
        for attempt, penalty in enumerate((1.0, len(x) / 4, len(x) / 100, 1e-4)):
            open_features = np.flatnonzero(has_metric & ~(best > _NOTHING_TO_GAIN))
            if not len(open_features):
                break
            fits = fit_linear(x, sample.labels[open_features, sample.train], penalty, loss)
            for feature, fit in zip(open_features, np.column_stack(fits), strict=True):
                labels = sample.labels[feature, sample.validation]
                score = metric.score(applied(fit[None], checked)[0], labels)
                floor = np.clip(luck_level(labels), 0.6, 0.9) if metric == AUC else -np.inf
                if not attempt or score > max(best[feature] + _PLAINLY_BETTER, floor):
                    trial[feature] = fit
                    best[feature] = score
                    penalties[feature] = penalty
        labels = sample.labels[has_metric, sample.seen]
        final[has_metric] = np.column_stack(
            fit_linear(
                rotated[sample.seen], labels, penalties[has_metric], loss, start=trial[has_metric]
            )
        )
    return LinearProbes(trial, final)


def applied(probes: Array, x: Array) -> Array:
    return probes[:, :-1] @ x.T + probes[:, -1:]


def linear_scores(sample: Sample) -> Array:
    """(features, held-out rows) from the ordinary linear probe."""
    rotated = fit_basis(sample.x[sample.train]).rotate(sample.x)
    return applied(linear_probes(rotated, sample).final, rotated[sample.test])
