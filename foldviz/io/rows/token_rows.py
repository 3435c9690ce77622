"""Rows that are tokens: each with its position, its context, and its input's side of the split."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.core.variables.categorical import Categorical
from foldviz.io.arrays.duplicates import Duplicates
from foldviz.io.classes import MAX_CLASSES
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, notes_of
from foldviz.io.rows.roles import NONE, Roles
from foldviz.io.rows.rows import Rows, make_rows
from foldviz.io.rows.token_labels import token_columns
from foldviz.io.rows.tokenised import Tokenised
from foldviz.io.splits import subsample
from foldviz.io.tables.cells import keeping_lists
from foldviz.io.tables.table import as_table

POSITION = "position"
TOKEN = "token"
_BEFORE = 40  # characters of context; the larger share, since a decoder sees only what came before
_AFTER = 16  # characters; enough to finish a word or two
_EXPLAINED = 0.9  # the R² from which a label is said to follow from the token alone
_FEWEST_SEEN = 30  # held-out rows whose token was in training; fewer give too noisy an R²
_MOST_COMPARED = 100_000  # rows of each part, which bounds the time that this check takes


def make_token_rows(
    labels: Mapping[str, Any],
    inputs: Sequence[Tokenised],
    kept: Array,
    identities: Array,
    roles: Roles,
    seed: int,
) -> Rows:
    """`kept` says which of all the inputs' tokens are rows. Inputs that are the same have the same
    one of `identities`."""
    if not kept.any():
        raise InputError("No token is left once padding and a decoder's first token stay out.")
    check_size("The tokens", int(kept.sum()))
    owner = _owners(inputs)[kept]
    table = token_columns(labels, inputs)
    built_in = {POSITION: np.concatenate([tokens.positions for tokens in inputs])}
    if len(inputs[0].names):
        names = np.array(list(chain.from_iterable(tokens.names for tokens in inputs)), object)
        built_in[TOKEN] = names if isinstance(names[0], str) else names.astype(float)
    built_in = {name: column for name, column in built_in.items() if name not in table}
    columns = WithNotes(
        {name: column[kept] for name, column in (table | built_in).items()}, table.notes
    )
    roles = replace(roles, text=NONE, unprobed=tuple(built_in))
    rows = make_rows(columns, len(owner), roles, seed, inputs=identities[owner])
    rows = replace(rows, inputs=owner, by_token=_explained_by_token(rows))
    notes = [f"Each row is one token, of {len(inputs):,} inputs, each on one side of the split."]
    notes += [rows.token_remark(name) for name in rows.by_token]
    rows = replace(rows, notes=(*notes, *rows.notes))
    if inputs[0].text is None:
        return rows
    in_context = WithNotes(rows.columns)
    contexts = list(chain.from_iterable(map(_contexts, inputs)))
    in_context.absorb({"context": np.array(contexts, object)[kept]})
    return replace(rows, columns=dict(in_context), text_column=list(in_context)[-1])


def _owners(inputs: Sequence[Tokenised]) -> Array:
    """For each token, its input."""
    return np.arange(len(inputs)).repeat([len(tokens.real) for tokens in inputs])


def _contexts(tokens: Tokenised) -> Iterator[str]:
    assert tokens.text is not None and tokens.spans is not None
    text = tokens.text.replace("\n", "↵")
    for name, (start, end) in zip(tokens.names, tokens.spans.tolist(), strict=True):
        before, after = text[max(0, start - _BEFORE) : start], text[end : end + _AFTER]
        ellipsis = "…" if start > _BEFORE else ""
        yield f"{ellipsis}{before}[[{text[start:end] or name}]]{after}"


def _explained_by_token(rows: Rows) -> dict[str, float]:
    """The labels that a lookup table of tokens predicts, with its R² on held-out rows."""
    if TOKEN not in rows.columns:
        return {}
    numbering: dict[Any, int] = {}
    tokens = np.array(
        [numbering.setdefault(token, len(numbering)) for token in rows.columns[TOKEN].tolist()]
    )
    explained = {}
    for name in (name for name in rows.columns if name != TOKEN):
        with suppress(InputError):
            variable = rows.variable(name)
            if isinstance(variable, Categorical) and len(variable.levels) > 5 * MAX_CLASSES:
                continue
            train, test = (
                subsample(part[variable.known[part]], _MOST_COMPARED)
                for part in (rows.split.train, rows.split.test)
            )
            seen, codes = np.unique(tokens[train], return_inverse=True)
            test = test[np.isin(tokens[test], seen)]
            if len(test) < _FEWEST_SEEN:
                continue
            known, truth = (variable.encoding(variable.values[part]) for part in (train, test))
            sums = np.column_stack([np.bincount(codes, target) for target in known.T])
            means = sums / np.bincount(codes)[:, None]
            predicted = means[np.searchsorted(seen, tokens[test])]
            missed = np.square(truth - predicted).mean(0).sum()
            if missed < (1 - _EXPLAINED) * truth.var(0).sum():
                explained[name] = float(1 - missed / truth.var(0).sum())
    return explained


def input_identities(inputs: Sequence[Tokenised], kept: Array, duplicates: Duplicates) -> Array:
    """Equal for inputs whose rows are all the same."""
    owner = _owners(inputs)[kept]
    sums = np.zeros(len(inputs), np.uint64)
    np.add.at(sums, owner, np.sum(duplicates.hashes, axis=0))
    return np.unique(sums, return_inverse=True)[1]


def raw_columns(labels: Any) -> WithNotes[Any]:
    """Labels as a caller gives them, with lists and functions left whole."""
    if labels is None or isinstance(labels, Mapping):
        return WithNotes(labels, notes_of(labels))
    if callable(labels):
        return WithNotes({"label": labels})
    with keeping_lists():
        return WithNotes(table := as_table(labels), notes_of(table))
