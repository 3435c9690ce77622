"""A model's table of token or position embeddings, with the user's labels joined to it."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.rows.roles import NONE
from foldviz.io.rows.rows import make_rows
from foldviz.io.rows.token_rows import POSITION, TOKEN
from foldviz.io.tables.cells import as_texts
from foldviz.io.tables.table import read_columns
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.table import open_table
from foldviz.options import ROW_OPTIONS, Options
from foldviz.study import Study


def open_embeddings(title: str, checkpoint: Checkpoint, options: Options) -> Study:
    options.refuse_all_but(
        ("data", *ROW_OPTIONS, "table", "adapter", "untrained", "dtype"), "a table of embeddings"
    )
    network, names = open_table(checkpoint, options.table or "")
    count = len(network.outputs())
    key, own = (TOKEN, as_texts(names)) if names else (POSITION, np.arange(count, dtype=float))
    table = WithNotes({key: own})
    if options.data:
        table.absorb(_joined(read_columns(Path(options.data), None, "label"), key, own, options))
    roles = replace(options.roles, text=key if names else NONE, unprobed=(key,))
    rows = make_rows(table, count, roles, options.seed)
    return Study(f"{title} {options.table}", network, rows, options, options.device)


def _joined(labels: WithNotes[Array], key: str, own: Array, options: Options) -> WithNotes[Array]:
    """A word labels its token both with and without a leading space, unless it has one itself."""
    names = (options.text,) if options.text else (key, "word", "text")
    column = next(
        (one for name in names for one in labels if one.casefold() == name.casefold()), None
    )
    if column is None:
        raise InputError(f"{options.data} needs a column named {key}, or one named with --text.")
    cells, rows_of = labels.pop(column), defaultdict(list)
    given = [one if isinstance(one, str) else f"{one:.15g}" for one in cells.tolist()]
    for row, name in enumerate(own.tolist()):
        spelt = name if isinstance(name, str) else f"{name:.0f}"
        for form in {spelt, spelt.removeprefix(" ")}:
            rows_of[form].append(row)
    # A tokenizer that knows no capitals would have lowered the word too.
    is_uncased = not any(name.isalpha() and name != name.lower() for name in rows_of)
    given = [name.lower() if is_uncased and name not in rows_of else name for name in given]
    line = np.full(len(own), -1)
    for at in sorted(range(len(given)), key=lambda at: given[at].startswith(" ")):
        earlier = {
            first
            for first in line[rows_of[given[at]]].tolist()
            if first >= 0 and given[first] == given[at]
        }
        if any(str(one[first]) != str(one[at]) for first in earlier for one in labels.values()):
            raise InputError(
                f"In {options.data}, {given[at]!r} stands twice, with different labels."
            )
        line[rows_of[given[at]]] = at
    if not (line >= 0).any():
        raise InputError(
            f"Nothing in the column {column!r} of {options.data} is one of the model's {key}s."
        )
    joined = {
        name: np.append(one, "" if one.dtype == object else np.nan)[line]
        for name, one in labels.items()
        if one.ndim == 1
    }
    notes = [f"{np.sum(line >= 0):,} of the {len(own):,} {key}s have labels.", *labels.notes]
    return WithNotes(
        joined,
        notes
        + left_out([name for name in given if not rows_of[name]], f"not one {key} of this model"),
    )
