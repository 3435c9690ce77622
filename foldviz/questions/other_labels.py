"""The table's other columns, as labels that a row and its donor must match on."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.others import Column
from foldviz.intervene.pairs import binned
from foldviz.io.splits import subsample
from foldviz.questions.base_study import BaseStudy, variable
from foldviz.questions.other_columns import columns_beside

_FEWEST_REPEATS = 4  # rows of a typical number; with fewer, it is matched by bins
_BINS = 16  # leave about 2% of a normal variable's variance unmatched
_MOST_ROWS = 4000  # enough to see how the columns depend on each other
_MOST_OUTPUTS = 64  # that vary most stand for the answer, which may be a whole vocabulary
_BLOCKED = 0.05  # of the pairs that chance would leave: with fewer, the labels fix the value


@dataclass(frozen=True)
class OtherLabels:
    """Codes for every row. `coarse` is a label that the variable fixes, as a month does its season,
    if there is any: the one that the model's answer tells best."""

    matched: dict[str, Array]
    coarse: dict[str, Array]


def other_labels(study: BaseStudy, name: str, without: tuple[str, ...] = ()) -> OtherLabels:
    """The columns that are fitted with the variable, less those that cannot stay while it changes.

    Of a, b and their sum, either of the last two can stay while a changes, but not both. The one
    that is let go is the one that the model's answer tells best.
    """
    shown = variable(study, name)
    rows = subsample(np.flatnonzero(shown.known), _MOST_ROWS)
    own = _joined(shown.values[rows])
    columns = columns_beside(study, shown, without, np.arange(len(study.rows)))
    candidates = {column.name: _label(column) for column in columns}
    outputs = study.network.outputs()[rows]
    outputs = outputs[:, outputs.var(0).argsort()[-_MOST_OUTPUTS:]]
    so_far = np.zeros(len(rows), int)
    matched = {}
    coarse = {}
    for column in sorted(candidates, key=lambda column: _told(candidates[column][rows], outputs)):
        codes = candidates[column][rows]
        if not _pairs_within(codes):
            continue
        if _pairs_within(own) and not _donors_within(own, codes):
            if _donors_within(codes, own) and np.ptp(codes):
                coarse = {column: candidates[column]}
            continue
        agreement = _pairs_within(codes) / _pairs_within(0 * codes)
        fewest = _BLOCKED * agreement * _donors_within(so_far, own)
        both = _joined(so_far, codes)
        if fewest < 1 or _donors_within(both, own) >= fewest:
            matched[column] = candidates[column]
            so_far = both
    return OtherLabels(matched, coarse)


def _label(column: Column) -> Array:
    if column.numbers is None:
        return column.codes
    return binned(column.numbers, _FEWEST_REPEATS, _BINS)


def _joined(*columns: Array) -> Array:
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1]


def _pairs_within(*columns: Array) -> int:
    """How many ordered pairs of rows agree on all these columns."""
    counts = np.bincount(_joined(*columns) if len(columns) > 1 else columns[0])
    return int(counts @ (counts - 1))


def _donors_within(labels: Array, own: Array) -> int:
    """How many ordered pairs of rows agree on the first, and differ on the second."""
    return _pairs_within(labels) - _pairs_within(labels, own)


def _told(codes: Array, outputs: Array) -> float:
    """The share of the outputs' variance that lies between this label's classes."""
    codes = _joined(codes)
    centred = outputs - outputs.mean(0)
    sums = np.zeros((codes.max() + 1, outputs.shape[1]))
    np.add.at(sums, codes, centred)
    between = np.sum(sums**2 / np.bincount(codes)[:, None])
    return float(between / (np.sum(centred**2) or 1))
