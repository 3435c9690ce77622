"""The questions that a view stands for."""

from foldviz.audit.results import Diagnosis
from foldviz.core.errors import InputError
from foldviz.core.intervention import POINT, Intervention
from foldviz.find.hidden.shape import HiddenShape
from foldviz.intervene.single import Patched
from foldviz.intervene.sweep import TauSweep
from foldviz.intervene.use import Use
from foldviz.questions.answers import outcome
from foldviz.questions.base_study import BaseStudy
from foldviz.questions.cells import CellKey, cell_at, diagnosis_at, locate
from foldviz.questions.moves import resolved
from foldviz.questions.patches import tau_sweep, use_at
from foldviz.view import View


def cell_of(view: View) -> tuple[str, str]:
    if view.feature is None and view.subject is not None:
        raise InputError(
            f"This needs one probed feature, and {view.subject} is a whole variable. Name a class "
            "as column=value, or ask for a figure of a variable, such as geometry."
        )
    if view.feature is None:
        raise InputError("This needs a feature, and there are no labels.")
    return view.layer, view.feature


def address_of(study: BaseStudy, view: View) -> CellKey:
    return locate(study, *cell_of(view), view.output, view.deep)


def diagnosis_of(study: BaseStudy, view: View) -> Diagnosis:
    return diagnosis_at(study, address_of(study, view))


def shape_of_view(study: BaseStudy, view: View) -> HiddenShape | None:
    """The cell's shape, if it has a subspace."""
    shape = cell_at(study, address_of(study, view)).shape
    return shape if shape and shape.space else None


def use_of(study: BaseStudy, view: View) -> Use:
    return use_at(study, address_of(study, view), view.output)


def intervention_of(study: BaseStudy, view: View) -> Intervention:
    if view.subject is None:
        raise InputError("This needs a feature, and there are no labels.")
    return resolved(study, view.intervention)


def swept_in(study: BaseStudy, view: View) -> Intervention:
    """What the view's slider sweeps. A point has no one τ, so then it is the usual patch."""
    if view.patch.kind == POINT:
        view = view.with_patch(kind=None)
    return intervention_of(study, view).unset


def sweep_of(study: BaseStudy, view: View) -> TauSweep:
    return tau_sweep(study, swept_in(study, view), view.output)


def patched_outputs(study: BaseStudy, view: View) -> Patched:
    """The outputs before and after the view's patch, on the rows that it applies to."""
    if view.patch.setting or view.intervention.is_steer:
        return outcome(study, intervention_of(study, view))
    return outcome(study, Intervention(view.layer, "", None, (), *view.patched_rows))
