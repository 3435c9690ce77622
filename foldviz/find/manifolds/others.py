"""Fitting the table's other columns with a variable, so that its means are its own effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import BY_CHANCE, INSEPARABLE, SLIGHT
from foldviz.find.manifolds.rows import averaged, deviations, effective_rank, equal_bins, sketched

MOST_TERMS = 500  # of all the columns together, in one least-squares fit
_ROWS_A_TERM = 4  # with fewer, the errors in the columns' effects would outweigh what they remove
_FEW_NUMBERS = 32  # distinct ones are fitted each by itself, like classes
_MOST_KNOTS = 12  # of the broken line that follows a number's effect
_SKETCH_WIDTH = 64  # directions in which a column is first looked for
_LONGEST_LAG = 32  # values; a column that repeats within so many is a function of the variable


@dataclass(frozen=True)
class Column:
    """Another column. `codes` number its distinct values, from 0 up, in their order. `numbers`
    are its values if it is a quantity. The user may have asked for it by name."""

    name: str
    codes: Array
    numbers: Array | None = None
    is_asked_for: bool = False

    def of_rows(self, rows: Array) -> Column:
        codes = np.unique(self.codes[rows], return_inverse=True)[1]
        numbers = None if self.numbers is None else self.numbers[rows]
        return Column(self.name, codes, numbers, self.is_asked_for)

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def has_classes(self) -> bool:
        """Whether each distinct value gets a term of its own."""
        is_few = self.count <= min(_FEW_NUMBERS, len(self.codes) / (4 * _ROWS_A_TERM))
        return self.numbers is None or is_few

    @property
    def size(self) -> int:
        return self.count - 1 if self.has_classes else 1 + self._knots

    @property
    def _knots(self) -> int:
        return int(np.clip(len(self.codes) // 50, 3, _MOST_KNOTS))

    def terms(self) -> Array:
        """(rows, size). A quantity gives itself, and a broken line in its normal scores."""
        if self.has_classes or self.numbers is None:
            terms = (self.codes[:, None] == np.arange(1, self.count)).astype(float)
        else:
            scores = normal_scores(self.codes)
            knots = np.linspace(scores.min(), scores.max(), self._knots, endpoint=False)
            terms = np.column_stack([self.numbers, (scores[:, None] - knots).clip(0)])
        terms = terms - terms.mean(0)
        return terms / (terms.std(0) + 1e-30)


@dataclass(frozen=True)
class Adjustment:
    """The columns that were `fitted`; those that go with the variable and `account` for some of
    its means; those that are `inseparable` from it, alone or between them; and those that were
    `too_many` to fit. Each of some `entities` may have been kept at one value only."""

    fitted: tuple[str, ...] = ()
    account: tuple[str, ...] = ()
    inseparable: tuple[str, ...] = ()
    too_many: tuple[str, ...] = ()
    entities: str | None = None


def normal_scores(codes: Array) -> Array:
    from scipy.special import ndtri

    counts = np.bincount(codes)
    return ndtri((np.cumsum(counts) - counts / 2) / len(codes))[codes]


def own_effect(
    x: Array, values: Array, slots: Array, columns: Sequence[Column]
) -> tuple[Array, Adjustment]:
    """`x`, less each column's effect as it shows among rows of the same or nearly the same value.

    What a column cannot vary apart from the variable stays with the variable. So the season takes
    nothing from the month, and `b` and `a + b` together take nothing from `a`.
    """
    bins = slots
    if len(x) < 1.5 * (slots.max() + 1):  # few rows share a value, so neighbours stand in
        bins = equal_bins(values, len(x) // _ROWS_A_TERM)
    columns = [column for column in columns if column.size]
    fixed = tuple(column.name for column in columns if is_function(column, values, bins))
    columns = [column for column in columns if column.name not in fixed]
    if not columns:
        return x, Adjustment(inseparable=fixed)
    within = deviations(sketched(x, _SKETCH_WIDTH), bins)
    columns = [one for one in columns if one.is_asked_for or _matters(one, within, bins)]
    fitted, too_many = _those_that_fit(columns, slots, len(x) - bins.max() - 1)
    if not fitted:
        return x, Adjustment(inseparable=fixed, too_many=too_many)
    terms = np.hstack([column.terms() for column in fitted])
    owners = np.repeat([column.name for column in fitted], [column.size for column in fitted])
    apart = _apart_from_values(terms, values, bins)
    mixes, inseparable = _separable_mixes(terms, apart)
    effects = mixes @ ((apart @ mixes).T.astype(np.float32) @ x)
    adjusted = x - terms.astype(np.float32) @ effects.astype(np.float32)

    profiles = averaged(terms, slots)
    plain = np.sum(averaged(x, slots).var(0))
    account = tuple(
        column.name
        for column in fitted
        if _goes_with(terms[:, owners == column.name], bins)
        and np.sum((profiles[:, owners == column.name] @ effects[owners == column.name]).var(0))
        > SLIGHT * plain
    )
    involved = np.abs(inseparable) > SLIGHT * np.abs(inseparable).max(0, initial=0)
    tangled = dict.fromkeys(owners[involved.any(1)].tolist())
    names = tuple(column.name for column in fitted)
    adjustment = Adjustment(names, account, (*fixed, *tangled), too_many)
    return _without_their_error(adjusted, slots, bins, profiles @ mixes), adjustment


def is_function(column: Column, values: Array, bins: Array) -> bool:
    """Whether the variable fixes it: alike in neighbouring values, or in those a period apart."""
    if averaged(column.codes[:, None] * 1.0, bins)[bins, 0].round(6).tolist() == list(column.codes):
        return True
    if values.ndim > 1 or len(np.unique(values)) == bins.max() + 1:
        return False
    codes = column.codes[np.argsort(values, kind="stable")]
    lags = range(1, min(_LONGEST_LAG, len(codes) // 3) + 1)
    if column.numbers is None:
        by_chance = 1 - np.sum((np.bincount(codes) / len(codes)) ** 2)
        changes = (np.mean(codes[lag:] != codes[:-lag]) / by_chance for lag in lags)
    else:
        changes = (np.var(codes[lag:] - codes[:-lag]) / (2 * codes.var()) for lag in lags)
    return bool(min(changes, default=1) < INSEPARABLE)


def _matters(column: Column, within: Array, bins: Array) -> bool:
    """Whether it goes with the variable, or shows in the layer. To fit any other costs rows, and
    gains nothing. `within` is the layer, less its mean in each bin."""
    from scipy.special import fdtrc

    terms = column.terms()
    if _goes_with(terms, bins):
        return True
    terms = deviations(terms, bins)
    sizes, axes = np.linalg.eigh(terms.T @ terms)
    is_kept = sizes > 1e-8 * sizes[-1]
    basis = terms @ (axes[:, is_kept] / np.sqrt(sizes[is_kept]))
    loadings = basis.T @ within
    left = within - basis @ loadings
    spare = len(within) - bins.max() - 1 - len(loadings)
    if spare < 1:
        return False
    ratio = np.mean(loadings**2) * within.shape[1] / (np.sum(left**2) / spare + 1e-30)
    rank = effective_rank(left)
    return bool(fdtrc(len(loadings) * rank, spare * rank, ratio) < BY_CHANCE)


def _those_that_fit(
    columns: Sequence[Column], slots: Array, spare_rows: int
) -> tuple[list[Column], tuple[str, ...]]:
    """As many as the rows allow, first those that go most with the variable."""

    def share_apart(column: Column) -> float:
        codes = column.codes[:, None] * 1.0
        return float(deviations(codes, slots).var() / codes.var())

    room = min(MOST_TERMS, spare_rows // 2)
    fitted = []
    too_many = []
    for column in sorted(columns, key=lambda one: (one.size > _FEW_NUMBERS, share_apart(one))):
        if column.is_asked_for or column.size <= room:
            fitted.append(column)
            room -= column.size
        else:
            too_many.append(column.name)
    return fitted, tuple(too_many)


def _apart_from_values(terms: Array, values: Array, bins: Array) -> Array:
    """The terms, less their mean in each bin and their slope on the variable within it."""
    apart = deviations(terms, bins)
    values = values.reshape(len(values), -1)
    drift = deviations((values - values.mean(0)) / (values.std(0) + 1e-30), bins)
    drift = drift[:, drift.std(0) > 1e-9]
    return apart - drift @ np.linalg.lstsq(drift, apart)[0]


def _separable_mixes(terms: Array, apart: Array) -> tuple[Array, Array]:
    """Uncorrelated mixes (terms, any): those that vary apart from the variable, scaled so that
    that part of each has length 1, and those that hardly do."""
    sizes, axes = np.linalg.eigh(terms.T @ terms)
    is_kept = sizes > 1e-8 * sizes[-1]
    white = axes[:, is_kept] / np.sqrt(sizes[is_kept])
    shares, mixes = np.linalg.eigh(white.T @ (apart.T @ apart) @ white)
    is_separable = shares > INSEPARABLE
    mixes = white @ mixes
    return mixes[:, is_separable] / np.sqrt(shares[is_separable]), mixes[:, ~is_separable]


def _goes_with(terms: Array, bins: Array) -> bool:
    """Whether a column's mean differs between the variable's values by more than chance."""
    from scipy.special import fdtrc

    count = bins.max()
    spare = len(terms) - count - 1
    within = np.sum(deviations(terms, bins) ** 2)
    ratio = (np.sum(terms**2) - within) / count / (within / spare + 1e-30)
    rank = effective_rank(terms)
    return bool(fdtrc(count * rank, spare * rank, ratio) < BY_CHANCE)


def _without_their_error(x: Array, slots: Array, bins: Array, profiles: Array) -> Array:
    """Where a column goes with the value, the error in its effect is itself a smooth shape. As far
    as the means could be that error, they are shrunk to the size of ordinary noise."""
    from scipy.special import chdtri

    counts = np.bincount(slots)
    roots = np.sqrt(counts)[:, None]
    patterns, sizes, _ = np.linalg.svd(roots * profiles, full_matrices=False)
    inflations = 1 + sizes**2
    rest = deviations(x, bins)
    spare = max(1, len(x) - bins.max() - 1 - profiles.shape[1])
    means = averaged(x, slots)
    along = patterns.T @ (roots * (means - counts @ means / len(x)))
    rank = effective_rank(rest)
    by_chance = inflations * np.sum(rest**2) / spare * chdtri(rank, BY_CHANCE) / rank
    excess = (np.sum(along**2, axis=1) < by_chance) * (1 - inflations**-0.5)
    shrunk = means - patterns @ (excess[:, None] * along) / roots
    # The fit took some of the rows' own noise with it, and the tests of the means need it all.
    restored = np.sqrt(1 + profiles.shape[1] / spare, dtype=np.float32)
    return shrunk.astype(np.float32)[slots] + restored * (x - means[slots])
