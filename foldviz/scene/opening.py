"""The view that best shows a cell, and views as text for the command line."""

import json
from dataclasses import fields, replace
from typing import Any

from foldviz.errors import InputError, reading
from foldviz.study import Study
from foldviz.values import plain
from foldviz.view import FEATURE, Axes, Camera, Colour, Filter, Patch, Twin, View

_PARTS = {
    "axes": Axes,
    "colour": Colour,
    "patch": Patch,
    "filter": Filter,
    "camera": Camera,
    "twin": Twin,
}


def first_view(study: Study) -> View:
    """What can be shown before anything has been probed."""
    return View(study.layers[len(study.layers) // 2], next(iter(study.features), None))


def view_of(study: Study, layer: str | None = None, feature: str | None = None) -> View:
    """A cell on its own subspace. What is not named is taken from a saved view, or else from
    the most striking cell."""
    if layer is None and feature is None and study.view is not None:
        return study.view
    if not study.features:
        return View(study.site(layer or first_view(study).layer).layer)
    if layer is None or feature is None:
        cell = study.audit(layer, feature).most_striking
        assert cell is not None
        layer, feature = cell.layer, cell.feature
    return View(study.site(layer).layer, study.rows.feature(feature).name, Axes(FEATURE), deep=True)


def view_to_text(view: View) -> str:
    """JSON for whatever differs from the defaults."""

    def changes(part: Any) -> Any:
        if type(part) not in (View, *_PARTS.values()):
            return plain(part)
        return {
            field.name: changes(getattr(part, field.name))
            for field in fields(part)
            if getattr(part, field.name) != field.default
        }

    return json.dumps(changes(view), separators=(",", ":"), ensure_ascii=False)


def view_from_text(text: str) -> View:
    def built(kind: Any, content: Any) -> Any:
        if isinstance(content, dict):
            return kind(**{name: built(_PARTS.get(name), part) for name, part in content.items()})
        return (
            tuple(built(None, part) for part in content) if isinstance(content, list) else content
        )

    with reading("--view", "the JSON of a view"):
        view = built(View, json.loads(text))
    if not isinstance(view, View):
        raise InputError("--view takes the JSON object that “Copy command” gives.")
    return view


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
