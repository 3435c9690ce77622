"""One token position of some inputs: how well a variable is read there, and its means there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldviz.core.values import Array
from foldviz.core.variables.variable import Variable
from foldviz.io.splits import TEST, TRAIN, VALIDATION

_MOST_VALUES = 40  # with more, a value has too few rows for a mean of its own
_BINS = 12  # that such values are pooled into
_FEWEST_ROWS = 8  # in each part of the split, for an R² to mean anything
_PENALTIES = (1e-3, 1e-2, 0.1, 1.0, 10.0)  # of ridge regression, over the kernel's mean eigenvalue


@dataclass(frozen=True)
class Place:
    """Each array has an entry for each input: the study's row there, its value (NaN if it has
    none), its part of the split, its group, and the codes of its other labels."""

    rows: Array
    values: Array
    parts: Array
    groups: Array
    labels: dict[str, Array]

    @cached_property
    def known(self) -> Array:
        return ~np.isnan(self.values.reshape(len(self.rows), -1).sum(1))

    @property
    def has_enough_rows(self) -> bool:
        train, validation, test = (part.sum() for part in self._split)
        return bool(min(train, 2 * validation, test) >= _FEWEST_ROWS)

    def read(self, x: Array, shown: Variable) -> float:
        """The held-out R² of a linear read-out of the states `x` (inputs, units)."""
        # Values in order are read as one number, or a clean line would score 1 / their count.
        is_number = shown.is_ordered and not shown.cycle and self.values.ndim == 1
        targets = self.values[:, None] if is_number else shown.encoding(self.values)
        return _held_out_fit(x, np.nan_to_num(targets), *self._split)

    def means(self, x: Array, values: Array) -> Array:
        """The training mean of `x` at each of `values`, with the other labels allowed for."""
        known, averaging = self._averaging
        return (averaging @ x[self._split[0]])[_nearest(values, known)]

    @cached_property
    def _split(self) -> tuple[Array, ...]:
        return tuple(self.known & (self.parts == part) for part in (TRAIN, VALIDATION, TEST))

    @cached_property
    def _averaging(self) -> tuple[Array, Array]:
        """Generalised least squares, in which rows that share a label err together."""
        train = self._split[0]
        first = self.values[train].reshape(train.sum(), -1)[:, 0]
        known = np.unique(first)
        if len(known) > _MOST_VALUES:
            known = np.unique(np.quantile(first, np.linspace(0, 1, _BINS), method="nearest"))
        members = np.eye(len(known))[_nearest(first, known)]
        covariance = np.eye(len(first))
        for codes in self.labels.values():
            covariance += codes[train, None] == codes[train]
        weighted = np.linalg.solve(covariance, members)
        return known, np.linalg.solve(weighted.T @ members, weighted.T).astype(np.float32)


def _nearest(values: Array, known: Array) -> Array:
    """Of a pair, only the first number counts."""
    return np.abs(values.reshape(len(values), -1)[:, :1] - known).argmin(1)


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
