"""What is learned by intervening."""

from dataclasses import replace

import numpy as np

from foldviz.audit.verdicts import NOT_FOUND
from foldviz.core.intervention import Intervention
from foldviz.intervene.circuit import Circuit, Surface, find_circuit, read_out_surface
from foldviz.intervene.sweep import TauSweep, sweep
from foldviz.intervene.use import Use, measure_use
from foldviz.models.outputs import TargetLogit, follow
from foldviz.questions.axes import frame_at, subspace_at
from foldviz.questions.base_study import BaseStudy, OutputNames, patch_point, target_logit
from foldviz.questions.cells import CellKey, cell_at, cell_sample, probed, searched
from foldviz.questions.moves import (
    cell_key_in,
    move_of,
    moved_rows,
)
from foldviz.questions.store import Question, measured, recent


def tau_sweep(
    study: BaseStudy,
    intervention: Intervention,
    output: OutputNames = None,
    taus: tuple[float, ...] | None = None,
) -> TauSweep:
    """Of a resolved intervention. The usual sweep of a patch is saved with the study."""
    is_usual = taus is None and intervention.rows is None and intervention.text is None
    if is_usual and not intervention.is_steer:
        assert intervention.kind is not None
        return _held_out_sweep(study, cell_key_in(intervention), intervention.kind, output)
    return _chosen_sweep(study, intervention, output, taus)


@measured(Question("τ sweep", reads_all_labels=True))
def _held_out_sweep(
    study: BaseStudy, cell_key: CellKey, kind: str, output: OutputNames
) -> TauSweep:
    layer, feature, deep, guide = cell_key
    return _chosen_sweep(
        study, Intervention(layer, feature, kind, deep=deep, guide=guide), output, None
    )


@recent()
def _chosen_sweep(
    study: BaseStudy,
    intervention: Intervention,
    output: OutputNames,
    taus: tuple[float, ...] | None,
) -> TauSweep:
    assert intervention.kind is not None
    (point, rows), move = moved_rows(study, intervention), move_of(study, intervention)
    followed = target_logit(study, intervention.feature, output)
    if not intervention.is_steer:
        followed = logit_to_show(study, cell_key_in(intervention), output)
    stops = None if taus is None else np.array(taus, float)
    return sweep(point, move, intervention.kind, rows, followed, stops)


def use_at(study: BaseStudy, cell_key: CellKey, output: OutputNames = None) -> Use:
    use = _measured_use(study, cell_key, output)
    return replace(use, verdict=NOT_FOUND) if cell_at(study, cell_key).verdict == NOT_FOUND else use


@measured(Question("use", 2, reads_all_labels=True))
def _measured_use(study: BaseStudy, cell_key: CellKey, output: OutputNames) -> Use:
    layer, feature = cell_key[:2]
    point = patch_point(study, layer)
    index = study.rows.index(feature)
    space = subspace_at(study, cell_key)
    sampled = cell_sample(study, layer, feature)
    others = sampled.other_labels(index)[~np.isnan(sampled.sample.labels[index])]
    directions = [probed(study, layer, name).probes.direction for name in study.features]
    probes = np.column_stack(directions)[:, sampled.other_features(index)]
    sample = sampled.sample.only(index).binary()
    own = target_logit(study, feature)
    search = searched(study, cell_key)
    target = target_logit(study, feature, output)
    reader = search.scores if search else probed(study, layer, feature).probes.nonlinear
    use = measure_use(point, sample, space, others, probes, target, reader, output is not None)
    return replace(use, output_is_own=own is not None and own.name == use.output)


def logit_to_show(study: BaseStudy, cell_key: CellKey, output: OutputNames) -> TargetLogit:
    """The chosen output, or the feature's own, or else the one that it moves most."""
    chosen = target_logit(study, cell_key.feature, output)
    return chosen or follow(study.description, [use_at(study, cell_key).output])


@measured(Question("circuit", reads_all_labels=True))
def circuit_at(study: BaseStudy, cell_key: CellKey, output: OutputNames) -> Circuit | None:
    point = patch_point(study, cell_key.layer)
    space = subspace_at(study, cell_key)
    train, _, test = study.rows.probed
    return find_circuit(point, space, logit_to_show(study, cell_key, output), train, test)


@measured(Question("surface", reads_all_labels=True))
def surface_at(study: BaseStudy, cell_key: CellKey, output: OutputNames) -> Surface:
    point = patch_point(study, cell_key.layer)
    frame = frame_at(study, cell_key)
    target = logit_to_show(study, cell_key, output)
    training = cell_sample(study, *cell_key[:2]).training
    return read_out_surface(point, frame, target, training, study.rows.probed[2])
