"""Which rows a view shows."""

import re
from dataclasses import replace

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.values import Array
from foldviz.questions.cells import held_out_rows
from foldviz.questions.store import recent
from foldviz.scene.colouring import FROM_OUTPUTS, colour_rows, followed_by
from foldviz.study import Study
from foldviz.view import FEATURE, LINK, Colour, View

OUTCOMES = ("predicted", "not predicted", "wrong", "right")
_MOST_SEARCHED_AT_ONCE = 30_000  # rows; a longer search would stall the window, so uses a worker


def unseen_rows(study: Study, view: View) -> Array:
    """The held-out rows, which for axes that were fitted to a cell are that cell's own."""
    if view.axes.kind in (FEATURE, LINK) and view.feature is not None:
        return held_out_rows(study, view.layer, view.feature)
    return study.rows.split.test


def filtered_rows(study: Study, view: View, held_out: bool = False) -> Array:
    """The rows that pass the view's filter. `held_out` applies if the filter leaves that open."""
    wanted = view.filter
    keep = np.ones(len(study.rows), bool)

    def only(rows: Array | list[int]) -> Array:
        mask = np.zeros(len(keep), bool)
        mask[rows] = True
        return mask

    if held_out if wanted.held_out is None else wanted.held_out:
        keep &= only(unseen_rows(study, view))
    if wanted.isolated is not None:
        keep &= only(study.rows.checked(wanted.isolated))
    if wanted.search:
        keep &= matching(study, wanted.search, wanted.regex)
    if wanted.label is not None:
        keep &= study.rows.feature(wanted.label[0]).classes == wanted.label[1]
    if wanted.hidden and wanted.hidden_by:
        outputs = study.network.outputs() if wanted.hidden_by.kind in FROM_OUTPUTS else None
        coloured = replace(view, colour=wanted.hidden_by)
        classes = colour_rows(study, coloured, np.arange(len(keep)), outputs, None).classes
        keep &= ~np.isin(classes, wanted.hidden)
    if wanted.outcome is not None:
        if wanted.outcome not in OUTCOMES:
            raise unknown("outcome", wanted.outcome, OUTCOMES)
        called = followed_by(study, view).verdict(study.network.outputs())
        labels = study.rows.feature(view.feature or "").classes
        masks = (called, ~called, labels == ~called, labels == called)  # in the order of OUTCOMES
        keep &= masks[OUTCOMES.index(wanted.outcome)]
    return np.flatnonzero(keep)


# A regular expression can run for ever, so the window always leaves it to a worker.
@recent(costly=lambda study, search, regex: regex or len(study.rows) > _MOST_SEARCHED_AT_ONCE)
def matching(study: Study, search: str, regex: bool) -> Array:
    """Case is ignored. With no column of texts, every column of words is searched."""
    try:
        find_in = re.compile(search if regex else re.escape(search), re.IGNORECASE).search
    except re.error as error:
        raise InputError(f"That is not a regular expression: {error.msg}.") from error
    texts = study.rows.texts
    hits = np.zeros(len(study.rows), bool)
    for column in study.rows.columns.values() if texts is None else [texts]:
        if column.dtype == object:
            hits |= np.fromiter((find_in(cell) is not None for cell in column), bool, len(column))
    return hits


def named_colour(view: View) -> Colour:
    """The view's colouring, in a form that means the same when its feature changes."""
    is_followed = view.output and view.colour.kind in FROM_OUTPUTS
    return (
        view.colour if is_followed else replace(view.colour, name=view.colour.name or view.feature)
    )


def toggled(view: View, code: int) -> View:
    """The view with one class of its colouring hidden, or shown again if it was hidden."""
    by = named_colour(view)
    old = view.filter
    was_hidden = set(old.hidden) if old.hidden_by == by else set()
    hidden = tuple(sorted(was_hidden ^ {code}))
    return replace(view, filter=replace(old, hidden=hidden, hidden_by=by if hidden else None))
