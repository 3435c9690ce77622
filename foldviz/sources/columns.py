"""Labels as a Python caller gives them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.io.classes import MAX_CLASSES
from foldviz.io.notes import Noted, notes_of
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
    if options.pooling == EVERY_TOKEN:
        whole = raw_columns(labels)
        return Noted(whole | arrays, whole.notes) or None, options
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
    return Noted(table | as_table(arrays), [*notes_of(table), *replaced]), options
