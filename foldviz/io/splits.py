"""Seeded, stratified splits that keep groups together, and stratified samples."""

from collections.abc import Sequence

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array, value
from foldviz.core.variables.variable import Feature
from foldviz.io.classes import classes_of

TRAIN, VALIDATION, TEST, UNUSED = range(4)  # the parts below TEST are those that probes see
PART_NAMES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "heldout", "held-out", "holdout", "eval"), TEST),
}
VALIDATION_SHARE = 0.15  # of the training rows; choosing a probe takes fewer rows than fitting it
# Larger parts are sampled, since each further row costs time and adds less than the last.
MOST_TRAIN = 16_000  # rows; past this a probe learns little more
MOST_VALIDATION = 3_000  # rows; these only choose between probes
MOST_TEST = 10_000  # rows; with even classes, an AUC's standard error is then under 0.01
# Small studies hold out a larger share, or their scores would be too uncertain to use.
_SMALL_STUDY = 3000  # independent rows or groups
_TINY_STUDY = 500  # likewise
_MOST_LEAKING = 0.8  # of the training rows; if more must be dropped, too few are left to fit on
_RARE_CLASS_ROWS = 200  # a sample keeps up to this many rows of a class that it would thin out
_MOST_STRATIFIED = 60  # features; a row's labels must fit in the bits of one int64


@value("Split")
class Split:
    """Row numbers. Probes fit on `train`, choose on `validation` and are scored on `test`."""

    train: Array
    validation: Array
    test: Array
    groups: Array
    notes: tuple[str, ...] = ()


def given_parts(name: str, column: Array) -> Array:
    classes = classes_of(column)
    for level in classes.levels:
        if level.casefold() not in PART_NAMES:
            raise InputError(
                f"The split column {name!r} holds {level!r}; use train, validation and test."
            )
    parts = [PART_NAMES[level.casefold()] for level in classes.levels]
    return np.array([*parts, UNUSED])[classes.codes]


def make_split(
    features: Sequence[Feature],
    groups: Array,
    given: Array | None = None,
    seed: int = 0,
    units: int | None = None,
) -> Split:
    """`groups` numbers the rows that must stay together; `given` holds any parts already set.
    The fewer `units` there are, rows by default, the larger the share that is held out."""
    count = len(groups)
    units = units or len(groups)
    labels = label_matrix(features, count)
    rng = np.random.default_rng(seed)
    parts = np.full(count, TRAIN) if given is None else given.copy()
    notes = []
    if not np.any(parts == TEST):
        parts[parts == VALIDATION] = TEST
    if not np.any(parts == TRAIN):
        parts[:] = TRAIN
    if not np.any(parts == TEST):
        share = _test_share(units)
        parts[_take_groups(np.flatnonzero(parts == TRAIN), groups, labels, share, rng)] = TEST
    leaking = (parts < TEST) & np.isin(groups, groups[parts == TEST])
    if leaking.any():
        if leaking.sum() > _MOST_LEAKING * np.sum(parts < TEST):
            raise InputError(
                "The given split leaks: nearly every training row shares its text or group with "
                "a test row. Use --split none to split by group instead."
            )
        parts[leaking] = UNUSED
        notes.append(
            f"The given split leaks: {leaking.sum():,} training rows share a text or a group "
            "with test rows, so no probe is fitted on them."
        )
    if not np.any(parts == VALIDATION):
        share = 0.25 if units < _SMALL_STUDY else VALIDATION_SHARE
        rows = np.flatnonzero(parts == TRAIN)
        parts[_take_groups(rows, groups, labels, share, rng)] = VALIDATION
    train, validation, test = (np.flatnonzero(parts == part) for part in range(3))
    return Split(train, validation, test, groups, tuple(notes))


def _test_share(units: int) -> float:
    if units < _TINY_STUDY:
        return 0.4
    return 0.3 if units < _SMALL_STUDY else 0.2


def probed_parts(split: Split, features: Sequence[Feature]) -> tuple[Array, Array, Array]:
    labels = label_matrix(features, len(split.groups))
    return (
        stratified_sample(split.train, labels, MOST_TRAIN),
        stratified_sample(split.validation, labels, MOST_VALIDATION),
        stratified_sample(split.test, labels, MOST_TEST),
    )


def thins_out(split: Split, probed: Sequence[Array], members: Array) -> bool:
    """Whether the rows that are probed leave out part of a class which is rare among them."""
    whole = split.train, split.validation, split.test
    kept, there = (int(np.isin(members, np.concatenate(parts)).sum()) for parts in (probed, whole))
    return kept < min(there, _RARE_CLASS_ROWS)


def label_matrix(features: Sequence[Feature], count: int) -> Array:
    """(rows, features) of binary labels, for stratifying."""
    return np.array([feature.classes for feature in features]).reshape(-1, count).T


def stratified_sample(rows: Array, labels: Array, size: int, seed: int = 0) -> Array:
    """At most `size` of `rows`, in proportion, but with rare classes kept whole."""
    if len(rows) <= size:
        return rows
    rng = np.random.default_rng(seed)
    rows = rng.permutation(rows)
    row_labels = labels[rows]
    keep = np.zeros(len(rows), bool)
    rows_per_feature = size // max(1, row_labels.shape[1])
    quota = max(1, min(_RARE_CLASS_ROWS, rows_per_feature // 4))
    for column in row_labels.T:
        for side in (0, 1):
            members = np.flatnonzero(column == side)
            if len(members) * size < quota * len(rows):
                keep[members[:quota]] = True
    rest = np.flatnonzero(~keep)
    rest = rest[_stratum_order(row_labels[rest])]
    still_needed = max(0, size - int(keep.sum()))
    evenly_spaced = np.linspace(0, len(rest) - 1, still_needed).astype(int)
    keep[rest[evenly_spaced]] = True
    return np.sort(rows[keep])


def _stratum_order(labels: Array) -> Array:
    """A stable order that brings equal label patterns together, the rarest feature first."""
    present = labels == 1
    share = present.mean(0) if len(present) else np.zeros(present.shape[1])
    rarest = np.argsort(np.minimum(share, 1 - share), kind="stable")[:_MOST_STRATIFIED]
    pattern = np.zeros(len(labels), np.int64)
    for column in rarest:
        pattern = 2 * pattern + present[:, column]
    return np.argsort(pattern, kind="stable")


def _take_groups(
    rows: Array, groups: Array, labels: Array, share: float, rng: np.random.Generator
) -> Array:
    """Whole groups holding about `share` of `rows`, spread evenly over the label patterns."""
    _, first, member, sizes = np.unique(
        groups[rows], return_index=True, return_inverse=True, return_counts=True
    )
    order = rng.permutation(len(sizes))
    order = order[_stratum_order(labels[rows[first[order]]])]
    # Every (1 / share)-th group along that order: a systematic sample.
    marks = np.floor(np.arange(len(order) + 1) * share + rng.random())
    taken = np.zeros(len(sizes), bool)
    taken[order] = np.diff(marks) > 0
    if len(sizes) > 1 and not taken.any():
        taken[order[0]] = True
    return rows[taken[member]]


def subsample(rows: Array, count: int) -> Array:
    """A seeded choice of at most `count` of `rows`."""
    if len(rows) <= count:
        return rows
    shuffled = np.random.default_rng(0).permutation(rows)
    return np.sort(shuffled[:count])
