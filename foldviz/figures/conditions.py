"""The conditions that `kinds.py` names. Each raises an `InputError` that says why it is not met.

They rest only on what the window measures for a view anyway, so that listing figures costs nothing.
"""

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.results import Diagnosis
from foldviz.audit.verdicts import INCONCLUSIVE, NOT_FOUND
from foldviz.core.errors import InputError
from foldviz.core.intervention import TO
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.variable import Feature
from foldviz.figures.lab_charts import history_file
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.numerics.probes.sample import FEWEST_ROWS
from foldviz.questions.evidence import columns_to_cross
from foldviz.questions.geometry import geometry_of, shaped_variables
from foldviz.questions.moves import resolved, value_axis_for
from foldviz.questions.positions import has_positions
from foldviz.questions.views import cell_of, diagnosis_of
from foldviz.study import Study
from foldviz.view import CLASS_MEANS, GEOMETRY, LINK, View


def _require(is_met: object, reason: str) -> None:
    if not is_met:
        raise InputError(reason)


def labels(study: Study, view: View) -> None:
    _require(study.features, "There are no labels to probe.")


def enough_rows(study: Study, view: View) -> None:
    reason = f"There are too few rows to probe: each class needs {FEWEST_ROWS}."
    _require(any(map(_has_enough_rows, study.rows.features)), reason)


def _has_enough_rows(label: Feature) -> bool:
    if not isinstance(label, Binary):
        return True
    return all(np.count_nonzero(label.values == side) >= FEWEST_ROWS for side in (0, 1))


def several_layers(study: Study, view: View) -> None:
    _require(len(study.layers) > 1, "This needs several layers, and there is only one.")


def several_features(study: Study, view: View) -> None:
    _require(len(study.features) > 1, "This needs several features.")


def model(study: Study, view: View) -> None:
    """A table of embeddings has none for its rows, but runs its model on a typed text."""
    description = study.description
    _, text = view.patched_rows
    reason = description.cannot_run or "The model has no outputs to watch."
    _require(description.is_runnable or text, reason)


def quick_model(study: Study, view: View) -> None:
    _require(study.network.is_instant(view.layer), "The model is too slow to run on every row.")


def training_record(study: Study, view: View) -> None:
    history_file(study)


def positions(study: Study, view: View) -> None:
    reason = "A map by position needs a model of texts, or rows that are tokens."
    _require(has_positions(study), reason)


def subject(study: Study, view: View) -> None:
    _require(view.subject, "No feature or variable is in view.")


def feature(study: Study, view: View) -> None:
    cell_of(view)


def feature_in_view(study: Study, view: View) -> None:
    """A variable's view keeps the feature that was looked at before it, but does not show it."""
    _require(view.feature and view.subject == view.feature, "No feature is in view.")


def probed(study: Study, view: View) -> None:
    cell = diagnosis_of(study, view).cell
    reason = cell.note or "Almost no row differs from the others in this layer."
    _require(cell.linear and cell.rank, reason)


def readable(study: Study, view: View) -> None:
    cell = diagnosis_of(study, view).cell
    _require(cell.verdict != NOT_FOUND, sentences.headline(cell))


def unsettled(study: Study, view: View) -> None:
    cell = diagnosis_of(study, view).cell
    _require(cell.verdict in (NOT_FOUND, INCONCLUSIVE), sentences.headline(cell))


def hidden(study: Study, view: View) -> None:
    diagnosis = diagnosis_of(study, view)
    reason = f"Only hidden cells have a shape. {sentences.headline(diagnosis.cell)}"
    _require(diagnosis.candidates, reason)


def outline(study: Study, view: View) -> None:
    shape = diagnosis_of(study, view).shape
    _require(shape and shape.space and shape.curves(), "No shape here has an outline.")


def fold(study: Study, view: View) -> None:
    _require(_has_figure(diagnosis_of(study, view), "surface"), "This is no fold.")


def link(study: Study, view: View) -> None:
    is_link = view.axes.kind == LINK or _has_figure(diagnosis_of(study, view), "loops")
    _require(is_link, "This is no link.")


def _has_figure(diagnosis: Diagnosis, kind: str) -> bool:
    return diagnosis.shape is not None and kind in diagnosis.shape.figures


def harmonics(study: Study, view: View) -> None:
    diagnosis = diagnosis_of(study, view)
    reason = f"Harmonics belong to a ring or an XOR. {sentences.headline(diagnosis.cell)}"
    _require(diagnosis.harmonics is not None and diagnosis.subspace is not None, reason)


def other_label(study: Study, view: View) -> None:
    own = study.rows.feature(cell_of(view)[1]).column
    others = [other for other in study.rows.features if other.column != own]
    _require(others, "Gating needs another label with enough rows on both sides.")


def column_to_cross(study: Study, view: View) -> None:
    reason = "Transfer needs another column, with few values, to go across."
    _require(view.across or columns_to_cross(study, view.feature), reason)


def classes_in_view(study: Study, view: View) -> None:
    _require(view.axes.kind == CLASS_MEANS, "The axes are not those of a column's classes.")


def variable_in_view(study: Study, view: View) -> None:
    """On its own axes, through one of its features, or as all that there is to show."""
    shaped = shaped_variables(study)
    columns = [study.rows.feature(view.feature).column] if view.feature else shaped
    _require(view.axes.kind == GEOMETRY or set(columns) & set(shaped), "No variable is in view.")


def other_axes(study: Study, view: View) -> None:
    _require(view.axes.kind != GEOMETRY, "The view already shows the variable's shape.")


def spectrum(study: Study, view: View) -> None:
    geometry = geometry_of(study, view)
    reason = f"{geometry_headline(geometry)} Frequencies need a curve or a loop."
    _require(geometry.spectrum is not None, reason)


def periods(study: Study, view: View) -> None:
    geometry = geometry_of(study, view)
    _require(geometry.periods, f"No period of {geometry.feature} stands out at {geometry.layer}.")


def steer_in_view(study: Study, view: View) -> None:
    _require(view.intervention.is_steer, "Nothing is being steered.")
    value_axis_for(study, resolved(study, view.with_patch(kind=TO).intervention))
