"""What the numerics work on: one layer's rows, in three parts, with their labels."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.data.labels import halved
from foldviz.data.rows import Rows
from foldviz.data.splits import label_matrix, stratified_sample
from foldviz.values import Array

# Past these counts a probe learns little more, so larger parts are sampled.
MOST_TRAIN, MOST_VALIDATION, MOST_TEST = 16_000, 3_000, 10_000


@dataclass(frozen=True)
class Sample:
    """`x` is (rows, units) and `labels` (features, rows), NaN where missing.

    Rows come in the order train, validation, test, and `ids` gives their row numbers.
    """

    x: Array
    labels: Array
    numeric: Array
    groups: Array
    ids: Array
    train_count: int
    validation_count: int

    @property
    def train(self) -> slice:
        return slice(0, self.train_count)

    @property
    def validation(self) -> slice:
        return slice(self.train_count, self.train_count + self.validation_count)

    @property
    def seen(self) -> slice:
        """The rows that choices may depend on: all but the held-out ones."""
        return slice(0, self.validation.stop)

    @property
    def test(self) -> slice:
        return slice(self.validation.stop, len(self.x))

    @property
    def y(self) -> Array:
        """The labels of a sample with one feature."""
        return self.labels[0]

    def only(self, feature: int) -> "Sample":
        """One feature, on the rows that have its label."""
        one = replace(self, labels=self.labels[[feature]], numeric=self.numeric[[feature]])
        known = ~np.isnan(one.y)
        return one if known.all() else one.where(known)

    def binary(self) -> "Sample":
        """Numeric features split at their training median."""
        labels = self.labels.copy()
        for row in np.flatnonzero(self.numeric):
            labels[row] = halved(labels[row], labels[row, self.train])
        return replace(self, labels=labels, numeric=np.zeros_like(self.numeric))

    def where(self, keep: Array) -> "Sample":
        parts = (np.arange(len(keep))[part] for part in (self.train, self.validation, self.test))
        return self.regrouped(*(part[keep[part]] for part in parts))

    def regrouped(self, train: Array, validation: Array, test: Array) -> "Sample":
        at = np.concatenate([train, validation, test])
        return Sample(
            self.x[at],
            self.labels[:, at],
            self.numeric,
            self.groups[at],
            self.ids[at],
            len(train),
            len(validation),
        )


def sampled_parts(rows: Rows) -> tuple[Array, Array, Array]:
    labels, split = label_matrix(rows.features, len(rows)), rows.split
    return (
        stratified_sample(split.train, labels, MOST_TRAIN),
        stratified_sample(split.validation, labels, MOST_VALIDATION),
        stratified_sample(split.test, labels, MOST_TEST),
    )


def make_sample(layer: Array, rows: Rows, parts: tuple[Array, Array, Array]) -> Sample:
    ids = np.concatenate(parts)
    labels = np.array([feature.values[ids] for feature in rows.features], np.float32)
    return Sample(
        np.asarray(layer[ids], np.float32),
        labels.reshape(-1, len(ids)),
        np.array([feature.numeric for feature in rows.features], bool),
        rows.split.groups[ids],
        ids,
        len(parts[0]),
        len(parts[1]),
    )
