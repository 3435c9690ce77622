"""What stands behind a cell's verdict, and how two models differ."""

import numpy as np

from foldviz.audit.comparison import Difference, difference
from foldviz.audit.evidence import Evidence, cross_validate, gather_evidence, measure_complexity
from foldviz.audit.links import LinkReport, find_link
from foldviz.audit.power import measure_power
from foldviz.audit.results import Diagnosis
from foldviz.audit.workbench import Workbench
from foldviz.data.labels import classes_of
from foldviz.errors import InputError
from foldviz.geometry.cycle import ClassRing, class_ring
from foldviz.probes.complexity import Complexity
from foldviz.probes.grid import Probes
from foldviz.questions.cells import Address, cell_count, diagnosis_at, locate, probed
from foldviz.questions.subject import Subject, workbench
from foldviz.store import Question, measured
from foldviz.values import Array


def _materials(study: Subject, address: Address) -> tuple[Workbench, Probes, int, Diagnosis]:
    layer, feature = address[:2]
    diagnosis, probes = diagnosis_at(study, address), probed(study, layer, feature).probes
    return workbench(study, layer), probes, study.rows.index(feature), diagnosis


@measured(Question("evidence", reads_all_labels=True))
def evidence_at(study: Subject, address: Address) -> Evidence:
    return gather_evidence(*_materials(study, address))


@measured(Question("complexity"))
def complexity_at(study: Subject, address: Address) -> Complexity:
    return measure_complexity(*_materials(study, address))


@measured(Question("folds"))
def fold_scores(study: Subject, layer: str, feature: str) -> dict[str, Array]:
    bench, _, index, diagnosis = _materials(study, Address(layer, feature))
    return cross_validate(bench, index, diagnosis)


@measured(Question("power", reads_all_labels=True))
def planted_found(study: Subject, layer: str, feature: str, deep: bool) -> dict[str, bool]:
    index = study.rows.index(feature)
    return measure_power(workbench(study, layer), index, deep, cell_count(study))


@measured(Question("link"))
def link_at(study: Subject, address: Address) -> LinkReport:
    bench, _, index, diagnosis = _materials(study, address)
    return find_link(bench, index, diagnosis)


@measured(Question("class ring"))
def ring_of_classes(study: Subject, layer: str, column: str) -> ClassRing:
    return class_ring(workbench(study, layer).sample, classes_of(study.rows.column(column)))


def differences(study: Subject, other: Subject) -> tuple[Difference, ...]:
    """Each cell that the two share, as `other` minus `study`."""
    if other.rows.fingerprint() != study.rows.fingerprint():
        raise InputError("Models are compared on the same rows, labels and split; these differ.")
    layers = [layer for layer in study.layers if layer in other.layers]
    if not layers:
        raise InputError("The two models have no layer name in common.")
    found, test = [], study.rows.probed[2]
    for layer in layers:
        for feature in study.rows.features:
            first, second = (
                diagnosis_at(one, locate(one, layer, feature.name)) for one in (study, other)
            )
            if first.scores is not None and second.scores is not None:
                linear = [probed(one, layer, feature.name).probes.linear for one in (study, other)]
                scores = np.array([linear[0], first.scores, linear[1], second.scores])
                rows, cells = test[feature.known[test]], (first.cell, second.cell)
                held_out = feature.targets[rows], study.rows.split.groups[rows]
                found.append(difference(cells, feature.metric, scores, *held_out))
    return tuple(found)
