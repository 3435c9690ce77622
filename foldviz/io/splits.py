"""Seeded, stratified splits that keep groups together, and stratified samples."""

from collections.abc import Sequence

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array, value
from foldviz.core.variables.variable import Feature
from foldviz.io.classes import classes_of

TRAIN, VALIDATION, TEST, UNUSED = range(4)
PART_NAMES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "heldout", "held-out", "holdout", "eval"), TEST),
}
VALIDATION_SHARE = 0.15
# Past these counts a probe learns little more, so larger parts are sampled.
MOST_TRAIN, MOST_VALIDATION, MOST_TEST = 16_000, 3_000, 10_000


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
    count, units = len(groups), units or len(groups)
    labels = label_matrix(features, count)
    rng = np.random.default_rng(seed)
    parts = np.full(count, TRAIN) if given is None else given.copy()
    notes = []
    if not np.any(parts == TEST):
        parts[parts == VALIDATION] = TEST
    if not np.any(parts == TRAIN):
        parts[:] = TRAIN
    if not np.any(parts == TEST):
        share = 0.4 if units < 500 else 0.3 if units < 3000 else 0.2
        parts[_take_groups(np.flatnonzero(parts == TRAIN), groups, labels, share, rng)] = TEST
    leaking = (parts < TEST) & np.isin(groups, groups[parts == TEST])
    if leaking.any():
        if leaking.sum() > 0.8 * np.sum(parts < TEST):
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
        share = 0.25 if units < 3000 else VALIDATION_SHARE
        rows = np.flatnonzero(parts == TRAIN)
        parts[_take_groups(rows, groups, labels, share, rng)] = VALIDATION
    train, validation, test = (np.flatnonzero(parts == part) for part in range(3))
    return Split(train, validation, test, groups, tuple(notes))


def probed_parts(split: Split, features: Sequence[Feature]) -> tuple[Array, Array, Array]:
    labels = label_matrix(features, len(split.groups))
    return (
        stratified_sample(split.train, labels, MOST_TRAIN),
        stratified_sample(split.validation, labels, MOST_VALIDATION),
        stratified_sample(split.test, labels, MOST_TEST),
    )


def label_matrix(features: Sequence[Feature], count: int) -> Array:
    """(rows, features) of binary labels, for stratifying."""
    return np.array([feature.classes for feature in features]).reshape(-1, count).T


def stratified_sample(rows: Array, labels: Array, size: int, seed: int = 0) -> Array:
    """At most `size` of `rows`, in proportion, but with rare classes kept whole."""
    if len(rows) <= size:
        return rows
    rng = np.random.default_rng(seed)
    rows = rng.permutation(rows)
    own = labels[rows]
    keep = np.zeros(len(rows), bool)
    quota = max(1, min(200, size // (4 * max(1, own.shape[1]))))
    for column in own.T:
        for side in (0, 1):
            members = np.flatnonzero(column == side)
            if len(members) * size < quota * len(rows):
                keep[members[:quota]] = True
    rest = np.flatnonzero(~keep)
    rest = rest[_stratum_order(own[rest])]
    keep[rest[np.linspace(0, len(rest) - 1, max(0, size - int(keep.sum()))).astype(int)]] = True
    return np.sort(rows[keep])


def _stratum_order(labels: Array) -> Array:
    """A stable order that brings equal label patterns together, the rarest feature first."""
    present = labels == 1
    share = present.mean(0) if len(present) else np.zeros(present.shape[1])
    rarest = np.argsort(np.minimum(share, 1 - share), kind="stable")[:60]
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
    return (
        rows if len(rows) <= count else np.sort(np.random.default_rng(0).permutation(rows)[:count])
    )
