"""The questions that a view stands for."""

from foldviz.audit.results import Diagnosis
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.find.hidden.shape import Shape
from foldviz.intervene.answers import language_model, whole_logits
from foldviz.intervene.coordinates import POINT, RAW, make_edit
from foldviz.intervene.single import Patched, patch_once
from foldviz.intervene.sweep import TauSweep
from foldviz.models.protocol import Edit
from foldviz.numerics.frames import Subspace
from foldviz.questions.axes import subspace_at
from foldviz.questions.cells import Address, cell_at, diagnosis_at, locate
from foldviz.questions.patches import RowIds, patch_kind, patched_rows, tau_sweep
from foldviz.questions.steering import steer_of, steered
from foldviz.questions.store import recent
from foldviz.questions.subject import Subject
from foldviz.view import GEOMETRY, View


def cell_of(view: View) -> tuple[str, str]:
    if view.feature is None:
        raise InputError("This needs a feature, and there are no labels.")
    return view.layer, view.feature


def address_of(study: Subject, view: View) -> Address:
    return locate(study, *cell_of(view), view.output, view.deep)


def diagnosis_of(study: Subject, view: View) -> Diagnosis:
    return diagnosis_at(study, address_of(study, view))


def shape_of_view(study: Subject, view: View) -> Shape | None:
    """The cell's shape, if it has a subspace."""
    shape = cell_at(study, address_of(study, view)).shape
    return shape if shape and shape.space else None


def sweep_of(study: Subject, view: View) -> TauSweep:
    kind = None if view.patch.kind == POINT else view.patch.kind
    return tau_sweep(study, address_of(study, view), kind, view.output, None, *view.patched_rows)


def patch_space(study: Subject, view: View) -> tuple[str, Subspace]:
    """The kind of the view's patch, and the subspace that it is made in."""
    address = address_of(study, view)
    kind = patch_kind(study, address, view.patch.kind)
    return kind, subspace_at(study, address, kind == RAW)


def edit_of(study: Subject, view: View) -> Edit:
    return make_edit(*patch_space(study, view), [view.patch.setting])


def patched_outputs(study: Subject, view: View) -> Patched:
    """The outputs before and after the view's patch, on the rows that it applies to."""
    if view.axes.kind == GEOMETRY:
        return steered(study, steer_of(view)).patched
    if view.patch.setting and not study.network.is_instant(view.layer):
        kind, space = patch_space(study, view)
        return _patched_slowly(
            study, view.layer, kind, space, view.patch.setting, *view.patched_rows
        )
    point, rows = patched_rows(study, view.layer, *view.patched_rows)
    if language_model(point.network):
        return _unpatched(study, view.layer, *view.patched_rows)
    baseline = point.network.outputs()[rows]
    return patch_once(point, rows, baseline, edit_of(study, view) if view.patch.setting else None)


@recent()
def _baseline(study: Subject, layer: str, rows: RowIds, text: str | None) -> Array:
    return whole_logits(*patched_rows(study, layer, rows, text))[0]


@recent()
def _unpatched(study: Subject, layer: str, rows: RowIds, text: str | None) -> Patched:
    """Naming a language model's tokens needs the model itself."""
    baseline = _baseline(study, layer, rows, text)
    return patch_once(*patched_rows(study, layer, rows, text), baseline, None)


@recent()
def _patched_slowly(
    study: Subject,
    layer: str,
    kind: str,
    space: Subspace,
    setting: tuple[float, ...],
    rows: RowIds,
    text: str | None,
) -> Patched:
    baseline, edit = _baseline(study, layer, rows, text), make_edit(kind, space, [setting])
    return patch_once(*patched_rows(study, layer, rows, text), baseline, edit)
