"""Converting what releases 0.1.0 and 0.2.0 saved to format 2. No other code knows format 1.

A migration is frozen. It builds values by their tags, and imports nothing of the analysis, so no
change to a method can change what an old study says.
"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

from foldviz.core.values import build_value
from foldviz.core.variables.binary import Binary
from foldviz.io.cache.archive import read_value
from foldviz.io.classes import classes_of
from foldviz.io.rows.meanings import numeric_variable
from foldviz.io.rows.readings import Reading
from foldviz.io.rows.rows import Rows
from foldviz.io.splits import probed_parts

_VIEW_PARTS = ("View", "Axes", "Colour", "Patch", "Filter", "Camera", "Twin")
_RESHAPED = (
    "SavedStudy",
    "Rows",
    "Feature",
    "Bookmark",
    "LayerProbes",
    "Diagnosis",
    "Cell",
    "Shape",
)


def read_format_1(path: Path) -> tuple[Any, dict[str, Any]]:
    """The document, and apart from it the results, whose conversion needs the study's layers."""
    old = read_value(path, _build)
    document = {
        "name": old.name,
        "network": old.network,
        "rows": _rows(old.rows),
        "measurements": {},
        "view": old.view,
        "bookmarks": tuple((bookmark.name, bookmark.view) for bookmark in old.bookmarks),
    }
    return build_value("SavedStudy", document), old.results


def _build(tag: str, content: dict[str, Any]) -> Any:
    if tag in _VIEW_PARTS:
        return content
    if tag in _RESHAPED:
        return SimpleNamespace(**content)
    content = {key: one for key, one in content.items() if key not in ("is_live", "pulled_apart")}
    if content.get("transformer"):
        content["transformer"] = {"date": None, "counts_first": True} | content["transformer"]
    return build_value(tag, content)


def _rows(old: Any) -> Rows:
    features = tuple(
        numeric_variable(one.name, Reading(classes_of(old.columns[one.column])))
        if one.numeric
        else Binary(one.name, one.values, one.column, one.present, one.absent)
        for one in old.features
    )
    probed = probed_parts(old.split, features)
    return Rows(old.columns, old.text_column, features, old.split, probed, old.notes, old.seed)
