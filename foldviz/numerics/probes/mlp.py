"""Many one-hidden-layer ReLU probes on one matrix, trained together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.progress import checkpoint
from foldviz.core.scoring.metrics import AUC, Metric
from foldviz.core.values import Array
from foldviz.numerics.probes.adam import Adam

UNITS = 48  # ample for the shapes that are sought; a wider probe would only train more slowly
_BATCH = 256  # rows a step: a trade between noisy gradients and slow steps
_STEPS_PER_CHECK = 25  # scoring validation rows is slow beside a step, so it is done seldom
_GOOD_ENOUGH = 0.995  # a validation score with too little left to gain, at which a probe stops
_READS_WELL = 0.95  # above this score a probe gets a quarter of the patience
_WORTHWHILE = 0.002  # a smaller gain in the score does not renew the patience


@dataclass(frozen=True)
class Mlps:
    """Weights with one entry a probe: (probes, inputs, units), (probes, 1, units),
    (probes, units, 1) and (probes, 1, 1)."""

    first: Array
    first_bias: Array
    second: Array
    second_bias: Array

    def scores(self, x: Array) -> Array:
        """(probes, rows)."""
        parts = (self.first, self.first_bias, self.second, self.second_bias)
        return np.array([_forward(x, *probe)[1] for probe in zip(*parts, strict=True)])

    def input_gradients(self, x: Array, probe: int) -> Array:
        active = x @ self.first[probe] + self.first_bias[probe] > 0
        return (active * self.second[probe].T) @ self.first[probe].T


def random_mlps(count: int, inputs: int, units: int = UNITS, seed: int = 0) -> Mlps:
    rng = np.random.default_rng(seed)
    return Mlps(
        rng.standard_normal((count, inputs, units), np.float32) * 0.5 / inputs**0.5,
        rng.standard_normal((count, 1, units), np.float32) * 0.3,
        rng.standard_normal((count, units, 1), np.float32) / units**0.5,
        np.zeros((count, 1, 1), np.float32),
    )


def starting_from_linear(weights: Array, biases: Array) -> Mlps:
    """Probes that start as these linear ones, since s = ReLU(s) - ReLU(-s)."""
    mlps = random_mlps(*weights.shape)
    mlps.second[:] = 0
    for unit, sign in enumerate((1, -1)):
        mlps.first[:, :, unit] = sign * weights
        mlps.first_bias[:, 0, unit] = sign * biases
        mlps.second[:, unit] = sign
    return mlps


def train_mlps(
    start: Mlps,
    x: Array,
    targets: Array,
    parts: tuple[slice, slice],
    metrics: Sequence[Metric] | None = None,
    rate: float = 0.02,
    patience: int = 12,
    most_steps: int = 1500,
) -> Mlps:
    """Train on `parts[0]` and keep each probe as it was at its best on `parts[1]`.

    `targets` is (probes, rows), NaN where missing. A probe stops when it has nothing left to
    gain, or after `patience` checks with no gain: fewer once it already reads well.
    """
    train, validation = parts
    metrics = metrics or [AUC] * len(targets)
    backend = backend_for(x)
    xp = backend.xp
    put = backend.put
    best = [part.copy() for part in vars(start).values()]
    adam = Adam([put(part.copy()) for part in best])
    inputs = put(x[train])
    checked = put(x[validation])
    known = put(~np.isnan(targets[:, train]))
    goal = put(np.nan_to_num(targets[:, train]))
    linear_link = put(np.array([[not metric.is_logistic] for metric in metrics]))
    training = np.arange(len(targets))

    def validate() -> Array:
        outputs = backend.get(_forward(checked, *adam.parameters)[1])
        scores = [
            metrics[probe].score(output, targets[probe, validation])
            for probe, output in zip(training.tolist(), outputs, strict=True)
        ]
        return np.nan_to_num(scores)

    record = validate()
    idle = np.zeros(len(targets))
    rng = np.random.default_rng(0)
    size = min(_BATCH, len(inputs))
    for done in range(0, most_steps, _STEPS_PER_CHECK):
        checkpoint()
        for batch in put(rng.integers(len(inputs), size=(_STEPS_PER_CHECK, size))):
            rows = inputs[batch]
            hidden, output = _forward(rows, *adam.parameters)
            mean = linear_link * output + (1 - linear_link) * (0.5 + 0.5 * xp.tanh(0.5 * output))
            error = ((mean - goal[:, batch]) * known[:, batch] / size)[:, :, None]
            back = (hidden > 0) * error
            second = adam.parameters[2].mT
            gradients = (
                (rows.T @ back) * second,
                back.sum(1)[:, None] * second,
                hidden.mT @ error,
                error.sum(1)[:, None],
            )
            adam.step(gradients, rate * (1 - 0.9 * done / most_steps))
        latest = validate()
        idle[training] = np.where(latest > record[training] + _WORTHWHILE, 0, idle[training] + 1)
        better = latest > record[training]
        record[training[better]] = latest[better]
        for best_part, current in zip(best, adam.parameters, strict=True):
            best_part[training[better]] = backend.get(current)[better]
        allowed = np.where(record > _READS_WELL, patience / 4, patience)
        continuing = np.flatnonzero(((record < _GOOD_ENOUGH) & (idle < allowed))[training])
        if not len(continuing):
            break
        if len(continuing) < len(training):
            training = training[continuing]
            at = put(continuing)
            known = known[at]
            goal = goal[at]
            linear_link = linear_link[at]
            adam.keep(at)
    return Mlps(*best)


def _forward(x: Any, first: Any, first_bias: Any, second: Any, bias: Any) -> tuple[Any, Any]:
    hidden = x @ first
    hidden += first_bias
    hidden *= hidden > 0
    return hidden, (hidden @ second + bias)[..., 0]
