"""Which of the table's columns are fitted together with a variable."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds.others import MOST_TERMS, Column
from foldviz.io.classes import is_id
from foldviz.questions.base_study import BaseStudy, variable
from foldviz.questions.store import recent
from foldviz.view import NO_COLUMN


def columns_beside(
    study: BaseStudy, shown: Variable, asked_for: tuple[str, ...], rows: Array
) -> tuple[Column, ...]:
    """Those `asked_for`, or else all the others."""
    if asked_for == (NO_COLUMN,) and NO_COLUMN not in study.rows.columns:
        return ()
    if asked_for:
        return tuple(_asked_for(study, shown, name, rows) for name in asked_for)
    own = {part.name for part in shown.numbers}
    own |= {feature.column for feature in study.rows.features if feature.name in own}
    return tuple(one.of_rows(rows) for one in _label_columns(study) if one.name not in own)


@recent(costly=False)
def _label_columns(study: BaseStudy) -> list[Column]:
    """Texts and ids say nothing of other rows. A selection was made by looking at a layer, so to
    take it out would bend the shape that it was drawn on."""
    rows = study.rows
    columns = []
    for name in rows.columns:
        if name not in (rows.text_column, *rows.selections) and not is_id(name):
            with suppress(InputError):
                columns.append(_column(rows.variable(name)))
    return [one for one in columns if one.size <= min(MOST_TERMS, len(rows) / 2)]


def _column(other: Variable) -> Column:
    """A missing value is a class of its own, or the least number."""
    filled = np.nan_to_num(other.values, nan=np.nanmin(other.values, initial=0) - 1)
    codes = np.unique(filled, axis=0, return_inverse=True)[1]
    is_quantity = other.is_ordered and filled.ndim == 1
    return Column(other.name, codes, filled.astype(float) if is_quantity else None)


def _asked_for(study: BaseStudy, shown: Variable, name: str, rows: Array) -> Column:
    column = _column(variable(study, name)).of_rows(rows)
    if column.name == shown.name:
        raise InputError(f"{name} cannot be taken out of its own shape.")
    values = shown.values[rows]
    distinct = len(np.unique(np.column_stack([column.codes, values]), axis=0))
    if column.count > 1 and distinct == len(np.unique(values, axis=0)) < len(rows):
        raise InputError(
            f"Each value of {shown.name} has one value of {name}, so it cannot be taken out."
        )
    if column.size > MOST_TERMS:
        raise InputError(f"{name} has over {MOST_TERMS} classes: too many to take out.")
    return replace(column, is_asked_for=True)
