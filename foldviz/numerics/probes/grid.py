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

_FEATURES_AT_ONCE = 32
_NOTHING_TO_GAIN, _PLAINLY_BETTER = 0.99, 0.005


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
    weights, biases = probes.trial[:, :-1], probes.trial[:, -1]
    linear, nonlinear = applied(probes.final, rotated[sample.test]), applied(probes.trial, rotated)
    linear_validation = validation_scores(nonlinear, sample)
    if basis.rank:
        scale = probe_whitening(basis)
        backend = backend_for(rotated)
        scaled = backend.put(rotated)
        scaled *= backend.put(scale)  # in place, as a wide layer leaves no room for a copy
        rotated = backend.wrapped(scaled)
        trust = np.array(list(map(_trust, sample.metrics, linear_validation, strict=True)))
        for start in range(0, len(weights), _FEATURES_AT_ONCE):
            some = slice(start, start + _FEATURES_AT_ONCE)
            mlps = train_mlps(
                starting_from_linear(
                    (trust[:, None] * weights / scale)[some], (trust * biases)[some]
                ),
                rotated,
                sample.labels[some],
                (sample.train, sample.validation),
                sample.metrics[some],
                rate=min(0.02, 0.16 / basis.rank**0.5),
            )
            nonlinear[some, sample.train_count :] = mlps.scores(rotated[sample.train_count :])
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
    return np.array([metric.score(own, labels) for metric, own, labels in rows])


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
    x, checked = rotated[sample.train], rotated[sample.validation]
    trial = np.zeros((len(sample.labels), x.shape[1] + 1), np.float32)
    final, best, chosen = trial.copy(), np.full(len(trial), -np.inf), np.ones(len(trial))
    for metric in dict.fromkeys(sample.metrics):
        own = np.array([one == metric for one in sample.metrics])
        loss = logistic if metric.is_logistic else squared
        for attempt, penalty in enumerate((1.0, len(x) / 4, len(x) / 100, 1e-4)):
            open_features = np.flatnonzero(own & ~(best > _NOTHING_TO_GAIN))
            if not len(open_features):
                break
            fits = fit_linear(x, sample.labels[open_features, sample.train], penalty, loss)
            for feature, fit in zip(open_features, np.column_stack(fits), strict=True):
                labels = sample.labels[feature, sample.validation]
                found = metric.score(applied(fit[None], checked)[0], labels)
                floor = np.clip(luck_level(labels), 0.6, 0.9) if metric == AUC else -np.inf
                if not attempt or found > max(best[feature] + _PLAINLY_BETTER, floor):
                    trial[feature], best[feature], chosen[feature] = fit, found, penalty
        labels = sample.labels[own, sample.seen]
        final[own] = np.column_stack(
            fit_linear(rotated[sample.seen], labels, chosen[own], loss, start=trial[own])
        )
    return LinearProbes(trial, final)


def applied(probes: Array, x: Array) -> Array:
    return probes[:, :-1] @ x.T + probes[:, -1:]


def linear_scores(sample: Sample) -> Array:
    """(features, held-out rows) from the ordinary linear probe."""
    rotated = fit_basis(sample.x[sample.train]).rotate(sample.x)
    return applied(linear_probes(rotated, sample).final, rotated[sample.test])
