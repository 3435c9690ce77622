"""A model's table of token or position embeddings, with the user's labels joined to it."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.rows.roles import NONE
from foldviz.io.rows.rows import make_rows
from foldviz.io.rows.token_rows import POSITION, TOKEN
from foldviz.io.tables.cells import as_texts
from foldviz.io.tables.given import read_data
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
    key = TOKEN if names else POSITION
    entries = as_texts(names) if names else np.arange(count, dtype=float)
    table = WithNotes({key: entries})
    if options.data:
        labels = read_data(options.data)
        table.absorb(_joined(labels, key, entries, options))
    roles = replace(options.roles, text=key if names else NONE, unprobed=(key,))
    rows = make_rows(table, count, roles, options.seed)
    reopening = options if options.source else None
    return Study(f"{title} {options.table}", network, rows, reopening, options.device)


def _joined(
    labels: WithNotes[Array], key: str, entries: Array, options: Options
) -> WithNotes[Array]:
    """A word labels its token both with and without a leading space, unless it has one itself."""
    names = (options.text,) if options.text else (key, "word", "text")
    column = next(
        (heading for name in names for heading in labels if heading.casefold() == name.casefold()),
        None,
    )
    if column is None:
        raise InputError(f"{options.data} needs a column named {key}, or one named with --text.")
    cells = labels.pop(column)
    rows_of = defaultdict(list)
    given = [cell if isinstance(cell, str) else f"{cell:.15g}" for cell in cells.tolist()]
    for row, name in enumerate(entries.tolist()):
        spelt = name if isinstance(name, str) else f"{name:.0f}"
        for form in {spelt, spelt.removeprefix(" ")}:
            rows_of[form].append(row)
    # A tokenizer that knows no capitals would have lowered the word too.
    is_uncased = not any(name.isalpha() and name != name.lower() for name in rows_of)
    given = [name.lower() if is_uncased and name not in rows_of else name for name in given]
    label_row = np.full(len(entries), -1)
    for at in sorted(range(len(given)), key=lambda at: given[at].startswith(" ")):
        earlier = {
            first
            for first in label_row[rows_of[given[at]]].tolist()
            if first >= 0 and given[first] == given[at]
        }
        if any(
            str(values[first]) != str(values[at]) for first in earlier for values in labels.values()
        ):
            raise InputError(
                f"In {options.data}, {given[at]!r} stands twice, with different labels."
            )
        label_row[rows_of[given[at]]] = at
    if not (label_row >= 0).any():
        raise InputError(
            f"Nothing in the column {column!r} of {options.data} is one of the model's {key}s."
        )
    joined = {
        name: np.append(values, "" if values.dtype == object else np.nan)[label_row]
        for name, values in labels.items()
        if values.ndim == 1
    }
    notes = [
        f"{np.sum(label_row >= 0):,} of the {len(entries):,} {key}s have labels.",
        *labels.notes,
    ]
    unmatched = [name for name in given if not rows_of[name]]
    notes += left_out(unmatched, f"not one {key} of this model")
    return WithNotes(joined, notes)
