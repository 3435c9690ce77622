"""Questions about the shape of a variable."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from foldviz.audit.cells import derive_cell
from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.values import Array
from foldviz.core.variables.categorical import Categorical, Ordered
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds.axes import plane_frame
from foldviz.find.manifolds.context import geometry_in_context
from foldviz.find.manifolds.criteria import FEWEST_VALUES
from foldviz.find.manifolds.means import Observations, ValueMeans, value_means
from foldviz.find.manifolds.names import NOT_FOUND
from foldviz.find.manifolds.period_words import in_unit, with_periods_spelt
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.ring import ClassRing, class_ring
from foldviz.find.manifolds.rows import MOST_VALUES
from foldviz.find.manifolds.sentences import geometry_details
from foldviz.find.manifolds.table import within_table
from foldviz.io.classes import is_id
from foldviz.io.rows.meanings import doubt_note, reading_notes
from foldviz.io.rows.token_rows import TOKEN
from foldviz.io.splits import subsample
from foldviz.numerics.frames import Frame, project
from foldviz.questions.axes import frame_at
from foldviz.questions.base_study import BaseStudy, variable
from foldviz.questions.cells import CellKey, cell_at, cell_count, locate, probed
from foldviz.questions.other_columns import columns_beside
from foldviz.questions.store import Question, if_known, measured, recent
from foldviz.view import GEOMETRY, View

_MOST_NUMBERS = 40_000_000  # rows times units, or 160 MB; a larger layer is sampled
_MEANS_MISS_FOLDS = "A value that lies in several places has no telling mean; try the audit."
_EMBEDDINGS = "embeddings"


@recent(costly=False)
def shaped_variables(study: BaseStudy) -> list[str]:
    """Those with enough values for a shape: pairs, numbers, calendar names and probed classes."""
    rows = study.rows
    probed_columns = {one.column for one in rows.features}
    names = [",".join(one) for one in rows.pairs]
    for name in rows.columns:
        if name == rows.text_column or any(name in pair for pair in rows.pairs):
            continue
        if (
            is_id(name) or (name == TOKEN and rows.inputs is not None)
        ) and name not in probed_columns:
            continue
        with suppress(InputError):
            one = rows.variable(name)
            may_have_shape = name in probed_columns or isinstance(one, Numeric | Ordered)
            if may_have_shape and len(np.unique(one.values[one.known])) >= FEWEST_VALUES:
                names.append(name)
    return names


@recent()
def means_of(
    study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...] = ()
) -> ValueMeans:
    shown = variable(study, name)
    return means_in_rows(study, layer, name, nuisances, np.flatnonzero(shown.known), shown.values)


def means_in_rows(
    study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...], rows: Array, values: Array
) -> ValueMeans:
    """`values` has an entry for every row of the study."""
    return value_means(_observations(study, layer, name, nuisances, rows, values))


def _observations(
    study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...], rows: Array, values: Array
) -> Observations:
    shown = variable(study, name)
    x = study.activations(layer)
    rows = subsample(rows, _MOST_NUMBERS // x.shape[1])
    values = values[rows]
    if not len(rows) or (values == values[0]).all():
        raise InputError(f"{shown.name} has {'one value' if len(rows) else 'no values'}: no shape.")
    if not shown.is_ordered:
        check_class_count(shown)
    others = columns_beside(study, shown, nuisances, rows)
    groups = study.rows.split.groups[rows]
    return Observations(np.asarray(x[rows], np.float32), values, groups, shown.is_ordered, others)


def check_class_count(shown: Variable) -> None:
    if isinstance(shown, Categorical) and (count := len(shown.levels)) > MOST_VALUES:
        raise InputError(f"{shown.name} has {count:,} classes; the most is {MOST_VALUES:,}.")


def geometry_at(
    study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...] = ()
) -> Geometry:
    """Where the means lie on no curve, a probed variable may be hidden: then that is its shape."""
    fitted = _judged(study, layer, name, nuisances)
    if fitted.has_order:
        return fitted
    if name not in study.features:
        return _with_hidden_classes(study, fitted) if fitted.kind == NOT_FOUND else fitted
    cell_key = locate(study, layer, name)
    return _as_hidden(study, cell_key, nuisances) if cell_at(study, cell_key).shape else fitted


def _with_hidden_classes(study: BaseStudy, fitted: Geometry) -> Geometry:
    """Classes with equal means may still be told apart, so say if the audit's probes do."""
    layer = fitted.layer
    classes = [feature for feature in study.rows.features if feature.column == fitted.feature]
    probes = [if_known(probed, study, layer, feature.name) for feature in classes]
    if not all(probes):  # probing a layer takes far longer than fitting its means
        return replace(fitted, notes=fitted.notes or (_MEANS_MISS_FOLDS,))
    cells = (
        derive_cell(layer, feature, own, None, cell_count(study))
        for feature, own in zip(classes, probes, strict=True)
        if own
    )
    hidden = [cell.feature for cell in cells if cell.is_hidden]
    if not hidden:
        return fitted
    note = (
        f"Its means show nothing, but {len(hidden)} of its {len(classes)} features are hidden "
        f"here. Each can be audited and steered by itself, as {hidden[0]!r}."
    )
    if isinstance(variable(study, fitted.feature), Ordered):
        note += f" To seek one shape for all its values, give --numeric {fitted.feature}."
    return replace(fitted, notes=(*fitted.notes, note))


@recent()
def _as_hidden(study: BaseStudy, cell_key: CellKey, nuisances: tuple[str, ...]) -> Geometry:
    fitted = _judged(study, *cell_key[:2], nuisances)
    shape = cell_at(study, cell_key).shape
    assert shape is not None
    notes = ("The shape was found with no other column taken out.",) if nuisances else ()
    geometry = replace(fitted, kind=shape.name, hidden=shape, notes=notes)
    if shape.space is None:
        return geometry
    frame = frame_at(study, cell_key)
    means = means_of(study, *cell_key[:2], nuisances)
    points = project((means.means + means.centre).astype(np.float32), frame)
    names = tuple(map(variable(study, cell_key.feature).spelt, means.places))
    return replace(geometry, frame=frame, points=points, places=means.places, names=names)


def _judged(study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...]) -> Geometry:
    variables = len({name, *shaped_variables(study)})
    at_each_layer = (_fitted(study, other, name, nuisances) for other in study.layers)
    found = _fitted(study, layer, name, nuisances)
    judged = within_table(found, len(study.layers), variables, at_each_layer)
    return in_unit(judged, variable(study, name).unit)


@measured(Question("geometry", 5))
def _fitted(study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...]) -> Geometry:
    shown = variable(study, name)
    known = np.flatnonzero(shown.known)
    observed = _observations(study, layer, name, nuisances, known, shown.values)
    return geometry_in_context(layer, shown, observed)


@measured(Question("class ring", 5))
def ring_of_classes(study: BaseStudy, layer: str, column: str) -> ClassRing:
    return class_ring(geometry_at(study, layer, column), means_of(study, layer, column))


def geometry_of(study: BaseStudy, view: View) -> Geometry:
    """Of the variable in view, or else of its feature's column, or of the first that there is, or
    of the feature itself."""
    names = [view.axes.variable] if view.axes.kind == GEOMETRY else shaped_variables(study)
    own = [one.column for one in study.rows.features if one.name == view.feature]
    name = next(iter([one for one in own if one in names] or names), view.feature)
    if not name:
        raise InputError(f"A shape needs a column with at least {FEWEST_VALUES} values.")
    return geometry_at(study, view.layer, variable(study, name).name, view.axes.without)


def geometries(
    study: BaseStudy, layers: Sequence[str], names: Sequence[str], nuisances: tuple[str, ...] = ()
) -> Iterator[Geometry]:
    for layer in tracked(layers, "Fitting shapes") if names else ():
        yield from (geometry_at(study, layer, name, nuisances) for name in names)


def every_geometry(
    study: BaseStudy, layer: str | None, feature: str | None, nuisances: tuple[str, ...]
) -> list[Geometry]:
    """Variable by variable. None stands for every layer, or for every variable."""
    layers = study.layers if layer is None else [study.description.checked(layer)]
    names = [name for name in shaped_variables(study) if name not in nuisances]
    if feature is not None:
        names = [variable(study, feature).name]
    if not names:
        advice = "No column has five ordered or probed values; name one with --feature."
        raise InputError(" ".join([advice, *study.rows.notes]))
    shapes = geometries(study, layers, names, nuisances)
    return sorted(shapes, key=lambda shape: names.index(shape.feature))


def geometry_finding(
    study: BaseStudy, found: Geometry, nuisances: tuple[str, ...] = ()
) -> list[str]:
    """In words, with how much of it the model had from its embeddings."""
    is_later = _EMBEDDINGS in study.layers and found.layer != _EMBEDDINGS
    first = geometry_at(study, _EMBEDDINGS, found.feature, nuisances) if is_later else None
    said = [
        *filter(None, [study.rows.token_remark(found.feature)]),
        *geometry_details(found, first),
    ]
    if found.feature in study.rows.columns:
        said += _reading_remarks(study, found.feature)
    if found.fitted_with:
        said.append(f"It was fitted together with {', '.join(found.fitted_with)}.")
    return said


@recent(costly=False)
def _reading_remarks(study: BaseStudy, name: str) -> list[str]:
    """Periods are in the column's unit, and stray rows are missing from its shape."""
    reading = study.rows.reading(name)
    remarks = reading_notes(name, reading)
    if reading.doubt:
        remarks.append(doubt_note(name, reading))
    return remarks


@recent()
def plane_at(
    study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...], period: float
) -> tuple[Frame, Array]:
    """The axes of one period, and the means in them, in the order of the geometry's places."""
    means = means_along(study, layer, name, nuisances)
    if means.places.ndim > 1 or not 0 < period < np.inf:
        raise InputError("A plane needs one variable, and a period above 0.")
    geometry = geometry_at(study, layer, name, nuisances)
    frame = with_periods_spelt(geometry, plane_frame(means, period))
    return frame, means.means @ frame.read


def mean_vectors(study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...]) -> Array:
    """(values, units), in the order of the shape's names."""
    means = means_along(study, layer, name, nuisances)
    return means.means + means.centre


def means_along(study: BaseStudy, layer: str, name: str, nuisances: tuple[str, ...]) -> ValueMeans:
    """In the order of the shape, which may have been searched for."""
    found = geometry_at(study, layer, name, nuisances)
    means = means_of(study, layer, name, nuisances)
    if found.places.ndim > 1 or np.array_equal(found.places, means.places) and not found.order:
        return means
    shown = variable(study, name)
    if shown.is_ordered:  # by place, since an earlier release may have pooled other values
        gaps = np.abs(found.places[:, None] - means.places)
        gaps = np.minimum(gaps % shown.cycle, -gaps % shown.cycle) if shown.cycle else gaps
        return means.reordered(gaps.argmin(1), found.places)
    at = {shown.spelt(place): at for at, place in enumerate(means.places)}
    return means.reordered(np.array([at[one] for one in found.names]), found.places)
