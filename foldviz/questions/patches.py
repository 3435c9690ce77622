"""What is learned by intervening."""

from dataclasses import replace

import numpy as np

from foldviz.audit.verdicts import NOT_FOUND
from foldviz.core.errors import InputError
from foldviz.core.intervention import TO, Intervention
from foldviz.intervene.circuit import Circuit, Surface, find_circuit, read_out_surface
from foldviz.intervene.shape_use import PARTLY_USED, USED, ShapeUse, measure_shape_use
from foldviz.intervene.sweep import TauSweep, sweep
from foldviz.intervene.use import CONFOUNDED, Use, measure_use
from foldviz.io.splits import subsample
from foldviz.models.outputs import TargetLogit, follow
from foldviz.questions.axes import frame_at, subspace_at
from foldviz.questions.base_study import BaseStudy, OutputNames, patch_point, target_logit
from foldviz.questions.cells import CellKey, cell_at, cell_sample, probed, searched
from foldviz.questions.geometry import geometry_at
from foldviz.questions.moves import (
    cell_key_in,
    has_donors,
    move_of,
    moved_rows,
    resolved,
    value_move,
)
from foldviz.questions.store import Question, measured, recent

# A transformer costs thousands of times more a row than a small head.
_ROWS_IF_SLOW = 64
_ROWS_IF_INSTANT = 400  # a rate is then known to within five points
_LOW_FREQUENCIES = 3  # are always tried by themselves, since most loops rely on them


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


def shape_use_at(
    study: BaseStudy, layer: str, name: str, without: tuple[str, ...] = ()
) -> ShapeUse:
    steer = resolved(study, Intervention(layer, name, TO, without=without))
    if not has_donors(study, steer):
        return _curve_use(study, layer, steer.feature, without)
    cell_key = cell_key_in(steer)
    steered = _donor_use(study, cell_key)
    # A steer drags a feature's correlates along, which only the feature's use test allows for.
    is_moved = steered.verdict in (USED, PARTLY_USED)
    if is_moved and use_at(study, cell_key, cell_key.guide).verdict == CONFOUNDED:
        return replace(steered, verdict=CONFOUNDED)
    return steered


@measured(Question("shape use", 2))
def _curve_use(study: BaseStudy, layer: str, name: str, without: tuple[str, ...]) -> ShapeUse:
    return _shape_use(study, Intervention(layer, name, TO, without=without), None)


@measured(Question("donor use", reads_all_labels=True))
def _donor_use(study: BaseStudy, cell_key: CellKey) -> ShapeUse:
    """Only the feature's own output counts: a real row differs from it in every other one."""
    layer, name, deep, guide = cell_key
    steer = Intervention(layer, name, TO, deep=deep, guide=guide)
    return _shape_use(study, steer, logit_to_show(study, cell_key, guide))


def _shape_use(study: BaseStudy, steer: Intervention, followed: TargetLogit | None) -> ShapeUse:
    point = patch_point(study, steer.layer)
    move = value_move(study, steer)
    geometry = geometry_at(study, steer.layer, steer.feature, steer.without)
    test = study.rows.split.test
    most = _ROWS_IF_INSTANT if study.network.is_instant(steer.layer) else _ROWS_IF_SLOW
    rows = subsample(test[move.value_axis.variable.known[test]], most)
    if not len(rows):
        raise InputError(f"No held-out row has a value of {steer.feature} to start from.")
    periods = {f"period {period:.4g}": period for period in geometry.periods}
    if geometry.frequencies and (length := move.value_axis.period):
        low = range(1, 1 + min(_LOW_FREQUENCIES, len(geometry.places) // 2))
        frequencies = dict.fromkeys([*geometry.frequencies, *low])
        periods = {f"frequency {turns}": length / turns for turns in frequencies}
    return measure_shape_use(point, steer.feature, move.steering, move.own, rows, periods, followed)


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
