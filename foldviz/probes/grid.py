"""The two probes of the audit grid, for all features of one layer at once."""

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
    weights, biases = linear_probes(rotated, sample)
    linear = weights @ rotated.T + biases[:, None]
    linear_validation = validation_scores(linear, sample)
    nonlinear = linear.copy()
    if basis.rank:
        scale = probe_whitening(basis)
        rotated *= scale
        # A linear probe that only memorised would leave the MLP nothing to learn from.
        skill = np.where(sample.numeric, linear_validation, 2 * linear_validation - 1)
        trust = np.where(sample.numeric, 1, np.clip(np.nan_to_num(skill), 0.03, 1) ** 2)
        for start in range(0, len(weights), _FEATURES_AT_ONCE):
            some = slice(start, start + _FEATURES_AT_ONCE)
            mlps = train_mlps(
                starting_from_linear((trust[:, None] * weights / scale)[some], (trust * biases)[some]),
                rotated,
                sample.labels[some],
                (sample.train, sample.validation),
                sample.numeric[some],
                rate=min(0.02, 0.16 / basis.rank**0.5),
            )
            nonlinear[some, sample.train_count :] = mlps.scores(rotated[sample.train_count :])
    return LayerProbes(
        linear[:, sample.test].copy(),
        nonlinear[:, sample.test].copy(),
        linear_validation,
        validation_scores(nonlinear, sample),
        basis.mean,
        basis.rotation @ weights.T,
        biases,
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


def linear_probes(rotated: Array, sample: Sample) -> tuple[Array, Array]:
    """Logistic (or ridge) regression at C = 1, unless another strength is plainly better.

    A linear feature must never pass for hidden just because one strength suited it badly.
    """
    x, checked = rotated[sample.train], rotated[sample.validation]
    weights = np.zeros((len(sample.labels), x.shape[1]), np.float32)
    biases = np.zeros(len(sample.labels), np.float32)
    best = np.full(len(biases), -np.inf)
    for attempt, penalty in enumerate((1.0, len(x) / 4, len(x) / 100, 1e-4)):
        for numeric, loss in ((False, logistic), (True, squared)):
            open_features = np.flatnonzero((sample.numeric == numeric) & ~(best > 0.99))
            if not len(open_features):
                continue
            fits = fit_linear(x, sample.labels[open_features, sample.train], penalty, loss)
            for feature, weight, bias in zip(open_features, *fits, strict=True):
                labels = sample.labels[feature, sample.validation]
                found = score(checked @ weight + bias, labels, numeric)
                floor = -np.inf if numeric else min(0.9, 0.5 + 3 * chance_error(labels))
                if not attempt or found > max(best[feature] + 0.005, floor):
                    weights[feature], biases[feature], best[feature] = weight, bias, found
    return weights, biases


def linear_scores(sample: Sample) -> Array:
    """(features, rows) from the ordinary linear probe."""
    rotated = fit_basis(sample.x[sample.train]).rotate(sample.x)
    weights, biases = linear_probes(rotated, sample)
    return weights @ rotated.T + biases[:, None]
