"""The view that best shows a cell, and views as text for the command line."""

import json
from dataclasses import replace

from foldviz.errors import InputError, reading
from foldviz.study import Study
from foldviz.values import plain
from foldviz.view import (
    FEATURE,
    Axes,
    Patch,
    SecondPicture,
    View,
    view_from_json,
    view_to_json,
)


def first_view(study: Study) -> View:
    """What can be shown before anything has been probed."""
    return View(study.layers[len(study.layers) // 2], next(iter(study.features), None))


def view_of(study: Study, layer: str | None = None, feature: str | None = None) -> View:
    """A cell on its own subspace. What is not named is taken from a saved view, or else from
    the most striking cell."""
    if layer is None and feature is None and study.view is not None:
        return study.view
    if not study.features:
        return View(study.description.checked(layer or first_view(study).layer))
    if layer is None or feature is None:
        cell = study.audit(layer, feature).most_striking
        assert cell is not None
        layer, feature = cell.layer, cell.feature
    return View(study.description.checked(layer), study.rows.feature(feature).name, Axes(FEATURE))


def view_to_text(view: View) -> str:
    return json.dumps(plain(view_to_json(view)), separators=(",", ":"), ensure_ascii=False)


def view_from_text(text: str) -> View:
    with reading("--view", "the JSON of a view"):
        view = view_from_json(json.loads(text))
    if not isinstance(view, View):
        raise InputError("--view takes the JSON object that “Copy command” gives.")
    return view


def second_model_picture(layer: str, other: Study) -> SecondPicture:
    """The same layer of another model, or its first if it has none of that name."""
    return SecondPicture(None if layer in other.layers else other.layers[0])


def at_cell(view: View, layer: str, feature: str | None) -> View:
    """`view` moved to a cell and turned to its subspace, keeping the selection, text and filter."""
    output = view.output if feature == view.feature else None
    moved = View(layer, feature, Axes(FEATURE), patch=Patch(scope=view.patch.scope), output=output)
    return replace(
        moved,
        selection=view.selection,
        text=view.text,
        filter=replace(view.filter, outcome=None),
        twin=view.twin,
    )
