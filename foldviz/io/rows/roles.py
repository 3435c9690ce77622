"""What each column of a table is for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from foldviz.core.errors import unknown
from foldviz.core.values import Array
from foldviz.core.variables.variable import Feature
from foldviz.io.classes import MAX_CLASSES, classes_of, is_id
from foldviz.io.notes import left_out
from foldviz.io.rows.meanings import (
    cyclic_variable,
    doubt_note,
    numeric_variable,
    reading_notes,
    variable_of,
    why_not_probed,
)
from foldviz.io.rows.readings import read_column
from foldviz.io.splits import PART_NAMES
from foldviz.io.tables.table import Table, find_column, is_export

NONE = "none"
_TEXT_NAMES = ("text", "sentence", "statement", "prompt", "content", "review", "input")
_SPLIT_NAMES = ("split", "part", "partition", "subset", "set")
_SAMPLE = 1000  # rows; enough to tell texts from labels without a pass over a large table
_LONGEST_LABEL = 15  # characters on average; longer cells may be texts even if they often repeat


@dataclass(frozen=True)
class Roles:
    """What each column is for. `None` means infer it; `"none"` that there is no such column.

    `orders` lists a column's values in order; an empty list says that they have none. With
    `needs_text`, a model reads the rows, so even a column of dates may be its texts.
    """

    text: str | None = None
    features: tuple[str, ...] | None = None
    group: str | None = None
    split: str | None = None
    numeric: tuple[str, ...] = ()
    periods: Mapping[str, float | None] = field(default_factory=dict)
    pairs: tuple[tuple[str, ...], ...] = ()
    unprobed: tuple[str, ...] = ()  # unless they are named
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    needs_text: bool = False

    @property
    def declared(self) -> tuple[str, ...]:
        """The columns whose kind of variable was given."""
        return (*self.numeric, *self.periods, *(name for pair in self.pairs for name in pair))

    @property
    def columns(self) -> set[str]:
        """Those that were given a role by name."""
        chosen = (self.text, self.group, self.split, *(self.features or ()), *self.declared)
        return set(filter(None, (*chosen, *self.orders)))


def infer_roles(table: Table, roles: Roles) -> Roles:
    """`roles` with the text, group and split columns settled; `None` now means there is none."""
    cells = {name: column for name, column in table.items() if column.dtype == object}

    chosen = (*(roles.features or ()), *roles.declared, *roles.orders)
    probed = {name.strip().casefold() for name in chosen}

    def settle(choice: str | None, inferred: list[str]) -> str | None:
        if choice is None:
            return next((name for name in inferred if name.casefold() not in probed), None)
        return None if choice == NONE else find_column(table, choice)

    named = [name for wanted in _TEXT_NAMES for name in cells if name.casefold() == wanted]
    wordy = [name for name, column in cells.items() if not is_id(name) and _may_be_texts(column)]
    quantities = [
        name
        for name in wordy
        if read_column(name, cells[name][:_SAMPLE]).classes.numbers is not None
    ]
    texts = [name for name in wordy if name not in quantities]
    texts.sort(key=lambda name: _mean_length(cells[name]), reverse=True)
    if roles.needs_text:
        texts += quantities
    splits = [
        name
        for name, column in cells.items()
        if name.casefold() in _SPLIT_NAMES
        and {cell.strip().casefold() for cell in set(column)} <= {*PART_NAMES, ""}
    ]
    return Roles(
        settle(roles.text, named + texts),
        roles.features,
        settle(roles.group, []),
        settle(roles.split, splits),
        tuple(find_column(table, name) for name in roles.numeric),
        {find_column(table, name): period for name, period in roles.periods.items()},
        tuple(tuple(find_column(table, name) for name in pair) for pair in roles.pairs),
        roles.unprobed,
        {find_column(table, name): order for name, order in roles.orders.items()},
    )


def _may_be_texts(column: Array) -> bool:
    """Whether its cells are too varied for labels, long or mostly distinct, and not numbers."""
    sample = column[:_SAMPLE]
    distinct = len(set(sample))
    most_classes = max(3, min(MAX_CLASSES, len(column) / 2), len(sample) / 5)
    if distinct <= most_classes:
        return False
    is_wordy = _mean_length(column) > _LONGEST_LABEL or distinct > len(sample) / 2
    return is_wordy and classes_of(sample).numbers is None


def _mean_length(column: Array) -> float:
    return float(np.mean([len(cell) for cell in column[:_SAMPLE]]))


def probed_features(table: Table, roles: Roles) -> tuple[list[Feature], list[str]]:
    """The features that the audit probes, and notes on how the columns were read."""
    features: list[Feature] = []
    notes = []
    requested = roles.features is not None
    others = [
        name
        for name in table
        if name not in (roles.text, roles.group, roles.split, *roles.unprobed)
    ]
    if is_export(table) and not requested:
        added = [name for name in others if name == "held_out" or name.startswith("logit:")]
        others = [name for name in others if name not in added]
        notes += left_out(
            [name for name in added if name not in roles.declared],
            "results that foldviz added to the rows",
        )
    chosen = others if roles.features is None else roles.features
    spelt = {name.strip().casefold() for name in chosen}
    declared = [name for name in roles.declared if name.casefold() not in spelt]
    for name in dict.fromkeys([*chosen, *declared]):
        one_class = name not in table and "=" in name
        column = find_column(table, name.partition("=")[0] if one_class else name)
        is_cycle = column in roles.periods
        reading = read_column(column, table[column], roles.orders.get(column), is_cycle)
        classes = reading.classes
        is_declared = column in roles.declared and len(classes.levels) > 2
        is_named = requested or column in roles.declared or column in roles.orders
        why = None if is_declared else why_not_probed(column, reading, is_named)
        if is_named or not is_id(column):
            notes += reading_notes(column, reading)
        if why:
            notes.append(f"{column} is not probed: {why}.")
            continue
        if is_declared and is_cycle:
            variable = cyclic_variable(column, reading, roles.periods[column])
        else:
            variable = (numeric_variable if is_declared else variable_of)(column, reading)
        if reading.doubt and len(classes.levels) > 2:
            notes.append(doubt_note(column, reading))
        elif is_declared and is_cycle and classes.numbers is None:
            notes.append(
                f"The values of {column} have no known order, so one is searched for in each "
                f"layer. To give it, write --order {column}=first,second,…"
            )
        column_features = list(variable.features())
        if one_class:
            level = name.partition("=")[2].casefold()
            column_features = [
                feature
                for feature in column_features
                if level in map(str.casefold, feature.aliases)
            ]
            if not column_features:
                raise unknown(f"class of {column}", level, classes.levels)
        features += column_features
        notes += variable.assumptions()
        if (missing := int(np.sum(classes.codes < 0))) > reading.strays.total():
            unlabelled = "1 row that has" if missing == 1 else f"{missing:,} rows that have"
            notes.append(f"{column} leaves out {unlabelled} no label.")
    return features, notes
