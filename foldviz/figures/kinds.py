"""Every kind of figure. A new one is a function and a line here."""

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
VALUES = "the means at each value"


@dataclass(frozen=True)
class Kind:
    """One kind of figure.

    `maker` names the function from a study and a view to the chart. It is text, so that listing the
    kinds imports no chart. With `takes_other`, that function also takes a second study. `motion`
    says what a GIF or MP4 shows. An export's caption states what the chart was `measured_on`; this
    is None where the chart's own sentence says so.
    """

    title: str
    maker: str | None = None
    motion: str | None = None
    takes_other: bool = False
    measured_on: str | None = HELD_OUT_ROWS


FIGURES = {
    "view": Kind("The 3-D view", "pictures:view_chart", TURN, True, None),
    "shape": Kind(
        "The view, with the shape's outline", "pictures:shape_chart", TURN, measured_on=None
    ),
    "surface": Kind("The fold as a surface", "pictures:surface_chart", TURN, measured_on=None),
    "loops": Kind("The link's loops as tubes", "pictures:loops_chart", TURN, measured_on=None),
    "geometry": Kind(
        "A variable's fitted shape", "pictures:geometry_chart", TURN, measured_on=None
    ),
    "frequencies": Kind(
        "A variable's frequencies", "geometry_charts:frequencies_chart", measured_on=VALUES
    ),
    "planes": Kind(
        "A variable's planes, side by side", "geometry_charts:planes_chart", measured_on=VALUES
    ),
    "distances": Kind(
        "Distances between a variable's values",
        "geometry_charts:distances_chart",
        measured_on=VALUES,
    ),
    "strength": Kind(
        "A variable's shape, layer by layer", "geometry_charts:strength_chart", measured_on=VALUES
    ),
    "steering": Kind(
        "Steering: probability against τ", "steering_charts:steering_chart", "a steer"
    ),
    "shape-use": Kind("Is the shape used?", "steering_charts:shape_use_chart"),
    "use-by-layer": Kind("Steering, layer by layer", "steering_charts:use_by_layer_chart"),
    "positions": Kind(
        "A variable by layer and position", "position_chart:positions_chart", measured_on=VALUES
    ),
    "grid": Kind("The audit grid", "audit_charts:grid_chart"),
    "layers": Kind(
        "Layer by layer (the V)", "audit_charts:layers_chart", "the passage through the layers"
    ),
    "features": Kind("All features at this layer", "audit_charts:features_chart"),
    "ladder": Kind("The probe ladder", "evidence_charts:ladder_chart"),
    "folds": Kind("Five-fold cross-validation", "evidence_charts:folds_chart"),
    "spectrum": Kind("Covariance-difference spectrum", "moment_charts:spectrum_chart"),
    "histogram": Kind("Class histograms on its top axis", "moment_charts:histogram_chart"),
    "gating": Kind("Gating by other labels", "evidence_charts:gating_chart"),
    "transfer": Kind("Transfer across a column", "transfer_chart:transfer_chart"),
    "complexity": Kind("Decoding complexity", "evidence_charts:complexity_chart"),
    "candidates": Kind("Shapes ruled out", "shape_charts:candidates_chart"),
    "power": Kind("Power: planted shapes found", "shape_charts:power_chart"),
    "harmonics": Kind("A ring's plane and harmonics", "shape_charts:harmonics_chart"),
    "link": Kind("Linking number and controls", "shape_charts:link_chart"),
    "cycle": Kind("Class means on a ring", "shape_charts:cycle_chart", measured_on=VALUES),
    "patch": Kind("Logit against τ", "patch_charts:patch_chart", "a τ sweep"),
    "effects": Kind("Side effects on every output", "patch_charts:effects_chart"),
    "relu": Kind("ReLU(s) + ReLU(−s)", "patch_charts:relu_chart", "a τ sweep"),
    "compare": Kind("Against the second model", "audit_charts:comparison_chart", takes_other=True),
    "training": Kind(
        "The shape during training", "lab_charts:history_chart", "training", measured_on=None
    ),
    "zoo": Kind("The zoo, side by side", "lab_charts:bundled_zoo_chart", measured_on=None),
    "emergence": Kind("An emergence sweep (SOURCE is its folder)"),
    "evasion": Kind("An evasion sweep (SOURCE is its folder)"),
}
PICTURES = tuple(name for name, kind in FIGURES.items() if kind.motion == TURN)
CHART_KINDS = tuple(name for name, kind in FIGURES.items() if kind.maker and name not in PICTURES)
ANIMATED = {name: kind.motion for name, kind in FIGURES.items() if kind.motion}


def check_takes_other(name: str) -> None:
    if name in FIGURES and not FIGURES[name].takes_other:
        paired = " and ".join(other for other, kind in FIGURES.items() if kind.takes_other)
        raise InputError(f"The {name} figure shows one model. Only {paired} take a second.")


def make_chart(study: Study, view: View, name: str, other: Study | None = None) -> Chart:
    """`other` is a second model on the same rows, to compare with or to show beside it."""
    kind = FIGURES.get(name)
    if kind is None or kind.maker is None:
        raise unknown("kind of figure", name, (*PICTURES, *CHART_KINDS))
    make = resolve_name(f"foldviz.figures.{kind.maker}")
    return make(study, view, other) if kind.takes_other else make(study, view)
