"""What the numerics work on: one layer's rows, in three parts, with their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.devices import rows_of
from foldviz.core.scoring.metrics import AUC, Metric
from foldviz.core.values import Array
from foldviz.io.rows.rows import Rows

FEWEST_ROWS = 20  # in each class; with fewer, the split leaves next to none to score on


@dataclass(frozen=True)
class Sample:
    """`x` is (rows, units) and `labels` (features, rows), NaN where missing.

    Rows come in the order train, validation, test, and `ids` gives their row numbers.
    """

    x: Array
    labels: Array
    metrics: tuple[Metric, ...]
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

    @property
    def metric(self) -> Metric:
        """The metric of a sample with one feature."""
        return self.metrics[0]

    @property
    def bare(self) -> Sample:
        """With no units, so that choosing among its rows costs no copy of the layer."""
        return replace(self, x=self.x[:, :0])

    def of_features(self, features: Sequence[int]) -> Sample:
        metrics = tuple(self.metrics[at] for at in features)
        return replace(self, labels=self.labels[list(features)], metrics=metrics)

    def only(self, feature: int) -> Sample:
        """One feature, on the rows that have its label."""
        single = self.of_features([feature])
        known = ~np.isnan(single.y)
        return single if known.all() else single.where(known)

    def binary(self) -> Sample:
        """Every feature as two classes."""
        labels = self.labels.copy()
        for row, metric in zip(labels, self.metrics, strict=True):
            row[:] = metric.two_classes(row, row[self.train])
        return replace(self, labels=labels, metrics=(AUC,) * len(labels))

    def where(self, keep: Array) -> Sample:
        parts = (np.arange(len(keep))[part] for part in (self.train, self.validation, self.test))
        return self.regrouped(*(part[keep[part]] for part in parts))

    def regrouped(self, train: Array, validation: Array, test: Array) -> Sample:
        at = np.concatenate([train, validation, test])
        return Sample(
            self.x[at],
            self.labels[:, at],
            self.metrics,
            self.groups[at],
            self.ids[at],
            len(train),
            len(validation),
        )


def make_sample(layer: Array, rows: Rows, parts: tuple[Array, Array, Array]) -> Sample:
    ids = np.concatenate(parts)
    labels = np.array([feature.targets[ids] for feature in rows.features], np.float32)
    return Sample(
        rows_of(layer, ids),
        labels.reshape(-1, len(ids)),
        tuple(feature.metric for feature in rows.features),
        rows.split.groups[ids],
        ids,
        len(parts[0]),
        len(parts[1]),
    )


def shortage(sample: Sample) -> str | None:
    """Why a one-feature sample cannot be probed, if it cannot."""
    parts = {"training": sample.train, "validation": sample.validation, "held-out": sample.test}
    if sample.metric != AUC:
        enough = len(sample.y) >= 2 * FEWEST_ROWS and all(
            len(np.unique(sample.y[part])) > 2 for part in parts.values()
        )
        return None if enough else f"Only {len(sample.y)} rows have a value, or too few differ."
    smallest = min(np.sum(sample.y == side) for side in (0, 1))
    if smallest < FEWEST_ROWS:
        return f"A verdict needs {FEWEST_ROWS} rows in each class, and one has {smallest}."
    for name, part in parts.items():
        if min(np.sum(sample.y[part] == side) for side in (0, 1)) < 2:
            return f"The split leaves fewer than 2 {name} rows in one class."
    return None
