"""What stands behind a cell's verdict, and how two models differ."""

from dataclasses import replace

import numpy as np

from foldviz.audit.comparison import Difference, difference, unpaired_difference
from foldviz.audit.evidence import Evidence, cross_validate, gather_evidence, measure_complexity
from foldviz.audit.layer_sample import LayerSample
from foldviz.audit.links import LinkReport, find_link
from foldviz.audit.power import Tally, measure_power
from foldviz.audit.results import Diagnosis
from foldviz.audit.transfer import MOST_VALUES, Transfer, measure_transfer
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.variable import Feature
from foldviz.io.classes import classes_of
from foldviz.numerics.probes.complexity import Complexity
from foldviz.numerics.probes.grid import Probes
from foldviz.questions.base_study import BaseStudy
from foldviz.questions.cells import (
    CellKey,
    cell_count,
    cell_sample,
    diagnosis_at,
    locate,
    probed,
    searched,
)
from foldviz.questions.store import Question, measured


def _probes_at(study: BaseStudy, cell_key: CellKey) -> Probes:
    probes = probed(study, *cell_key[:2]).probes
    search = searched(study, cell_key)
    return (
        probes if search is None or search.linear is None else replace(probes, linear=search.linear)
    )


def _materials(study: BaseStudy, cell_key: CellKey) -> tuple[LayerSample, Probes, int, Diagnosis]:
    layer, feature = cell_key[:2]
    diagnosis = diagnosis_at(study, cell_key)
    probes = _probes_at(study, cell_key)
    return cell_sample(study, layer, feature), probes, study.rows.index(feature), diagnosis


@measured(Question("evidence", 3, reads_all_labels=True))
def evidence_at(study: BaseStudy, cell_key: CellKey) -> Evidence:
    return gather_evidence(*_materials(study, cell_key))


@measured(Question("complexity"))
def complexity_at(study: BaseStudy, cell_key: CellKey) -> Complexity:
    return measure_complexity(*_materials(study, cell_key))


@measured(Question("folds"))
def fold_scores(study: BaseStudy, layer: str, feature: str) -> dict[str, Array]:
    sampled, _, index, diagnosis = _materials(study, CellKey(layer, feature))
    return cross_validate(sampled, index, diagnosis)


@measured(Question("power", 3, reads_all_labels=True))
def planted_found(study: BaseStudy, layer: str, feature: str) -> dict[str, Tally]:
    index = study.rows.index(feature)
    return measure_power(cell_sample(study, layer, feature), index, cell_count(study))


@measured(Question("link", version=2))
def link_at(study: BaseStudy, cell_key: CellKey) -> LinkReport:
    sampled, _, index, diagnosis = _materials(study, cell_key)
    return find_link(sampled, index, diagnosis)


@measured(Question("transfer", version=2))
def transfer_across(study: BaseStudy, layer: str, feature: str, across: str) -> Transfer:
    sample = cell_sample(study, layer, feature).sample.only(study.rows.index(feature))
    return measure_transfer(layer, feature, across, sample, classes_of(study.rows.column(across)))


def differences(study: BaseStudy, other: BaseStudy) -> tuple[Difference, ...]:
    """Each cell that the two share, as `other` minus `study`."""
    if other.rows.fingerprint() != study.rows.fingerprint():
        raise InputError("Models are compared on the same rows, labels and split; these differ.")
    layers = [layer for layer in study.layers if layer in other.layers]
    if not layers:
        raise InputError("The two models have no layer name in common.")
    pairs = ((layer, feature) for layer in layers for feature in study.rows.features)
    return tuple(filter(None, (_difference((study, other), *pair) for pair in pairs)))


def _difference(
    studies: tuple[BaseStudy, BaseStudy], layer: str, feature: Feature
) -> Difference | None:
    addresses = [(one, locate(one, layer, feature.name)) for one in studies]
    first, second = (diagnosis_at(*one) for one in addresses)
    if first.scores is None or second.scores is None:
        return None
    if any(probed(one, layer, feature.name).clump_split for one in studies):
        return unpaired_difference(first.cell, second.cell)
    linear = [_probes_at(*one).linear for one in addresses]
    test = studies[0].rows.probed[2]
    scores = np.array([linear[0], first.scores, linear[1], second.scores])
    rows = test[feature.known[test]]
    held_out = feature.targets[rows], studies[0].rows.split.groups[rows]
    return difference((first.cell, second.cell), feature.metric, scores, *held_out)


def columns_to_cross(study: BaseStudy, feature: str | None) -> list[str]:
    """Those with few values, besides the feature's own."""
    own = feature and study.rows.feature(feature).column
    columns = [one.column for one in study.rows.features if isinstance(one, Binary)]
    return [
        name
        for name in dict.fromkeys(columns)
        if name != own and columns.count(name) <= MOST_VALUES
    ]
