"""From an intervention, which is plain data, to the rows that it applies to and what moves them."""

from dataclasses import replace

import numpy as np

from foldviz.audit.verdicts import NOT_FOUND as FEATURE_NOT_FOUND
from foldviz.core.errors import InputError
from foldviz.core.intervention import AXIS, POINT, RAW, STEERS, TO, Intervention
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.find.manifolds.measure import FEWEST_VALUES
from foldviz.find.manifolds.result import NOT_FOUND
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.intervene.coordinates import KINDS, CoordinateMove, CoordinateTau
from foldviz.intervene.donor_track import fit_donor_track, typical_rows
from foldviz.intervene.mean_track import fit_track
from foldviz.intervene.move import Move, TauScale
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.scale import Scale, scale_of
from foldviz.intervene.track import Track
from foldviz.intervene.value_move import ValueMove, ValueTau
from foldviz.io.rows.token_rows import POSITION
from foldviz.io.splits import thinned
from foldviz.models.pretrained.poolings import MARK
from foldviz.numerics.frames import project
from foldviz.questions.axes import coordinates, subspace_at, typed
from foldviz.questions.cells import Address, cell_at, cell_bench, locate
from foldviz.questions.geometry import geometry_at, means_in_rows
from foldviz.questions.store import recent
from foldviz.questions.subject import Subject, patch_point, variable

_TEXTS_TO_READ = 64  # enough to see whether texts spell their values


def resolved(study: Subject, asked: Intervention) -> Intervention:
    """With its kind settled, and the search that gives its subspace if it needs one."""
    layer, name = study.description.checked(asked.layer), variable(study, asked.feature).name
    is_feature = name in study.features
    asked = replace(asked, feature=name, kind=asked.kind or (None if is_feature else TO))
    if asked.is_steer and not has_donors(study, asked):
        return replace(asked, deep=False, guide=None)
    if not is_feature:
        raise InputError(
            f"{name} is not probed as one feature, so it has no axis to patch along. Steer it to a "
            "value or by a step instead."
        )
    address = locate(study, layer, name, asked.guide, asked.deep)
    shape = cell_at(study, address).shape
    kind = asked.kind or (shape.patch_kind if shape else AXIS)
    return replace(asked, kind=kind, deep=address.deep, guide=address.guide)


def has_donors(study: Subject, steer: Intervention) -> bool:
    """A feature that lies on no curve is steered within the subspace that the audit found."""
    if steer.feature not in study.features:
        return False
    return geometry_at(study, steer.layer, steer.feature, steer.without).curve is None


def address_in(intervention: Intervention) -> Address:
    return Address(intervention.layer, intervention.feature, intervention.deep, intervention.guide)


def patched_rows(
    study: Subject, layer: str, rows: tuple[int, ...] | None, text: str | None
) -> tuple[PatchPoint, Array]:
    """The network and rows that a patch runs on; many rows are sampled."""
    if text is not None:
        return patch_point(study, layer, typed(study, text)), np.zeros(1, int)
    point = patch_point(study, layer)
    ids = study.rows.split.test if rows is None else study.rows.checked(rows)
    return point, thinned(ids, point.effort.rows)


def moved_rows(study: Subject, intervention: Intervention) -> tuple[PatchPoint, Array]:
    """A steer takes only rows that have a value to start from, and all that the user names."""
    layer, chosen = intervention.layer, intervention.rows
    if intervention.text is not None or not intervention.is_steer:
        return patched_rows(study, layer, chosen, intervention.text)
    point = patch_point(study, layer)
    rows = study.rows.split.test if chosen is None else study.rows.checked(chosen)
    rows = rows[variable(study, intervention.feature).known[rows]]
    if not len(rows):
        raise InputError(f"None of those rows has a value of {intervention.feature} to start from.")
    return point, thinned(rows, point.effort.rows) if chosen is None else rows


def kinds_offered(study: Subject, intervention: Intervention) -> tuple[str, ...]:
    """For a resolved intervention: the kinds that its column can take at its layer."""
    if intervention.text is None:
        patch_point(study, intervention.layer)
    shown = variable(study, intervention.feature)
    is_discrete = intervention.is_steer and scale_for(study, intervention).is_discrete
    steers = (TO,) if is_discrete or isinstance(shown, Binary) else STEERS
    if intervention.feature not in study.features:
        return steers
    patch = resolved(study, replace(intervention, kind=AXIS))
    size = subspace_at(study, address_in(patch)).size
    return *(name for name, kind in KINDS.items() if kind.fewest_axes <= size), POINT, *steers


def tau_scale(study: Subject, intervention: Intervention) -> TauScale:
    """It is known sooner than the move, which may need a track to be fitted."""
    assert intervention.kind is not None
    if intervention.is_steer:
        return ValueTau(scale_for(study, intervention), intervention.kind)
    return CoordinateTau(intervention.kind)


def move_of(study: Subject, intervention: Intervention) -> Move:
    """Of a resolved intervention."""
    if intervention.is_steer:
        return value_move(study, intervention)
    assert intervention.kind is not None
    address = address_in(intervention)
    space = subspace_at(study, address, intervention.kind == RAW)
    if intervention.text is None:
        along = coordinates(study, address.layer, space)
    else:
        along = project(typed(study, intervention.text).activations(address.layer), space)

    def training() -> Array:
        return cell_bench(study, address.layer, address.feature).training

    return CoordinateMove(intervention.kind, space, along, space.write, training)


def value_move(study: Subject, steer: Intervention) -> ValueMove:
    scale = scale_for(study, steer)
    kind = ValueTau(scale, steer.kind or TO).kind
    left_out = steer.rows if steer.text is None else ()
    track = _track(study, address_in(steer), steer.without, left_out)
    move = ValueMove(scale, kind, track, scale.own, steer.path, steer.periods)
    if steer.text is None:
        return move
    if MARK.search(steer.text) and not study.description.reads_marks:
        raise InputError("To steer a [[marked]] word, open the model with --pooling marked.")
    x = typed(study, steer.text).activations(steer.layer)
    own = _value_in_text(study, steer, scale)
    return replace(
        move,
        track=track.for_new_rows(x),
        own=track.nearest(x) if own is None else own[None],
        is_estimate=own is None,
    )


def scale_for(study: Subject, steer: Intervention) -> Scale:
    return _scale(study, address_in(steer), steer.without)


@recent(costly=False)
def _scale(study: Subject, address: Address, without: tuple[str, ...]) -> Scale:
    shown = variable(study, address.feature)
    geometry = geometry_at(study, address.layer, address.feature, without)
    is_there = geometry.kind != NOT_FOUND
    if geometry.curve is None and address.feature in study.features:
        is_there = cell_at(study, address).verdict != FEATURE_NOT_FOUND
    if not is_there or (geometry.curve is None and shown.values.ndim > 1):
        raise InputError(f"{geometry_headline(geometry)} So there is no shape to steer along.")
    return scale_of(shown, geometry)


@recent()
def _track(
    study: Subject, address: Address, without: tuple[str, ...], left_out: tuple[int, ...] | None
) -> Track:
    """Fitted on all rows but those `left_out`, or if that is None, but the held-out rows."""
    layer, name = address.layer, address.feature
    scale, curve = _scale(study, address, without), geometry_at(study, layer, name, without).curve
    known = np.flatnonzero(scale.variable.known)
    rows = np.setdiff1d(known, study.rows.split.test if left_out is None else left_out)
    fewest = FEWEST_VALUES if curve else min(FEWEST_VALUES, len(scale.places))
    if len(np.unique(scale.own[rows], axis=0)) < fewest:
        raise InputError(
            "A shape is fitted on other rows than those steered, and too few are left."
        )
    if curve is None and name in study.features:
        return _donor_track(study, address, rows)
    means = means_in_rows(study, layer, name, without, rows, scale.own)
    return fit_track(means, curve.terms if curve else None)


def _donor_track(study: Subject, address: Address, rows: Array) -> Track:
    feature, layer = study.rows.feature(address.feature), study.activations(address.layer)
    space, shape = subspace_at(study, address), cell_at(study, address).shape
    if shape is not None and shape.space is None:
        raise InputError(
            f"At {address.layer}, {feature.name} is hidden in more dimensions than foldviz could "
            "isolate, so there is no shape to steer along."
        )
    if isinstance(feature, Binary):
        along = coordinates(study, address.layer, space)[rows]
        scores = shape.score(along * shape.scale) if shape else along[:, 0]
        rows = typical_rows(rows, feature.values[rows], scores)
    others = [other.targets for other in study.rows.features if other.column != feature.column]
    labels = np.nan_to_num(np.reshape(others, (len(others), len(study.rows))).T)
    return fit_donor_track(layer, space, feature.values.astype(float), labels, rows)


def _value_in_text(study: Subject, steer: Intervention, scale: Scale) -> Array | None:
    assert steer.text is not None
    position = typed(study, steer.text).position_of(0)
    if steer.feature == POSITION and position is not None:
        return np.array(position, float)
    is_spelt = _is_spelt_in_texts(study, address_in(steer), steer.without)
    return scale.in_text(steer.text) if is_spelt else None


@recent(costly=False)
def _is_spelt_in_texts(study: Subject, address: Address, without: tuple[str, ...]) -> bool:
    """Whether the word that a row is read at gives its value: "12" need not be at position 12."""
    scale, texts = _scale(study, address, without), study.rows.texts
    if texts is None:
        return False
    rows = thinned(np.flatnonzero(scale.variable.known), _TEXTS_TO_READ)
    return bool(
        np.mean([np.all(scale.in_text(texts[row]) == scale.own[row]) for row in rows]) > 0.5
    )
