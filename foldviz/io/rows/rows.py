"""The rows of a study: their columns, the features among them, and the split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import field, replace

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.values import Array, digest, value
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.numeric import Pair
from foldviz.core.variables.variable import Feature, Variable
from foldviz.io.arrays.duplicates import Duplicates
from foldviz.io.classes import classes_of
from foldviz.io.limits import MAX_TEXT_LENGTH, check_text
from foldviz.io.notes import left_out, notes_of
from foldviz.io.rows.meanings import cyclic_variable, numeric_variable, variable_of
from foldviz.io.rows.readings import Reading, read_column
from foldviz.io.rows.roles import Roles, infer_roles, probed_features
from foldviz.io.splits import Split, given_parts, make_split, probed_parts, thins_out
from foldviz.io.tables.table import Table, find_column

_FEWEST_DISTINCT_ROWS = 20  # with fewer, copies are not kept together, or little could be held out
_FEWEST_GROUPS = 3  # one each for training, validation and testing
_FEWEST_RING_CLASSES = 5  # fewer points lie near a circle too easily


@value("Rows")
class Rows:
    """A row's id is its position, which never changes. `probed` holds the training, validation
    and held-out rows that probes use. `periods`, `pairs` and `orders` are the roles that were
    given. Where rows are tokens, `inputs` gives each one's input, and `by_token` the columns that
    the token alone explains, with its R². `selections` are the columns that were made by
    selecting rows."""

    columns: Table
    text_column: str | None
    features: tuple[Feature, ...]
    split: Split
    probed: tuple[Array, Array, Array]
    notes: tuple[str, ...] = ()
    seed: int = 0
    periods: dict[str, float | None] = field(default_factory=dict)
    pairs: tuple[tuple[str, ...], ...] = ()
    inputs: Array | None = None
    by_token: dict[str, float] = field(default_factory=dict)
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    selections: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.split.groups)

    @property
    def texts(self) -> Array | None:
        return None if self.text_column is None else self.columns[self.text_column]

    @property
    def many_class_columns(self) -> list[str]:
        """Those with enough classes to form a ring."""
        counts = Counter(feature.column for feature in self.features)
        return [column for column, count in counts.items() if count >= _FEWEST_RING_CLASSES]

    def feature(self, name: str) -> Feature:
        for feature in self.features:
            if feature.name == name:
                return feature
        raise unknown("feature", name, [feature.name for feature in self.features])

    def index(self, feature: str) -> int:
        names = [candidate.name for candidate in self.features]
        return names.index(self.feature(feature).name)

    def column(self, name: str) -> Array:
        return self.columns[find_column(self.columns, name)]

    def variable(self, name: str) -> Variable:
        """Any column, whether or not it is probed, or a pair by its two names and a comma."""
        if name not in self.columns and any(name == feature.name for feature in self.features):
            return self.feature(name)
        if name not in self.columns and len(parts := name.split(",")) == 2:
            columns = (find_column(self.columns, part) for part in parts)
            return Pair.of(*(numeric_variable(part, self.reading(part)) for part in columns))
        name = find_column(self.columns, name)
        for feature in self.features:
            if feature.name == name:
                return feature
        if name in self.periods:
            return cyclic_variable(name, self.reading(name), self.periods[name])
        return variable_of(name, self.reading(name))

    def reading(self, name: str) -> Reading:
        return read_column(name, self.columns[name], self.orders.get(name), name in self.periods)

    def checked(self, rows: Sequence[int] | Array) -> Array:
        ids = np.asarray(rows)
        is_mask = ids.dtype == bool and len(ids) == len(self)
        ids = np.flatnonzero(ids) if is_mask else ids.astype(int)
        if not len(ids) or ids.min() < 0 or ids.max() >= len(self):
            raise InputError(f"Choose at least one row, numbered from 0 to {len(self) - 1}.")
        return ids

    def token_remark(self, column: str) -> str:
        if column not in self.by_token:
            return ""
        return (
            f"The token alone explains {column} (R² {self.by_token[column]:.2f} on held-out rows), "
            "so any layer that keeps the token can be read for it."
        )

    def sampling_note(self) -> list[str]:
        used = sum(map(len, self.probed))
        split = self.split
        said = (
            f"Probes use a stratified sample of {used:,} rows, {len(self.probed[2]):,} of them "
            "held out."
        )
        return [said] if used < len(split.train) + len(split.validation) + len(split.test) else []

    def fingerprint(self) -> str:
        split = self.split
        labels = [part for f in self.features for part in (f.name, f.targets)]
        return digest(self.texts, *labels, split.train, split.validation, split.test, split.groups)

    def with_feature(self, name: str, members: Sequence[int]) -> Rows:
        if not name.strip() or name in self.columns or name in [f.name for f in self.features]:
            raise InputError(f"Choose another name for the feature: {name!r} is empty or taken.")
        values = np.zeros(len(self), np.float32)
        present = self.checked(members)
        values[present] = 1
        features = (*self.features, Binary(name, values, name))
        must_resample = thins_out(self.split, self.probed, present)
        return replace(
            self,
            columns=self.columns | {name: values.astype(np.float64)},
            features=features,
            probed=probed_parts(self.split, features) if must_resample else self.probed,
            selections=(*self.selections, name),
        )


def make_rows(
    table: Table,
    count: int,
    roles: Roles,
    seed: int = 0,
    duplicates: Duplicates | None = None,
    inputs: Array | None = None,
) -> Rows:
    """Rows with the same one of `inputs` stay on one side of the split."""
    vectors = [name for name, column in table.items() if column.ndim > 1]
    on_reading = [*notes_of(table), *left_out(vectors, "vectors that this source does not take")]
    table = {name: column for name, column in table.items() if column.ndim == 1}
    roles = infer_roles(table, roles)
    features, notes = probed_features(table, roles)
    identities = []
    if duplicates is not None:
        first_copies = duplicates.numbers(_label_patterns(features))
        identities.append(_without_common_vectors(first_copies))
    if roles.text is not None:
        table[roles.text] = checked_texts(table[roles.text])
        identities.insert(0, text_identities(table[roles.text]))
    # With a handful of distinct inputs, holding one out would ask about unseen inputs instead.
    identities = [ids for ids in identities if len(np.unique(ids)) >= _FEWEST_DISTINCT_ROWS]
    copies = count - len(np.unique(identities[0])) if identities and roles.text is None else 0
    if copies:
        notes.append(f"{copies:,} rows repeat another, or nearly, and share its side of the split.")
    if roles.group is not None:
        codes = classes_of(table[roles.group]).codes
        if codes.max() + 1 < _FEWEST_GROUPS:
            raise InputError(f"The group column {roles.group!r} needs at least 3 groups.")
        identities.insert(0, np.where(codes < 0, codes.max() + 1 + np.arange(count), codes))
    if inputs is not None:
        if len(np.unique(inputs)) < _FEWEST_GROUPS:
            raise InputError("Tokens as rows need at least 3 different inputs, to hold some out.")
        identities.insert(0, inputs)
    groups = _joined(identities, count)
    if roles.group is not None and len(np.unique(groups)) < _FEWEST_GROUPS:
        raise InputError(
            f"The groups of {roles.group!r} share texts or inputs, which also stay together, so "
            "nothing is left to hold out. Group by a column with one value for each input."
        )
    given = None if roles.split is None else given_parts(roles.split, table[roles.split])
    units = None if inputs is None else len(np.unique(groups))
    split = make_split(features, groups, given, seed, units)
    probed = probed_parts(split, features)
    notes = [*on_reading, *split.notes, *notes]
    return Rows(
        columns=table,
        text_column=roles.text,
        features=tuple(features),
        split=split,
        probed=probed,
        notes=tuple(notes),
        seed=seed,
        periods=dict(roles.periods),
        pairs=roles.pairs,
        orders=dict(roles.orders),
    )


def text_identities(texts: Array) -> Array:
    """Equal for texts that differ only in case and spacing."""
    normal = [" ".join(text.split()).casefold() for text in texts]
    numbers = {text: at for at, text in enumerate(sorted(set(normal)))}
    return np.array([numbers[text] for text in normal])


def _label_patterns(features: list[Feature]) -> int:
    """How many combinations of labels occur."""
    weights = np.random.default_rng(0).random(len(features))
    weighted = (
        weight * (feature.targets == 1) for weight, feature in zip(weights, features, strict=True)
    )
    return len(np.unique(sum(weighted)))


def _without_common_vectors(duplicates: Array) -> Array:
    """Treat the rows of a very common vector, such as all zeros in a sparse layer, as distinct.
    Kept together, they would all fall on one side of the split."""
    _, members, sizes = np.unique(duplicates, return_inverse=True, return_counts=True)
    common = sizes > max(0.01 * len(duplicates), 5 * np.median(sizes))
    return np.where(common[members], np.arange(len(duplicates)), duplicates)


def checked_texts(column: Array) -> Array:
    texts = column if column.dtype == object else np.array([f"{x:.15g}" for x in column], object)
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_TEXT_LENGTH:
            check_text(f"Row {number}", len(text))
    return texts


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
