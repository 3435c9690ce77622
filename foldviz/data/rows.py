"""The rows of a study: their columns, the features among them, and the split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldviz.data.labels import Feature, classes_of, features_of, is_id, without_strays
from foldviz.data.limits import MAX_TEXT_LENGTH, check_text
from foldviz.data.noted import left_out, notes_of
from foldviz.data.splits import PART_NAMES, Split, given_parts, make_split
from foldviz.data.tables import Table, is_export
from foldviz.data.twins import Twins
from foldviz.errors import InputError, unknown
from foldviz.values import Array, digest, value

NONE = "none"
_TEXT_NAMES = ("text", "sentence", "statement", "prompt", "content", "review", "input")
_SPLIT_NAMES = ("split", "part", "partition", "subset", "set")
_FEWEST_DISTINCT_ROWS = 20


@dataclass(frozen=True)
class Roles:
    """What each column is for. `None` means infer it; `"none"` that there is no such column."""

    text: str | None = None
    features: tuple[str, ...] | None = None
    group: str | None = None
    split: str | None = None
    numeric: tuple[str, ...] = ()

    @property
    def columns(self) -> set[str]:
        """Those that were given a role by name."""
        chosen = (self.text, self.group, self.split, *(self.features or ()), *self.numeric)
        return set(filter(None, chosen))


@value
class Rows:
    """A row's id is its position, which never changes."""

    columns: Table
    text_column: str | None
    features: tuple[Feature, ...]
    split: Split
    notes: tuple[str, ...] = ()
    seed: int = 0

    def __len__(self) -> int:
        return len(self.split.groups)

    @property
    def texts(self) -> Array | None:
        return None if self.text_column is None else self.columns[self.text_column]

    @property
    def many_class_columns(self) -> list[str]:
        """Those with enough classes to form a ring."""
        counts = Counter(feature.column for feature in self.features)
        return [column for column, count in counts.items() if count >= 5]

    def feature(self, name: str) -> Feature:
        for feature in self.features:
            if feature.name == name:
                return feature
        raise unknown("feature", name, [feature.name for feature in self.features])

    def column(self, name: str) -> Array:
        return self.columns[find_column(self.columns, name)]

    def checked(self, rows: Sequence[int] | Array) -> Array:
        ids = np.asarray(rows)
        ids = (
            np.flatnonzero(ids) if ids.dtype == bool and len(ids) == len(self) else ids.astype(int)
        )
        if not len(ids) or ids.min() < 0 or ids.max() >= len(self):
            raise InputError(f"Choose at least one row, numbered from 0 to {len(self) - 1}.")
        return ids

    def fingerprint(self) -> str:
        split = self.split
        labels = [part for f in self.features for part in (f.name, f.values)]
        return digest(self.texts, *labels, split.train, split.validation, split.test, split.groups)

    def with_feature(self, name: str, members: Sequence[int]) -> "Rows":
        if not name.strip() or name in self.columns or name in [f.name for f in self.features]:
            raise InputError(f"Choose another name for the feature: {name!r} is empty or taken.")
        values = np.zeros(len(self), np.float32)
        values[self.checked(members)] = 1
        return replace(
            self,
            columns=self.columns | {name: values.astype(np.float64)},
            features=(*self.features, Feature(name, name, values)),
        )


def find_column(table: Table, name: str) -> str:
    if name in table:
        return name
    for column in table:
        if column.casefold() == name.strip().casefold():
            return column
    raise unknown("column", name, table)


def infer_roles(table: Table, roles: Roles) -> Roles:
    """`roles` with the text, group and split columns settled; `None` now means there is none."""
    cells = {name: column for name, column in table.items() if column.dtype == object}

    probed = {name.strip().casefold() for name in (*(roles.features or ()), *roles.numeric)}

    def settle(choice: str | None, inferred: list[str]) -> str | None:
        if choice is None:
            return next((name for name in inferred if name.casefold() not in probed), None)
        return None if choice == NONE else find_column(table, choice)

    def length(name: str) -> float:
        return float(np.mean([len(cell) for cell in cells[name][:1000]]))

    named = [name for wanted in _TEXT_NAMES for name in cells if name.casefold() == wanted]
    wordy = [
        name
        for name, column in cells.items()
        if not is_id(name)
        and len(set(column[:1000])) > max(3, min(20, len(column) / 2), len(column[:1000]) / 5)
        and (length(name) > 15 or len(set(column[:1000])) > len(column[:1000]) / 2)
        and classes_of(column[:1000]).numbers is None
    ]
    splits = [
        name
        for name, column in cells.items()
        if name.casefold() in _SPLIT_NAMES
        and {cell.strip().casefold() for cell in set(column)} <= {*PART_NAMES, ""}
    ]
    return Roles(
        settle(roles.text, named + sorted(wordy, key=length, reverse=True)),
        roles.features,
        settle(roles.group, []),
        settle(roles.split, splits),
        tuple(find_column(table, name) for name in roles.numeric),
    )


def make_rows(
    table: Table, count: int, roles: Roles, seed: int = 0, twins: Twins | None = None
) -> Rows:
    vectors = [name for name, column in table.items() if column.ndim > 1]
    on_reading = [*notes_of(table), *left_out(vectors, "vectors that this source does not take")]
    table = {name: column for name, column in table.items() if column.ndim == 1}
    roles = infer_roles(table, roles)
    features, notes = _features(table, roles)
    identities = []
    if twins is not None:
        identities.append(_without_commonplaces(twins.numbers(_label_patterns(features))))
    if roles.text is not None:
        table[roles.text] = _checked_texts(table[roles.text])
        normal = [" ".join(text.split()).casefold() for text in table[roles.text]]
        numbers = {text: at for at, text in enumerate(sorted(set(normal)))}
        identities.insert(0, np.array([numbers[text] for text in normal]))
    # With a handful of distinct inputs, holding one out would ask about unseen inputs instead.
    identities = [ids for ids in identities if len(np.unique(ids)) >= _FEWEST_DISTINCT_ROWS]
    copies = count - len(np.unique(identities[0])) if identities and roles.text is None else 0
    if copies:
        notes.append(f"{copies:,} rows repeat another, or nearly, and share its side of the split.")
    if roles.group is not None:
        codes = classes_of(table[roles.group]).codes
        if codes.max() < 2:
            raise InputError(f"The group column {roles.group!r} needs at least 3 groups.")
        identities.insert(0, np.where(codes < 0, codes.max() + 1 + np.arange(count), codes))
    given = None if roles.split is None else given_parts(roles.split, table[roles.split])
    split = make_split(features, _joined(identities, count), given, seed)
    return Rows(
        table, roles.text, tuple(features), split, (*on_reading, *split.notes, *notes), seed
    )


def _label_patterns(features: list[Feature]) -> int:
    """How many combinations of labels occur."""
    weights = np.random.default_rng(0).random(len(features))
    weighted = (weight * (one.values == 1) for weight, one in zip(weights, features, strict=True))
    return len(np.unique(sum(weighted)))


def _without_commonplaces(twins: Array) -> Array:
    """A vector that very many rows share, such as all zeros in a sparse layer, is no duplicate."""
    _, members, sizes = np.unique(twins, return_inverse=True, return_counts=True)
    common = sizes > max(0.01 * len(twins), 5 * np.median(sizes))
    return np.where(common[members], np.arange(len(twins)), twins)


def _checked_texts(column: Array) -> Array:
    texts = column if column.dtype == object else np.array([f"{x:.15g}" for x in column], object)
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_TEXT_LENGTH:
            check_text(f"Row {number}", len(text))
    return texts


def _features(table: Table, roles: Roles) -> tuple[list[Feature], list[str]]:
    features: list[Feature] = []
    notes = []
    requested = roles.features is not None
    others = [name for name in table if name not in (roles.text, roles.group, roles.split)]
    if is_export(table) and not requested:
        added = [name for name in others if name == "held_out" or name.startswith("logit:")]
        others = [name for name in others if name not in added]
        notes += left_out(
            [name for name in added if name not in roles.numeric],
            "results that foldviz added to the rows",
        )
    chosen = others if roles.features is None else roles.features
    spelt = {name.strip().casefold() for name in chosen}
    numeric = [name for name in roles.numeric if name.casefold() not in spelt]
    for name in dict.fromkeys([*chosen, *numeric]):
        one_class = name not in table and "=" in name
        column = find_column(table, name.partition("=")[0] if one_class else name)
        classes, strays = without_strays(table[column])
        notes += [
            f"{column}: the one row labelled {stray!r} counts as unlabelled." for stray in strays
        ]
        found = features_of(column, classes, requested, column in roles.numeric)
        if isinstance(found, str):
            notes.append(f"{column} is not probed: {found}.")
            continue
        if one_class:
            level = name.partition("=")[2].casefold()
            found = [feature for feature in found if feature.present.casefold() == level]
            if not found:
                raise unknown(f"class of {column}", level, classes.levels)
        features += found
        notes += [f"{column} is taken as a number, and scored by R²."] * found[0].numeric
        if missing := int(np.sum(classes.codes < 0)):
            notes.append(f"{column}: {missing:,} rows have no label and are left out for it.")
        if classes.levels[:3] == ("-1", "0", "1") and not found[0].numeric:
            notes.append(f"{column}: -1 counts as a class. If it means no label, leave it empty.")
        if len(classes.levels) == 2 and found[0].present not in ("1", "True"):
            notes.append(f"{column}: {found[0].present!r} counts as present.")
    return features, notes


def _joined(identities: list[Array], count: int) -> Array:
    """One group for all the rows that any of `identities` ties together."""
    if not identities:
        return np.arange(count)
    groups, *others = (np.unique(ids, return_inverse=True)[1] for ids in identities)
    for ids in others:
        if ids.max() + 1 < count:
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

            ties = coo_array((np.ones(count), (groups, count + ids)), shape=(2 * count, 2 * count))
            groups = connected_components(ties, directed=False)[1][groups]
    return groups
