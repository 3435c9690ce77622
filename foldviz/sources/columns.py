"""Labels as a Python caller gives them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldviz.data.labels import MAX_CLASSES
from foldviz.data.tables import as_table

_ROLES = ("text", "group", "split")


def with_roles(labels: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A role may be given as an array, which becomes a column. Each entry of a dict of labels
    was chosen by hand, so numeric ones are probed too."""
    arrays = {
        role: options[role] for role in _ROLES if not isinstance(options.get(role), str | None)
    }
    if not arrays and not isinstance(labels, Mapping | np.ndarray):
        return labels, options
    table = {} if labels is None else as_table(labels)
    options = options | {role: role for role in arrays}
    if options.get("features") is None and isinstance(labels, Mapping | np.ndarray):
        options["numeric"] = tuple(
            name
            for name, column in table.items()
            if column.dtype != object
            and column.ndim == 1
            and len(np.unique(column)) > MAX_CLASSES
            and np.any(column % 1 > 0)
        )
    return table | as_table(arrays) if arrays else table, options
