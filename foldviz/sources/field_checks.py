"""What is wrong with each typed option, found before the model is opened."""

import os
import re
from dataclasses import replace

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.io.rows.roles import NONE, infer_roles, probed_features
from foldviz.io.rows.token_rows import POSITION, TOKEN
from foldviz.io.tables.table import Table, find_column
from foldviz.models.pretrained.observation import PARTS
from foldviz.models.pretrained.poolings import EVERY_TOKEN
from foldviz.options import Options
from foldviz.sources.preview import source_table

COLUMN_FIELDS = ("order", "cyclic", "pair")  # the order comes first, since a cycle may rest on it
_FLAG = re.compile(rf"--(?:{'|'.join(COLUMN_FIELDS)}) ")  # in an example, which a field omits
_PATH_STARTS = ("/", "./", "../", "~")  # any other name may be one on the hub


def spelling_problems(options: Options) -> dict[str, str]:
    """By field: whatever can be told without reading a table, and so at every key."""
    problems = {}
    for name in COLUMN_FIELDS:
        try:
            _ = Options("", **{name: getattr(options, name)}).roles
        except InputError as error:
            problems[name] = _FLAG.sub("", str(error))
    for part in options.parts:
        if part not in PARTS:
            problems["parts"] = str(unknown("part", part, PARTS))
    for name, given in (("encoder", options.encoder), ("adapter", options.adapter)):
        if (
            given
            and given.startswith(_PATH_STARTS)
            and not os.path.exists(os.path.expanduser(given))
        ):
            problems[name] = f"{given} does not exist."
    return problems


def column_problems(options: Options) -> dict[str, str]:
    """By field: a column that the table lacks, or whose values cannot be read as declared. The
    fields must have no `spelling_problems`."""
    table = source_table(options)
    if table is None:
        return {}
    columns = {name: column for name, column in table.columns.items() if column.ndim == 1}
    # A cell may then label each token of its text, so only opening tells the rows' values.
    are_rows_tokens = options.pooling == EVERY_TOKEN or options.table is not None
    check = _check_names if are_rows_tokens else _check_values
    problems = {}
    for name in (name for name in COLUMN_FIELDS if getattr(options, name)):
        alone = Options("", order=() if "order" in problems else options.order)
        try:
            check(columns, replace(alone, **{name: getattr(options, name)}))
        except InputError as error:
            problems[name] = _FLAG.sub("", str(error))
    return problems


def _check_names(columns: Table, options: Options) -> None:
    with_added = columns | dict.fromkeys((POSITION, TOKEN), np.zeros(0))
    for name in sorted(options.roles.columns):
        find_column(with_added, name)


def _check_values(columns: Table, options: Options) -> None:
    """Read only the declared columns, just as opening would."""
    roles = options.roles
    probed_features(
        columns, infer_roles(columns, replace(roles, text=NONE, features=tuple(roles.orders)))
    )
