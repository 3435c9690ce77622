"""Opening the studies that releases 0.1.0 and 0.2.0 saved. No other code knows their format."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from foldviz.audit.power import Tally
from foldviz.audit.probing import MLP_PROBE, Probing, contrast_on, probing
from foldviz.audit.searching import Search
from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc
from foldviz.core.values import build_value
from foldviz.core.variables.binary import Binary
from foldviz.find.hidden.fits import FormulaShape
from foldviz.find.hidden.fold import Fold, SlantedFold
from foldviz.find.hidden.link import Link
from foldviz.find.hidden.masked import Masked
from foldviz.find.hidden.ring import Ring
from foldviz.find.hidden.shape import HiddenShape, Relations
from foldviz.find.hidden.shell import Shell
from foldviz.find.hidden.unnamed import Unnamed
from foldviz.find.hidden.xor import Xor
from foldviz.io.cache.archive import read_value
from foldviz.io.classes import classes_of
from foldviz.io.rows.meanings import numeric_variable
from foldviz.io.rows.readings import Reading
from foldviz.io.rows.rows import Rows
from foldviz.io.splits import probed_parts
from foldviz.numerics.frames import project
from foldviz.numerics.probes.grid import Probes
from foldviz.numerics.probes.sample import Sample, make_sample
from foldviz.questions.base_study import output_names
from foldviz.questions.cells import FURTHER_SEARCH, PROBING, SEARCH, cell_at, locate, probed
from foldviz.questions.store import QUESTIONS, Measurement
from foldviz.storage.document import SavedStudy
from foldviz.study import Study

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
# The question that took the place of each old function.
_ABOUT_A_CELL = {
    "frame": "frame",
    "evidence": "evidence",
    "complexity": "complexity",
    "link": "link",
    "use": "use",
    "sweep": "τ sweep",
    "circuit": "circuit",
    "surface": "surface",
}
_SAME_ARGUMENTS = {
    "cross_validate": "folds",
    "class_ring": "class ring",
    "overview": "t-SNE",
}


def read_format_1(path: Path) -> tuple[SavedStudy, dict[str, Any]]:
    """The study in today's form, and its results, which `adopt_results` takes once it is open."""
    old = read_value(path, _build)
    bookmarks = tuple((one.name, one.view) for one in old.bookmarks)
    return SavedStudy(old.name, old.network, _rows(old.rows), {}, old.view, bookmarks), old.results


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


def adopt_results(study: Study, results: dict[str, Any], method: int) -> None:
    """Results were keyed by a function's name and arguments. `method` was the version of all."""
    asked = [(*json.loads(key), result) for key, result in results.items()]

    def keep(tag: str, arguments: Sequence[Any], result: Any, overrides: bool = True) -> None:
        question = QUESTIONS[tag]
        version = method if tag in (PROBING.tag, SEARCH.tag, FURTHER_SEARCH.tag) else 1
        key = question.key(*arguments)
        if overrides or key not in study.store.measurements:
            study.store.measurements[key] = Measurement(
                tag, version, question.reads_all_labels, result
            )

    def named(function: str) -> list[tuple[list[Any], Any]]:
        return [(arguments, result) for name, arguments, result in asked if name == function]

    for (layer,), old in named("probes"):
        for at, feature in enumerate(study.features):
            keep(PROBING.tag, (layer, feature), _probing(old, at, _labels(study, feature)))
    for (layer, feature, output, deep), old in named("diagnosis"):
        if old.scores is not None:
            search, is_further = _search(study, old), bool(output or deep)
            keep(SEARCH.tag, (layer, feature), search, overrides=not is_further)
            if is_further:
                keep(FURTHER_SEARCH.tag, [(layer, feature, deep, output)], search)
    for (layer, feature, output, deep), old in named("diagnosis"):
        if old.subspace is not None:
            cell_key = locate(study, layer, feature)
            relations = Relations(old.side, old.harmonics, old.shares_plane_with)
            keep("relations", [cell_key], relations, cell_key[2:] == (deep, output_names(output)))
    for (layer, feature, _, _, raw), space in named("subspace"):
        if raw or cell_at(study, locate(study, layer, feature)).shape is None:
            keep("raw axis" if raw else "linear axis", (layer, feature), space)
    for name, arguments, result in asked:
        if name == "power":
            keep(name, arguments[:2], {shape: Tally(int(hit), 1) for shape, hit in result.items()})
        elif name in _SAME_ARGUMENTS:
            keep(_SAME_ARGUMENTS[name], arguments, result)
        elif name in _ABOUT_A_CELL:
            layer, feature, *rest = arguments
            cell_key, deep = locate(study, layer, feature), rest.pop() if rest else True
            rest = [] if name == "frame" else rest
            keep(_ABOUT_A_CELL[name], (cell_key, *rest), result, overrides=deep == cell_key.deep)


def _labels(study: Study, feature: str) -> Sample:
    """A sample with no units."""
    nothing = np.zeros((len(study.rows), 0), np.float32)
    rows = replace(study.rows, features=(study.rows.feature(feature),))
    return make_sample(nothing, rows, rows.probed)


def _probing(old: Any, at: int, sample: Sample) -> Probing:
    known = ~np.isnan(sample.y[sample.test])
    probes = Probes(
        old.linear[at, known],
        old.nonlinear[at, known],
        float(old.linear_validation[at]),
        float(old.nonlinear_validation[at]),
        old.centre,
        old.directions[:, at],
        float(old.biases[at]),
        old.live_units,
        old.rank,
    )
    return probing(probes, sample.only(0))


def _search(study: Study, old: Any) -> Search:
    cell = old.cell
    linear = probed(study, cell.layer, cell.feature).probes.linear
    found = contrast_on(_labels(study, cell.feature).only(0), linear, old.scores)
    shape = Unnamed() if old.subspace is None else _shape(study, old)
    reader, validation = cell.reader or MLP_PROBE, found.nonlinear.value
    return Search(
        reader,
        old.scores,
        validation,
        found,
        old.search,
        old.can_go_deeper,
        shape,
        old.candidates,
        cell.note,
    )


def _shape(study: Study, old: Any) -> HiddenShape:
    name, space = old.cell.shape.name, old.subspace
    if name == "link":
        return Link(old.linking.number, old.linking, old.linking.loops, space=space)
    if name == "masked":
        return Masked(old.outliers, space=space)
    # The rest of each read-out was not saved, and follows from the training rows.
    feature, rows = study.rows.feature(old.cell.feature), study.rows.probed[0]
    rows = rows[feature.known[rows]]
    points, labels = project(study.activations(old.cell.layer)[rows], space), feature.classes[rows]
    if name == "unnamed":
        return Unnamed(points / space.spread, labels, space.spread, space=space)
    if name == "fold" and space.size > 1:
        terms = np.column_stack([np.abs(points[:, 0]), points[:, 1], np.ones(len(points))])
        across, up, _ = np.linalg.lstsq(terms, labels)[0].tolist()
        return SlantedFold((across, up), space=space)
    shapes: dict[str, FormulaShape] = {"fold": Fold(), "xor": Xor(), "shell": Shell()}
    shape = replace(shapes.get(name) or Ring(old.cell.shape.harmonic), space=space)
    return replace(shape, sign=float(np.sign(auc(shape.score(points), labels) - AUC.chance)))
