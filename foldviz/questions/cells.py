"""A cell's measurements, and the one verdict that they give."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foldviz.audit.cells import derive_cell
from foldviz.audit.layer_sample import LayerSample
from foldviz.audit.probing import Probing, probe_features
from foldviz.audit.results import Cell, Diagnosis
from foldviz.audit.searching import Search, is_worth_searching, search_cell
from foldviz.audit.verdicts import NOT_FOUND
from foldviz.core.parallel import each_result
from foldviz.core.progress import report
from foldviz.core.values import Array
from foldviz.find.hidden.shape import Relations
from foldviz.io.notes import named
from foldviz.numerics.probes.trimmed import WIDE
from foldviz.numerics.whitened import MOST_DIMENSIONS
from foldviz.questions.base_study import (
    BaseStudy,
    Output,
    OutputNames,
    layer_sample,
    output_names,
    target_logit,
)
from foldviz.questions.store import MISSING, Measurement, Pending, Question, measured, recent

PROBING = Question("probes", version=4)
SEARCH = Question("search", version=5)
FURTHER_SEARCH = Question("further search", version=5)


class CellKey(NamedTuple):
    """A cell, and which search of it: the usual one, a `deep` one, or one whose `guide` was the
    gradient of some other output."""

    layer: str
    feature: str
    deep: bool = False
    guide: OutputNames = None


@measured(PROBING)
def probed(study: BaseStudy, layer: str, feature: str) -> Probing:
    """All the layer's features that are still unprobed are probed together, which is faster."""
    report(
        f"Probing {layer}", study.layers.index(study.description.checked(layer)), len(study.layers)
    )
    keys = {study.rows.index(name): PROBING.key(layer, name) for name in (feature, *study.features)}
    missing = [at for at in sorted(keys) if study.store.recall(keys[at]) is MISSING]
    sampled = layer_sample(study, layer)
    found = probe_features(sampled.sample.of_features(missing), sampled.basis)
    results = dict(zip(missing, found, strict=True))
    own = results.pop(study.rows.index(feature))
    for at, result in results.items():
        study.store.keep(PROBING, keys[at], result)
    return own


def cell_sample(study: BaseStudy, layer: str, feature: str) -> LayerSample:
    """The layer, with its rows split as they are for this cell."""
    found = probed(study, layer, feature)
    return layer_sample(study, layer).split_for(found)


def held_out_rows(study: BaseStudy, layer: str, feature: str) -> Array:
    """Those that this cell's probes and axes were not fitted on."""
    by_clump = probed(study, layer, feature).clump_split
    if by_clump is None:
        return study.rows.split.test
    return np.sort(np.concatenate(study.rows.probed)[by_clump.parts[2]])


@measured(SEARCH)
def _usual_search(study: BaseStudy, layer: str, feature: str) -> Search:
    return _search(study, CellKey(layer, feature))


@measured(FURTHER_SEARCH)
def _further_search(study: BaseStudy, cell_key: CellKey) -> Search:
    return _search(study, cell_key)


def _search(study: BaseStudy, cell_key: CellKey) -> Search:
    layer, feature, deep, guide = cell_key
    found = probed(study, layer, feature)
    target = target_logit(study, feature, guide)
    return search_cell(
        cell_sample(study, layer, feature), found, study.rows.index(feature), target, deep
    )


def searched(study: BaseStudy, cell_key: CellKey) -> Search | None:
    layer, feature, deep, guide = cell_key
    if not is_worth_searching(probed(study, layer, feature)):
        return None
    return (
        _further_search(study, cell_key) if deep or guide else _usual_search(study, layer, feature)
    )


def locate(
    study: BaseStudy, layer: str, feature: str, output: Output = None, deep: bool = False
) -> CellKey:
    """The search that speaks for a cell: the best that this study has made of it. Another is made
    first if `output` or `deep` asks for it, and no shape has a name yet."""
    usual = CellKey(layer, study.rows.feature(feature).name)
    first = searched(study, usual)
    if first is None or first.has_named_shape:
        return usual
    searched(study, usual._replace(deep=deep and first.is_partial, guide=output_names(output)))
    made = {usual: first} | _further_searches(study, usual)
    return max(made, key=lambda one: (made[one].has_named_shape, made[one].validation, one.deep))


def _further_searches(study: BaseStudy, usual: CellKey) -> dict[CellKey, Search]:
    return {
        usual._replace(deep=deep, guide=output_names(guide)): search
        for ((layer, feature, deep, guide),), search in study.store.asked(FURTHER_SEARCH)
        if (layer, feature) == usual[:2]
    }


def cell_at(study: BaseStudy, cell_key: CellKey) -> Cell:
    layer, feature = cell_key[:2]
    measurements = probed(study, layer, feature), searched(study, cell_key)
    return derive_cell(layer, study.rows.feature(feature), *measurements, cell_count(study))


def cell_count(study: BaseStudy) -> int:
    return len(study.description.layers) * len(study.rows.features)


def diagnosis_at(study: BaseStudy, cell_key: CellKey) -> Diagnosis:
    cell = cell_at(study, cell_key)
    search = searched(study, cell_key)
    if search is None:
        scores = probed(study, *cell_key[:2]).probes.nonlinear
        return Diagnosis(cell, scores if cell.linear else None)
    is_open = search.is_partial and not (cell.shape and cell.shape.is_named)
    can_go_deeper = is_open and not any(one.deep for one in _further_searches(study, cell_key))
    found = Diagnosis(cell, search.scores, search.source, can_go_deeper)
    if cell.shape is None or cell.shape.space is None:
        return found
    return replace(found, candidates=search.candidates, relations=_relations(study, cell_key))


@measured(Question("relations", 2, reads_all_labels=True))
def _relations(study: BaseStudy, cell_key: CellKey) -> Relations:
    search = searched(study, cell_key)
    sampled = cell_sample(study, *cell_key[:2])
    assert search is not None and search.shape is not None
    features = [own := study.rows.index(cell_key.feature), *sampled.other_features(own)]
    sample = replace(sampled.sample.of_features(features), x=search.shape.read(sampled.sample.x))
    return search.shape.relations(sample.binary(), [study.features[at] for at in features])


def unsearched_notes(study: BaseStudy, cells: Iterable[Cell]) -> list[str]:
    """Where a ring or a link could still be hiding."""
    layers: dict[int, dict[str, None]] = {}
    wide: dict[str, None] = {}
    for cell in cells:
        search = (
            None if cell.is_hidden else searched(study, locate(study, cell.layer, cell.feature))
        )
        if search is not None and search.pursued:
            layers.setdefault(search.pursued, {})[cell.layer] = None
        elif search is not None and cell.verdict == NOT_FOUND and cell.rank > WIDE:
            wide[cell.layer] = None
    notes = [
        f"Rings and links were sought only in the widest {width} directions of {named(names)}, "
        "since more directions need more rows. Folds, XORs and shells were sought in up to "
        f"{MOST_DIMENSIONS:,}."
        for width, names in layers.items()
    ]
    if wide:
        notes.append(
            f"Rings and links were sought in every direction of {named(wide)}, but among more than "
            f"{WIDE} directions the search can pass one by."
        )
    return notes


def layer_cells(
    study: BaseStudy, layer: str, features: Sequence[str], deep: bool = False
) -> tuple[Cell, ...]:
    try:
        return tuple(cell_at(study, locate(study, layer, one, deep=deep)) for one in features)
    except Pending:  # one trip to the worker for the whole layer
        return _measure_layer(study, layer, tuple(features), deep)


@recent()
def _measure_layer(
    study: BaseStudy, layer: str, features: tuple[str, ...], deep: bool
) -> tuple[Cell, ...]:
    return layer_cells(study, layer, features, deep)


def audited_cells(
    study: BaseStudy, layers: Sequence[str], features: Sequence[str], deep: bool
) -> tuple[Cell, ...]:
    """One job a layer, here or on other machines."""
    found: dict[str, tuple[Cell, ...]] = {}
    jobs = [(study, layer, features, deep) for layer in layers if features]
    report("Auditing", 0, len(jobs))
    for cells, learned in each_result(_audit_layer, jobs):
        study.store.measurements |= learned
        found[cells[0].layer] = cells
        report(f"Audited {cells[0].layer}", len(found), len(jobs), cells)
    return tuple(cell for layer in layers for cell in found.get(layer, ()))


def _audit_layer(
    study: BaseStudy, layer: str, features: Sequence[str], deep: bool
) -> tuple[tuple[Cell, ...], dict[str, Measurement]]:
    known = set(study.store.measurements)
    cells = layer_cells(study, layer, features, deep)
    return cells, study.store.beyond(known)
