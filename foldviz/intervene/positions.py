"""Where a variable can be read, and where steering it changes the answer, by layer and position."""

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.values import Array, value
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds.rows import averaged
from foldviz.intervene.controls import scrambled
from foldviz.io.splits import TEST, TRAIN, VALIDATION, subsample
from foldviz.models.description import Description
from foldviz.models.network import Positions

_MOST_VALUES = 40  # with more, a value has too few rows for a mean of its own
_BINS = 12  # that such values are pooled into
_FEWEST_ROWS = 8  # in each part of the split, for an R² to mean anything
_STEERED_ROWS = 16  # each costs a pass of the model for every layer and position
_PENALTIES = (1e-3, 1e-2, 0.1, 1.0, 10.0)  # of ridge regression, over the kernel's mean eigenvalue
_MOVED = 0.5  # standard deviations of outputs that do not compete


@value("PositionMap")
class PositionMap:
    """Each map is (layers, positions), with NaN where there were too few rows. `read` is a linear
    read-out's held-out R². `changed` is the share of `steered` held-out rows whose answer changes
    when that one place is given another value, and `random` that under a random change as large."""

    feature: str
    layers: tuple[str, ...]
    positions: tuple[str, ...]
    read: Array
    changed: Array
    random: Array
    steered: int


def measure_positions(
    places: Positions, description: Description, shown: Variable, values: Array, parts: Array
) -> PositionMap:
    """`values` (places, inputs, …) are the variable's; `parts` are the inputs' in the split."""
    rng = np.random.default_rng(0)
    layers = tuple(description.layers)
    read, changed, random = np.full((3, len(layers), len(places.names)), np.nan)
    usable = places.has & ~np.isnan(values.reshape(*places.has.shape, -1).sum(2))
    before = np.zeros(0)
    steered = subsample(
        np.flatnonzero(parts == TEST), _STEERED_ROWS if description.is_runnable else 0
    )
    for depth, layer in enumerate(tracked(layers, f"Mapping {shown.name}")):
        states = places.states(layer)
        changes = np.zeros((len(states), 2, len(steered), states.shape[2]), np.float32)
        for at, (x, own, known) in enumerate(zip(states, values, usable, strict=True)):
            train, validation, test = (
                known & (parts == part) for part in (TRAIN, VALIDATION, TEST)
            )
            if min(train.sum(), validation.sum() * 2, test.sum()) < _FEWEST_ROWS:
                continue
            targets = np.nan_to_num(shown.encoding(own))
            read[depth, at] = _held_out_fit(x, targets, train, validation, test)
            change = _to_another_value(x, own, train, steered) * known[steered, None]
            changes[at] = change, scrambled(change, rng)
        if not len(steered):
            continue
        if not depth:
            (before,) = places.answers(layer, steered, 0 * changes[:, :1]).swapaxes(0, 1)
        differs = _differs(description, before[:, None], places.answers(layer, steered, changes))
        for at in np.flatnonzero(np.isfinite(read[depth]) & usable[:, steered].any(1)).tolist():
            changed[depth, at], random[depth, at] = differs[at][:, usable[at, steered]].mean(1)
    if np.isnan(read).all():
        raise InputError(f"No position has enough rows with a value of {shown.name} for a map.")
    return PositionMap(shown.name, layers, tuple(places.names), read, changed, random, len(steered))


def _held_out_fit(x: Array, targets: Array, train: Array, validation: Array, test: Array) -> float:
    """Ridge regression, with its penalty chosen on the validation rows."""
    x, targets = (one - one[train].mean(0) for one in (x, targets))
    kernel = (x @ x[train].T).astype(float)
    sizes, vectors = np.linalg.eigh(kernel[train])
    along = vectors.T @ targets[train]
    fits = [
        kernel @ (vectors @ (along / (sizes + one * sizes.mean() + 1e-20)[:, None]))
        for one in _PENALTIES
    ]
    best = min(fits, key=lambda fit: np.square(fit - targets)[validation].sum())
    spread = targets[test].var(0).sum()
    return float(1 - np.square(best - targets)[test].mean(0).sum() / spread) if spread else np.nan


def _to_another_value(x: Array, values: Array, train: Array, rows: Array) -> Array:
    """The training mean at another value, less that at the row's own."""
    first = np.nan_to_num(values.reshape(len(values), -1)[:, 0])
    known = np.unique(first[train])
    known = (
        known
        if len(known) <= _MOST_VALUES
        else np.unique(np.quantile(first[train], np.linspace(0, 1, _BINS), method="nearest"))
    )
    codes = np.abs(first[:, None] - known).argmin(1)
    means = averaged(x[train], codes[train])
    steps = np.random.default_rng(0).integers(1, max(2, len(known)), len(rows))
    return means[(codes[rows] + steps) % len(known)] - means[codes[rows]]


def _differs(description: Description, before: Array, after: Array) -> Array:
    if description.exclusive:
        return after.argmax(-1) != before.argmax(-1)
    return (np.abs(after - before) > _MOVED * before.std(-2, keepdims=True) + 1e-6).any(-1)


def positions_sentence(found: PositionMap) -> str:
    """For each position, the layers at which steering clearly beats the random change."""
    if not found.steered:
        return f"Where {found.feature} can be read. There is no model to steer."
    said = []
    for name, gains in zip(found.positions, (found.changed - found.random).T, strict=True):
        if len(layers := np.flatnonzero(gains >= 0.5)):
            ends = dict.fromkeys(found.layers[at] for at in layers[[0, -1]])
            said.append(f"at “{name}” in {' to '.join(ends)}")
    if not said:
        return f"At no one place does steering {found.feature} change most answers."
    return f"Steering {found.feature} changes most answers {'; '.join(said)}."
