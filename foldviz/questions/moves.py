"""From an intervention, which is plain data, to the rows that it applies to and what moves them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldviz.audit.verdicts import NOT_FOUND as FEATURE_NOT_FOUND
from foldviz.core.errors import InputError
from foldviz.core.intervention import AXIS, POINT, RAW, STEERS, TO, Intervention
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.find.manifolds.criteria import FEWEST_VALUES
from foldviz.find.manifolds.names import NOT_FOUND
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.intervene.coordinates import KINDS, CoordinateMove, CoordinateTau
from foldviz.intervene.donor_steering import fit_donor_steering, typical_rows
from foldviz.intervene.mean_steering import fit_mean_steering
from foldviz.intervene.move import Move, TauScale
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.steering import Steering
from foldviz.intervene.value_axis import ValueAxis, value_axis_of
from foldviz.intervene.value_move import ValueMove, ValueTau
from foldviz.io.rows.token_rows import POSITION
from foldviz.io.splits import subsample
from foldviz.models.pretrained.poolings import MARK
from foldviz.numerics.frames import project
from foldviz.questions.axes import coordinates, subspace_at, typed
from foldviz.questions.base_study import BaseStudy, patch_point, variable
from foldviz.questions.cells import CellKey, cell_at, cell_sample, locate
from foldviz.questions.geometry import geometry_at, means_in_rows
from foldviz.questions.marking import with_mark
from foldviz.questions.store import recent

_TEXTS_TO_READ = 64  # enough to see whether texts spell their values


def resolved(study: BaseStudy, asked: Intervention) -> Intervention:
    """With its kind settled, its text marked, and the search that gives its subspace if it needs
    one."""
    layer = study.description.checked(asked.layer)
    name = variable(study, asked.feature).name
    is_feature = name in study.features
    asked = replace(asked, feature=name, kind=asked.kind or (None if is_feature else TO))
    if asked.text is not None:
        asked = replace(asked, text=with_mark(study, asked.text, name))
    if asked.is_steer and not has_donors(study, asked):
        return replace(asked, deep=False, guide=None)
    if not is_feature:
        raise InputError(
            f"{name} is not probed as one feature, so it has no axis to patch along. Steer it to a "
            "value or by a step instead."
        )
    cell_key = locate(study, layer, name, asked.guide, asked.deep)
    shape = cell_at(study, cell_key).shape
    kind = asked.kind or (shape.patch_kind if shape else AXIS)
    return replace(asked, kind=kind, deep=cell_key.deep, guide=cell_key.guide)


def has_donors(study: BaseStudy, steer: Intervention) -> bool:
    """A feature that lies on no curve is steered within the subspace that the audit found."""
    if steer.feature not in study.features:
        return False
    return geometry_at(study, steer.layer, steer.feature, steer.without).curve is None


def cell_key_in(intervention: Intervention) -> CellKey:
    return CellKey(intervention.layer, intervention.feature, intervention.deep, intervention.guide)


def patched_rows(
    study: BaseStudy, layer: str, rows: tuple[int, ...] | None, text: str | None
) -> tuple[PatchPoint, Array]:
    """The network and rows that a patch runs on; many rows are sampled."""
    if text is not None:
        return patch_point(study, layer, typed(study, text)), np.zeros(1, int)
    point = patch_point(study, layer)
    ids = study.rows.split.test if rows is None else study.rows.checked(rows)
    return point, subsample(ids, point.effort.rows)


def moved_rows(study: BaseStudy, intervention: Intervention) -> tuple[PatchPoint, Array]:
    """A steer takes only rows that have a value to start from, and all that the user names."""
    layer = intervention.layer
    chosen = intervention.rows
    if intervention.text is not None or not intervention.is_steer:
        return patched_rows(study, layer, chosen, intervention.text)
    point = patch_point(study, layer)
    rows = study.rows.split.test if chosen is None else study.rows.checked(chosen)
    rows = rows[variable(study, intervention.feature).known[rows]]
    if not len(rows):
        raise InputError(f"None of those rows has a value of {intervention.feature} to start from.")
    return point, subsample(rows, point.effort.rows) if chosen is None else rows


def kinds_offered(study: BaseStudy, intervention: Intervention) -> tuple[str, ...]:
    """For a resolved intervention: the kinds that its column can take at its layer."""
    if intervention.text is None:
        patch_point(study, intervention.layer)
    shown = variable(study, intervention.feature)
    is_discrete = intervention.is_steer and value_axis_for(study, intervention).is_discrete
    steers = (TO,) if is_discrete or isinstance(shown, Binary) else STEERS
    if intervention.feature not in study.features:
        return steers
    patch = resolved(study, replace(intervention, kind=AXIS))
    size = subspace_at(study, cell_key_in(patch)).size
    return *(name for name, kind in KINDS.items() if kind.fewest_axes <= size), POINT, *steers


def tau_axis(study: BaseStudy, intervention: Intervention) -> TauScale:
    """It is known sooner than the move, which may need its steering to be fitted."""
    assert intervention.kind is not None
    if intervention.is_steer:
        return ValueTau(value_axis_for(study, intervention), intervention.kind)
    return CoordinateTau(intervention.kind)


def move_of(study: BaseStudy, intervention: Intervention) -> Move:
    """Of a resolved intervention."""
    if intervention.is_steer:
        return value_move(study, intervention)
    assert intervention.kind is not None
    cell_key = cell_key_in(intervention)
    space = subspace_at(study, cell_key, intervention.kind == RAW)
    if intervention.text is None:
        along = coordinates(study, cell_key.layer, space)
    else:
        along = project(typed(study, intervention.text).activations(cell_key.layer), space)

    def training() -> Array:
        return cell_sample(study, cell_key.layer, cell_key.feature).training

    return CoordinateMove(intervention.kind, space, along, space.write, training)


def real_range(study: BaseStudy, intervention: Intervention) -> tuple[float, float]:
    """The values of τ that real rows have, whichever rows the intervention moves."""
    return _real_range(study, replace(intervention.unset, rows=None, text=None))


@recent()
def _real_range(study: BaseStudy, intervention: Intervention) -> tuple[float, float]:
    return move_of(study, intervention).data_range()


def value_move(study: BaseStudy, steer: Intervention) -> ValueMove:
    value_axis = value_axis_for(study, steer)
    kind = ValueTau(value_axis, steer.kind or TO).kind
    left_out = steer.rows if steer.text is None else ()
    steering = _steering(study, cell_key_in(steer), steer.without, left_out)
    move = ValueMove(value_axis, kind, steering, value_axis.own, steer.path, steer.periods)
    if steer.text is None:
        return move
    if MARK.search(steer.text) and not study.description.reads_marks:
        raise InputError("To steer a [[marked]] word, open the model with --pooling marked.")
    x = typed(study, steer.text).activations(steer.layer)
    return move_for_new_rows(move, x, [_value_in_text(study, steer, value_axis)])


def move_for_new_rows(move: ValueMove, x: Array, own: Sequence[Array | None]) -> ValueMove:
    """For rows `x` that are not the study's. One whose `own` value is not known starts from the
    nearest on the shape."""
    is_estimate = any(known is None for known in own)
    if is_estimate:
        pairs = zip(own, move.steering.nearest(x), strict=True)
        own = [nearest if known is None else known for known, nearest in pairs]
    steering = move.steering.for_new_rows(x)
    return replace(move, steering=steering, own=np.array(own), is_estimate=is_estimate)


def value_axis_for(study: BaseStudy, steer: Intervention) -> ValueAxis:
    return _value_axis(study, cell_key_in(steer), steer.without)


@recent(costly=False)
def _value_axis(study: BaseStudy, cell_key: CellKey, without: tuple[str, ...]) -> ValueAxis:
    shown = variable(study, cell_key.feature)
    geometry = geometry_at(study, cell_key.layer, cell_key.feature, without)
    is_there = geometry.kind != NOT_FOUND
    if geometry.curve is None and cell_key.feature in study.features:
        is_there = cell_at(study, cell_key).verdict != FEATURE_NOT_FOUND
    if not is_there or (geometry.curve is None and shown.values.ndim > 1):
        said = (geometry_headline(geometry), "So there is no shape to steer along.")
        raise InputError(" ".join([*said, *geometry.notes]))
    return value_axis_of(shown, geometry)


@recent()
def _steering(
    study: BaseStudy, cell_key: CellKey, without: tuple[str, ...], left_out: tuple[int, ...] | None
) -> Steering:
    """Fitted on all rows but those `left_out`, or if that is None, but the held-out rows."""
    layer = cell_key.layer
    name = cell_key.feature
    value_axis = _value_axis(study, cell_key, without)
    curve = geometry_at(study, layer, name, without).curve
    known = np.flatnonzero(value_axis.variable.known)
    rows = np.setdiff1d(known, study.rows.split.test if left_out is None else left_out)
    fewest = FEWEST_VALUES if curve else min(FEWEST_VALUES, len(value_axis.places))
    if len(np.unique(value_axis.own[rows], axis=0)) < fewest:
        raise InputError(
            "A shape is fitted on other rows than those steered, and too few are left."
        )
    if curve is None and name in study.features:
        return _donor_steering(study, cell_key, rows)
    means = means_in_rows(study, layer, name, without, rows, value_axis.own)
    return fit_mean_steering(means, curve.terms if curve else None)


def _donor_steering(study: BaseStudy, cell_key: CellKey, rows: Array) -> Steering:
    feature = study.rows.feature(cell_key.feature)
    layer = study.activations(cell_key.layer)
    space = subspace_at(study, cell_key)
    shape = cell_at(study, cell_key).shape
    if shape is not None and shape.space is None:
        raise InputError(
            f"At {cell_key.layer}, {feature.name} is hidden in more dimensions than foldviz could "
            "isolate, so there is no shape to steer along."
        )
    if isinstance(feature, Binary):
        along = coordinates(study, cell_key.layer, space)[rows]
        scores = shape.score(along * shape.scale) if shape else along[:, 0]
        rows = typical_rows(rows, feature.values[rows], scores)
    others = [other.targets for other in study.rows.features if other.column != feature.column]
    labels = np.nan_to_num(np.reshape(others, (len(others), len(study.rows))).T)
    return fit_donor_steering(layer, space, feature.values.astype(float), labels, rows)


def _value_in_text(study: BaseStudy, steer: Intervention, value_axis: ValueAxis) -> Array | None:
    assert steer.text is not None
    position = typed(study, steer.text).position_of(0)
    if steer.feature == POSITION and position is not None:
        return np.array(position, float)
    is_spelt = is_spelt_in_texts(study, steer)
    return value_axis.in_text(with_mark(study, steer.text)) if is_spelt else None


def is_spelt_in_texts(study: BaseStudy, steer: Intervention) -> bool:
    return _is_spelt_in_texts(study, cell_key_in(steer), steer.without)


@recent(costly=False)
def _is_spelt_in_texts(study: BaseStudy, cell_key: CellKey, without: tuple[str, ...]) -> bool:
    """Whether the word that a row is read at gives its value: "12" need not be at position 12."""
    value_axis = _value_axis(study, cell_key, without)
    texts = study.rows.texts
    if texts is None:
        return False
    rows = subsample(np.flatnonzero(value_axis.variable.known), _TEXTS_TO_READ)
    return bool(
        np.mean([np.all(value_axis.in_text(texts[row]) == value_axis.own[row]) for row in rows])
        > 0.5
    )
