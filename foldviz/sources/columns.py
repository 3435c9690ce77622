"""Labels as a Python caller gives them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.io.classes import MAX_CLASSES
from foldviz.io.notes import WithNotes, notes_of
from foldviz.io.rows.token_rows import raw_columns
from foldviz.io.tables.table import as_table
from foldviz.models.pretrained.poolings import EVERY_TOKEN
from foldviz.options import ROW_OPTIONS, Options

_ROLES = ("text", "group", "split")


def with_roles(
    labels: Any, given: dict[str, Any], caller: str, more: tuple[str, ...] = ()
) -> tuple[Any, Options]:
    """A role may be given as an array, which becomes a column. Each entry of a dict of labels
    was chosen by hand, so numeric ones are probed too. `more` names the caller's own options."""
    arrays = {role: given[role] for role in _ROLES if not isinstance(given.get(role), str | None)}
    options = Options.given("", given | {role: role for role in arrays})
    options.refuse_all_but((*ROW_OPTIONS, *more), caller, in_python=True)
    options.check()
    options = with_own_orders(labels, options)
    if options.pooling == EVERY_TOKEN:
        whole = raw_columns(labels)
        return WithNotes(whole | arrays, whole.notes) or None, options
    by_hand = isinstance(labels, Mapping | np.ndarray | list) or hasattr(labels, "detach")
    if not arrays and not by_hand:
        return labels, options
    count = len(next(iter(arrays.values()))) if arrays and not by_hand else None
    table = {} if labels is None else as_table(labels, count)
    if options.features is None and by_hand:
        fractional = [
            name
            for name, column in table.items()
            if column.dtype != object
            and name not in options.roles.declared
            and column.ndim == 1
            and len(np.unique(column)) > MAX_CLASSES
            and np.any(column % 1 > 0)
        ]
        options = replace(options, numeric=(*options.numeric, *fractional))
    if not arrays:
        return table, options
    replaced = [f"The column {role!r} gives way to {role}=." for role in arrays if role in table]
    return WithNotes(table | as_table(arrays), [*notes_of(table), *replaced]), options


def with_own_orders(labels: Any, options: Options) -> Options:
    """An ordered categorical of pandas brings its order, unless the caller gives another."""
    is_table = isinstance(labels, Mapping) or hasattr(labels, "columns")
    columns = labels.items() if is_table and hasattr(labels, "items") else [("label", labels)]
    kinds = {str(name): getattr(cells, "dtype", None) for name, cells in columns}
    orders = {
        name: list(kind.categories)
        for name, kind in kinds.items()
        if getattr(kind, "ordered", False) and kind is not None and len(kind.categories) > 2
        if kind.categories.dtype.kind not in "iuf" and name not in options.roles.orders
    }
    return replace(options, order=(*options.order, *Options.given("", {"order": orders}).order))
