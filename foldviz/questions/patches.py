"""What is learned by intervening."""

from dataclasses import replace

import numpy as np

from foldviz.audit.verdicts import NOT_FOUND
from foldviz.core.values import Array
from foldviz.intervene.circuit import Circuit, Surface, find_circuit, read_out_surface
from foldviz.intervene.coordinates import AXIS, RAW
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.sweep import TauSweep, sweep
from foldviz.intervene.use import Use, measure_use
from foldviz.io.splits import thinned
from foldviz.models.outputs import TargetLogit, follow
from foldviz.questions.axes import frame_at, subspace_at, typed
from foldviz.questions.cells import Address, cell_at, cell_bench, probed, searched
from foldviz.questions.store import Question, measured, recent
from foldviz.questions.subject import OutputNames, Subject, patch_point, target_logit

type RowIds = tuple[int, ...] | None


def patch_kind(study: Subject, address: Address, kind: str | None = None) -> str:
    shape = cell_at(study, address).shape
    return kind or (shape.patch_kind if shape else AXIS)


def tau_sweep(
    study: Subject,
    address: Address,
    kind: str | None = None,
    output: OutputNames = None,
    taus: tuple[float, ...] | None = None,
    rows: RowIds = None,
    text: str | None = None,
) -> TauSweep:
    patch_point(study, address.layer)
    kind = patch_kind(study, address, kind)
    if taus is None and rows is None and text is None:
        return _held_out_sweep(study, address, kind, output)
    return _chosen_sweep(study, address, kind, output, taus, rows, text)


@measured(Question("τ sweep", reads_all_labels=True))
def _held_out_sweep(study: Subject, address: Address, kind: str, output: OutputNames) -> TauSweep:
    return _chosen_sweep(study, address, kind, output, None, None, None)


@recent()
def _chosen_sweep(
    study: Subject,
    address: Address,
    kind: str,
    output: OutputNames,
    taus: tuple[float, ...] | None,
    rows: RowIds,
    text: str | None,
) -> TauSweep:
    space, target = subspace_at(study, address, kind == RAW), logit_to_show(study, address, output)
    point, ids = patched_rows(study, address.layer, rows, text)
    training = cell_bench(study, *address[:2]).training
    return sweep(
        point, space, kind, ids, training, target, None if taus is None else np.array(taus, float)
    )


def patched_rows(
    study: Subject, layer: str, rows: RowIds, text: str | None
) -> tuple[PatchPoint, Array]:
    """The network and rows that a patch runs on; many rows are sampled."""
    if text is not None:
        return patch_point(study, layer, typed(study, text)), np.zeros(1, int)
    point = patch_point(study, layer)
    ids = study.rows.split.test if rows is None else study.rows.checked(rows)
    return point, thinned(ids, point.effort.rows)


def use_at(study: Subject, address: Address, output: OutputNames = None) -> Use:
    use = _measured_use(study, address, output)
    return replace(use, verdict=NOT_FOUND) if cell_at(study, address).verdict == NOT_FOUND else use


@measured(Question("use", 2, reads_all_labels=True))
def _measured_use(study: Subject, address: Address, output: OutputNames) -> Use:
    layer, feature = address[:2]
    point, index = patch_point(study, layer), study.rows.index(feature)
    space, bench = subspace_at(study, address), cell_bench(study, layer, feature)
    others = bench.other_labels(index)[~np.isnan(bench.sample.labels[index])]
    directions = [probed(study, layer, name).probes.direction for name in study.features]
    probes = np.column_stack(directions)[:, bench.other_features(index)]
    sample, own = bench.sample.only(index).binary(), target_logit(study, feature)
    search, target = searched(study, address), target_logit(study, feature, output)
    reader = search.scores if search else probed(study, layer, feature).probes.nonlinear
    use = measure_use(point, sample, space, others, probes, target, reader, output is not None)
    return replace(use, output_is_own=own is not None and own.name == use.output)


def logit_to_show(study: Subject, address: Address, output: OutputNames) -> TargetLogit:
    """The chosen output, or the feature's own, or else the one that it moves most."""
    chosen = target_logit(study, address.feature, output)
    return chosen or follow(study.description, [use_at(study, address).output])


@measured(Question("circuit", reads_all_labels=True))
def circuit_at(study: Subject, address: Address, output: OutputNames) -> Circuit | None:
    point, space = patch_point(study, address.layer), subspace_at(study, address)
    train, _, test = study.rows.probed
    return find_circuit(point, space, logit_to_show(study, address, output), train, test)


@measured(Question("surface", reads_all_labels=True))
def surface_at(study: Subject, address: Address, output: OutputNames) -> Surface:
    point, frame = patch_point(study, address.layer), frame_at(study, address)
    target, training = (
        logit_to_show(study, address, output),
        cell_bench(study, *address[:2]).training,
    )
    return read_out_surface(point, frame, target, training, study.rows.probed[2])
