"""Every kind of figure, the question that it answers, and when it applies. A new one is a function
and an entry here."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from foldviz.core.errors import InputError, unknown

if TYPE_CHECKING:
    from foldviz.figures.canvas import Chart
    from foldviz.study import Study
    from foldviz.view import View

TURN = "a turn"
HELD_OUT_ROWS = "held-out rows"
EVERY_ROW = "every row in turn"
VALUES = "the means at each value"
SECOND_MODEL = "second_model"  # the one condition that is about neither the study nor the view


@dataclass(frozen=True)
class Kind:
    """One kind of figure.

    `maker` names the function from a study and a view to the chart. `needs` and `suits` name
    functions in `conditions.py`, tried in order. All are text, so that listing the kinds imports no
    analysis. Without what it `needs`, the figure is refused everywhere, for the same reason. The
    window offers it only where it also `suits` the view; elsewhere it would say little.

    With `takes_other`, the maker also takes a second study. `motion` says what a GIF or MP4 shows.
    An export's caption states what the chart was `measured_on`; this is None where the chart's own
    sentence says so.
    """

    title: str
    maker: str | None = None
    needs: tuple[str, ...] = ()
    suits: tuple[str, ...] = ()
    motion: str | None = None
    takes_other: bool = False
    measured_on: str | None = HELD_OUT_ROWS


_LOOKS = {
    "view": Kind(
        "The 3-D view", "pictures:view_chart", motion=TURN, takes_other=True, measured_on=None
    ),
    "shape": Kind(
        "The view, with the shape's outline",
        "pictures:shape_chart",
        needs=("feature",),
        suits=("feature_in_view", "outline"),
        motion=TURN,
        measured_on=None,
    ),
    "surface": Kind(
        "The fold as a surface",
        "pictures:surface_chart",
        needs=("feature", "model"),
        suits=("feature_in_view", "quick_model", "fold"),
        motion=TURN,
        measured_on=None,
    ),
    "loops": Kind(
        "The link's loops as tubes",
        "pictures:loops_chart",
        needs=("feature",),
        suits=("feature_in_view", "link"),
        motion=TURN,
        measured_on=None,
    ),
    "geometry": Kind(
        "The variable's fitted shape",
        "pictures:geometry_chart",
        suits=("variable_in_view", "other_axes"),
        motion=TURN,
        measured_on=None,
    ),
}
_VARIABLE = {
    "strength": Kind(
        "Its shape, layer by layer",
        "geometry_charts:strength_chart",
        suits=("variable_in_view", "several_layers"),
        measured_on=VALUES,
    ),
    "distances": Kind(
        "Distances between its values",
        "geometry_charts:distances_chart",
        suits=("variable_in_view",),
        measured_on=VALUES,
    ),
    "frequencies": Kind(
        "The periods at which it repeats",
        "geometry_charts:frequencies_chart",
        needs=("spectrum",),
        suits=("variable_in_view",),
        measured_on=VALUES,
    ),
    "planes": Kind(
        "Each period's circle, side by side",
        "geometry_charts:planes_chart",
        needs=("spectrum", "periods"),
        suits=("variable_in_view",),
        measured_on=VALUES,
    ),
    "cycle": Kind(
        "The order of its classes round a ring",
        "shape_charts:cycle_chart",
        suits=("classes_in_view",),
        measured_on=VALUES,
    ),
}
_WHERE = {
    "layers": Kind(
        "This feature, layer by layer",
        "audit_charts:layers_chart",
        needs=("labels", "feature", "enough_rows"),
        suits=("feature_in_view", "several_layers"),
        motion="the passage through the layers",
    ),
    "features": Kind(
        "Every feature at this layer",
        "audit_charts:features_chart",
        needs=("labels", "enough_rows"),
        suits=("several_features",),
    ),
    "grid": Kind(
        "Every feature at every layer",
        "audit_charts:grid_chart",
        needs=("labels",),
        suits=("enough_rows",),
    ),
    "positions": Kind(
        "By layer and token position",
        "position_chart:positions_chart",
        needs=("positions",),
        suits=("subject",),
        measured_on=VALUES,
    ),
    "compare": Kind(
        "Against the second model",
        "audit_charts:comparison_chart",
        needs=(SECOND_MODEL, "labels"),
        takes_other=True,
    ),
}
_HOW_HIDDEN = {
    "candidates": Kind(
        "The shapes that were ruled out",
        "shape_charts:candidates_chart",
        needs=("hidden",),
        suits=("feature_in_view",),
    ),
    "spectrum": Kind(
        "Axes on which the classes differ in spread",
        "moment_charts:spectrum_chart",
        needs=("probed",),
        suits=("feature_in_view", "hidden"),
    ),
    "histogram": Kind(
        "Both classes along the first such axis",
        "moment_charts:histogram_chart",
        needs=("probed",),
        suits=("feature_in_view", "hidden"),
    ),
    "gating": Kind(
        "With another label held fixed",
        "evidence_charts:gating_chart",
        needs=("probed",),
        suits=("feature_in_view", "other_label", "hidden"),
    ),
    "harmonics": Kind(
        "The ring's plane and harmonics",
        "shape_charts:harmonics_chart",
        needs=("harmonics",),
        suits=("feature_in_view",),
    ),
    "link": Kind(
        "The linking number, with controls",
        "shape_charts:link_chart",
        needs=("feature",),
        suits=("feature_in_view", "link"),
    ),
}
_HOW_SURE = {
    "ladder": Kind(
        "Probes, from simple to flexible",
        "evidence_charts:ladder_chart",
        needs=("probed",),
        suits=("feature_in_view",),
    ),
    "folds": Kind(
        "The same probes, on five splits",
        "evidence_charts:folds_chart",
        needs=("probed",),
        suits=("feature_in_view",),
        measured_on=EVERY_ROW,
    ),
    "complexity": Kind(
        "How large a probe it takes",
        "evidence_charts:complexity_chart",
        needs=("probed",),
        suits=("feature_in_view", "readable"),
    ),
    "transfer": Kind(
        "Fitted on some rows, tested on others",
        "transfer_chart:transfer_chart",
        needs=("feature", "column_to_cross"),
        suits=("feature_in_view", "probed", "readable"),
    ),
    "power": Kind(
        "What the audit would have found",
        "shape_charts:power_chart",
        needs=("feature",),
        suits=("feature_in_view", "probed", "unsettled"),
    ),
}
_USE = {
    "patch": Kind(
        "The output, as the feature is patched",
        "patch_charts:patch_chart",
        needs=("model",),
        suits=("feature_in_view", "probed"),
        motion="a τ sweep",
    ),
    "effects": Kind(
        "Side effects on the other outputs",
        "patch_charts:effects_chart",
        needs=("model",),
        suits=("feature_in_view", "probed"),
    ),
    "relu": Kind(
        "The units that read the fold",
        "patch_charts:relu_chart",
        needs=("feature", "model"),
        suits=("feature_in_view", "fold"),
        motion="a τ sweep",
    ),
    "steering": Kind(
        "The answers, as it is steered",
        "steering_charts:steering_chart",
        needs=("model",),
        suits=("model", "steer_in_view"),
        motion="a steer",
    ),
    "shape-use": Kind(
        "Steering, beside its controls",
        "steering_charts:shape_use_chart",
        needs=("model",),
        suits=("model", "steer_in_view"),
    ),
    "use-by-layer": Kind(
        "Steering, layer by layer",
        "steering_charts:use_by_layer_chart",
        needs=("model",),
        suits=("model", "several_layers", "steer_in_view"),
    ),
}
_TRAINING = {
    "training": Kind(
        "The shape during training",
        "lab_charts:history_chart",
        needs=("training_record",),
        motion="training",
        measured_on=None,
    ),
    "zoo": Kind(
        "Beside the bundled models",
        "lab_charts:bundled_zoo_chart",
        suits=("training_record",),
        measured_on=None,
    ),
    "emergence": Kind("An emergence sweep (SOURCE is its folder)"),
    "evasion": Kind("An evasion sweep (SOURCE is its folder)"),
}
BY_QUESTION = {
    "What does it look like?": _LOOKS,
    "What shape has the variable?": _VARIABLE,
    "Where can it be read?": _WHERE,
    "How is it hidden?": _HOW_HIDDEN,
    "How sure is the verdict?": _HOW_SURE,
    "Does the model use it?": _USE,
    "How did training shape it?": _TRAINING,
}
FIGURES = {name: kind for kinds in BY_QUESTION.values() for name, kind in kinds.items()}
PICTURES = tuple(name for name, kind in FIGURES.items() if kind.motion == TURN)
CHART_KINDS = tuple(name for name, kind in FIGURES.items() if kind.maker and name not in PICTURES)
ANIMATED = {name: kind.motion for name, kind in FIGURES.items() if kind.motion}


def check_takes_other(name: str) -> None:
    if name in FIGURES and not FIGURES[name].takes_other:
        paired = " and ".join(other for other, kind in FIGURES.items() if kind.takes_other)
        raise InputError(f"The {name} figure shows one model. Only {paired} take a second.")


def check_applies(study: Study, view: View, name: str, other: Study | None = None) -> None:
    """Raises an `InputError` with the reason, if that figure cannot be made of this view."""
    if name not in (*PICTURES, *CHART_KINDS):
        raise unknown("kind of figure", name, (*PICTURES, *CHART_KINDS))
    _check(FIGURES[name].needs, study, view, other)


def is_offered(study: Study, view: View, name: str, other: Study | None = None) -> bool:
    kind = FIGURES[name]
    try:
        _check((*kind.suits, *kind.needs), study, view, other)
    except InputError:
        return False
    return True


def _check(conditions: tuple[str, ...], study: Study, view: View, other: Study | None) -> None:
    for condition in conditions:
        if condition != SECOND_MODEL:
            resolve_name(f"foldviz.figures.conditions:{condition}")(study, view)
        elif other is None:
            raise InputError("A comparison needs a second model, opened on the same rows.")


def make_chart(study: Study, view: View, name: str, other: Study | None = None) -> Chart:
    """`other` is a second model on the same rows, to compare with or to show beside it."""
    check_applies(study, view, name, other)
    kind = FIGURES[name]
    make = resolve_name(f"foldviz.figures.{kind.maker}")
    return make(study, view, other) if kind.takes_other else make(study, view)
