"""Pairs of real rows that differ in one variable, and match on the table's other labels."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.rows import equal_bins
from foldviz.io.splits import subsample
from foldviz.numerics.probes.distances import squared_distances

_MOST_DONORS = 4000  # to choose from, since each row is compared with each of them
_FEWEST_REPEATS = 3  # rows of a typical value; with fewer, neighbouring values count as alike
_VALUE_BINS = 64  # for such values: a straight line then varies by under 0.1% within a bin
# Of the squared distance to the nearest row of the same value. A donor that is nearer than this
# is the same input with another value, and not merely the nearest of many.
_SAME_CONTEXT = 0.25


@dataclass(frozen=True)
class Pairs:
    """Each of `rows` has a donor with another value. `twins` (2, pairs, any) are other rows like
    the row, and like its donor. If the pairs `are_exact`, nothing else differs within them."""

    rows: Array
    donors: Array
    twins: Array
    are_exact: bool


@dataclass(frozen=True)
class Matching:
    """What rows are paired by. `values`, `groups` and the codes of the other `labels` have an entry
    for every row. `remainder` gives some rows' layer, less what the variable accounts for.
    Labels that are `strict` outweigh all the others."""

    values: Array
    groups: Array
    labels: dict[str, Array] = field(default_factory=dict)
    remainder: Callable[[Array], Array] | None = None
    strict: dict[str, Array] = field(default_factory=dict)

    def pairs(self, rows: Array, twin_count: int) -> Pairs:
        """Labels decide. Among rows that match equally well, the remainder does, or else chance."""
        rng = np.random.default_rng(0)
        known = np.flatnonzero(~np.isnan(self.values.reshape(len(self.values), -1).sum(1)))
        pool = subsample(known, _MOST_DONORS)
        cells = np.full(len(self.values), -1)
        cells[known] = binned(self.values[known], _FEWEST_REPEATS, _VALUE_BINS)
        mismatches = np.zeros((len(rows), len(pool)))
        for codes in self.labels.values():
            mismatches += codes[rows, None] != codes[pool]
        for codes in self.strict.values():
            mismatches += (1 + len(self.labels)) * (codes[rows, None] != codes[pool])
        if self.remainder is None:
            apart = rng.random(mismatches.shape)
        else:
            apart = squared_distances(self.remainder(rows), self.remainder(pool))
        costs = mismatches + apart / (2 * apart.max() + 1e-30)

        donors = np.array(rows)
        twins = np.tile(rows[:, None], (2, 1, twin_count))
        is_nearer = np.zeros(len(rows), bool)
        for at, row in enumerate(rows):
            others = np.flatnonzero(cells[pool] != cells[row])
            if not len(others):
                continue
            best = others[mismatches[at, others] == mismatches[at, others].min()]
            offered = best[cells[pool[best]] == cells[pool[rng.choice(best)]]]
            chosen = offered[costs[at, offered].argmin()]
            donors[at] = pool[chosen]
            is_free = self._may_be_twins(pool, row, donors[at])
            for side, member in enumerate((row, donors[at])):
                alike = np.flatnonzero(is_free & (cells[pool] == cells[member]))
                nearest = pool[alike[costs[at, alike].argsort()[:twin_count]]]
                twins[side, at] = np.resize(nearest, twin_count) if len(nearest) else member
            same = (cells[pool] == cells[row]) & (pool != row)
            is_nearer[at] = apart[at, chosen] < _SAME_CONTEXT * apart[at, same].min(initial=np.inf)
        return Pairs(
            rows, donors, twins, self.remainder is not None and bool(is_nearer.mean() > 0.5)
        )

    def _may_be_twins(self, pool: Array, row: int, donor: int) -> Array:
        """A twin must not share what sets the pair apart by chance, as a row of its group would."""
        if self.groups[row] == self.groups[donor]:
            return (pool != row) & (pool != donor)
        return (self.groups[pool] != self.groups[row]) & (self.groups[pool] != self.groups[donor])


def binned(values: Array, fewest_repeats: int, bins: int) -> Array:
    """A code for each value (rows, 1 or 2), or for each run of them if few rows share a value."""
    numbers = values.reshape(len(values), -1)
    _, codes, counts = np.unique(numbers, axis=0, return_inverse=True, return_counts=True)
    if len(counts) <= bins or np.median(counts) >= fewest_repeats:
        return codes
    return equal_bins(values, min(bins, len(values) / fewest_repeats))
