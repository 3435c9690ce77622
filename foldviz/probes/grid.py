"""The two probes of the audit grid, for all features of one layer at once."""

from dataclasses import dataclass

import numpy as np

from foldviz.probes.basis import Basis, fit_basis
from foldviz.probes.linear import fit_linear, logistic, squared
from foldviz.probes.mlp import starting_from_linear, train_mlps
from foldviz.probes.sample import Sample
from foldviz.probes.scores import chance_error, score
from foldviz.values import Array, value

_FEATURES_AT_ONCE = 32


@value
class LayerProbes:
    """Held-out scores as (features, test rows), validation figures, and the linear probes
    as `(x - centre) @ directions + biases`."""

    linear: Array
    nonlinear: Array
    linear_validation: Array
    nonlinear_validation: Array
    centre: Array
    directions: Array
    biases: Array
    live_units: int
    rank: int


def probe_layer(sample: Sample) -> LayerProbes:
    basis = fit_basis(sample.x[sample.train])
    rotated = basis.rotate(sample.x)
    probes = linear_probes(rotated, sample)
    weights, biases = probes.trial[:, :-1], probes.trial[:, -1]
    linear, nonlinear = applied(probes.final, rotated[sample.test]), applied(probes.trial, rotated)
    linear_validation = validation_scores(nonlinear, sample)
    if basis.rank:
        scale = probe_whitening(basis)
        rotated *= scale
        # A linear probe that only memorised would leave the MLP nothing to learn from.
        skill = np.where(sample.numeric, linear_validation, 2 * linear_validation - 1)
        trust = np.where(sample.numeric, 1, np.clip(np.nan_to_num(skill), 0.03, 1) ** 2)
        for start in range(0, len(weights), _FEATURES_AT_ONCE):
            some = slice(start, start + _FEATURES_AT_ONCE)
            mlps = train_mlps(
                starting_from_linear(
                    (trust[:, None] * weights / scale)[some], (trust * biases)[some]
                ),
                rotated,
                sample.labels[some],
                (sample.train, sample.validation),
                sample.numeric[some],
                rate=min(0.02, 0.16 / basis.rank**0.5),
            )
            nonlinear[some, sample.train_count :] = mlps.scores(rotated[sample.train_count :])
    return LayerProbes(
        linear,
        nonlinear[:, sample.test].copy(),
        linear_validation,
        validation_scores(nonlinear, sample),
        basis.mean,
        basis.rotation @ probes.final[:, :-1].T,
        probes.final[:, -1],
        basis.live_units,
        basis.rank,
    )


def probe_whitening(basis: Basis) -> Array:
    """Full whitening speeds a probe up, but drowns it in noise where rows are few."""
    return basis.whitening(min(0.5, 5 * basis.rank / basis.fitted_rows))


def validation_scores(scores: Array, sample: Sample) -> Array:
    part = sample.validation
    rows = zip(scores[:, part], sample.labels[:, part], sample.numeric, strict=True)
    return np.array([score(*row) for row in rows])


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
    for numeric, loss in ((False, logistic), (True, squared)):
        own = sample.numeric == numeric
        for attempt, penalty in enumerate((1.0, len(x) / 4, len(x) / 100, 1e-4)):
            open_features = np.flatnonzero(own & ~(best > 0.99))
            if not len(open_features):
                break
            fits = fit_linear(x, sample.labels[open_features, sample.train], penalty, loss)
            for feature, fit in zip(open_features, np.column_stack(fits), strict=True):
                labels = sample.labels[feature, sample.validation]
                found = score(applied(fit[None], checked)[0], labels, numeric)
                floor = -np.inf if numeric else np.clip(0.5 + 3 * chance_error(labels), 0.6, 0.9)
                if not attempt or found > max(best[feature] + 0.005, floor):
                    trial[feature], best[feature], chosen[feature] = fit, found, penalty
        if own.any():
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
