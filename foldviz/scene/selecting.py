"""Which rows a view shows."""

import re

import numpy as np

from foldviz.errors import InputError, unknown
from foldviz.scene.colouring import followed_by
from foldviz.store import recent
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import View

OUTCOMES = ("predicted", "not predicted", "wrong", "right")


def filtered_rows(study: Study, view: View, held_out: bool = False) -> Array:
    """`held_out` is what applies where the filter does not say."""
    wanted, keep = view.filter, np.ones(len(study.rows), bool)

    def only(rows: Array | list[int]) -> Array:
        mask = np.zeros(len(keep), bool)
        mask[rows] = True
        return mask

    if held_out if wanted.held_out is None else wanted.held_out:
        keep &= only(study.rows.split.test)
    if wanted.isolated is not None:
        keep &= only(study.rows.checked(wanted.isolated))
    if wanted.search:
        keep &= matching(study, wanted.search, wanted.regex)
    if wanted.label is not None:
        keep &= study.rows.feature(wanted.label[0]).classes == wanted.label[1]
    if wanted.outcome is not None:
        if wanted.outcome not in OUTCOMES:
            raise unknown("outcome", wanted.outcome, OUTCOMES)
        called = followed_by(study, view).verdict(study.network.outputs())
        labels = study.rows.feature(view.feature or "").classes
        keep &= (called, ~called, labels == ~called, labels == called)[
            OUTCOMES.index(wanted.outcome)
        ]
    return np.flatnonzero(keep)


# A regular expression can run for ever, so the window sends it away.
@recent(costly=lambda study, search, regex: regex or len(study.rows) > 30_000)
def matching(study: Study, search: str, regex: bool) -> Array:
    """Case is ignored. With no column of texts, every column of words is searched."""
    try:
        found = re.compile(search if regex else re.escape(search), re.IGNORECASE).search
    except re.error as error:
        raise InputError(f"That is not a regular expression: {error.msg}.") from error
    texts, hits = study.rows.texts, np.zeros(len(study.rows), bool)
    for column in study.rows.columns.values() if texts is None else [texts]:
        if column.dtype == object:
            hits |= np.fromiter((found(cell) is not None for cell in column), bool, len(column))
    return hits
