"""Every kind of figure. A new one is a function and a line here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from foldviz.audit.comparison import Difference
from foldviz.data.archive import read_value
from foldviz.errors import InputError, reading, unknown
from foldviz.figures import (
    audit_charts,
    evidence_charts,
    lab_charts,
    moment_charts,
    patch_charts,
    shape_charts,
)
from foldviz.figures.canvas import Chart
from foldviz.figures.names import CHART_KINDS, PICTURES
from foldviz.figures.picture import draw_scenes
from foldviz.figures.tables import scene_table
from foldviz.lab.history import HISTORY, Snapshot
from foldviz.lab.zoo import zoo_around
from foldviz.memory import remembered
from foldviz.scene.aligning import build_scenes
from foldviz.sources import source_path
from foldviz.study import Study
from foldviz.view import LINK, RAISED, Axes, Camera, View


def view_chart(study: Study, view: View, other: Study | None = None) -> Chart:
    """Its `draw` also takes another `camera`, and `steady`, for the frames of a turn."""
    scenes = build_scenes(study, view, other)
    first, titles = scenes[0], []
    if view.twin is not None:
        twin = f"{(other or study).name}, {view.twin.layer or view.layer}"
        titles = [f"{study.name}, {view.layer}", twin]
    said = dict.fromkeys(part for scene in scenes for part in (scene.caption, scene.notice) if part)
    draw = partial(draw_scenes, scenes=scenes, camera=view.camera, titles=titles)
    return Chart("", " ".join(said), draw, scene_table(study, first, view.feature))


def history_of(study: Study) -> tuple[Snapshot, ...]:
    path = source_path(study.options.source) / HISTORY if study.options else None
    if path is None or not path.is_file():
        raise InputError("Only a folder that foldviz trained holds a record of its training.")
    with reading(path, "a record of training"):
        return read_value(path)


def as_shown(kind: str, view: View) -> View:
    """The view that a kind of 3-D figure stands for."""
    if kind == "loops":
        return replace(view, axes=Axes(LINK), overlay="loops")
    if kind == "surface":
        return replace(
            view, overlay="surface", camera=RAISED if view.camera == Camera() else view.camera
        )
    return view


CHARTS: dict[str, Callable[[Study, View], Chart]] = {
    "surface": lambda study, view: view_chart(study, as_shown("surface", view)),
    "loops": lambda study, view: view_chart(study, as_shown("loops", view)),
    "grid": audit_charts.grid_chart,
    "layers": audit_charts.layers_chart,
    "features": audit_charts.features_chart,
    "ladder": evidence_charts.ladder_chart,
    "folds": evidence_charts.folds_chart,
    "spectrum": moment_charts.spectrum_chart,
    "histogram": moment_charts.histogram_chart,
    "gating": evidence_charts.gating_chart,
    "complexity": evidence_charts.complexity_chart,
    "candidates": shape_charts.candidates_chart,
    "power": shape_charts.power_chart,
    "harmonics": shape_charts.harmonics_chart,
    "link": shape_charts.link_chart,
    "cycle": shape_charts.cycle_chart,
    "patch": patch_charts.patch_chart,
    "effects": patch_charts.effects_chart,
    "relu": patch_charts.relu_chart,
    "training": lambda study, _: lab_charts.training_chart(history_of(study)),
    "zoo": lambda study, _: lab_charts.zoo_chart(zoo_around(study)),
}


@remembered(lasting=False)
def _compared(study: Study, other: Study) -> tuple[Difference, ...]:
    return study.compare(other)


def make_chart(study: Study, view: View, kind: str, other: Study | None = None) -> Chart:
    """`other` is a second model on the same rows, to compare with or to show in a twin."""
    if kind == "view":
        return view_chart(study, view, other)
    if kind == "compare":
        if other is None:
            raise InputError("A comparison needs a second model, opened on the same rows.")
        return audit_charts.comparison_chart(_compared(study, other), (study.name, other.name))
    if kind not in CHARTS:
        raise unknown("kind of figure", kind, (*PICTURES, *CHART_KINDS))
    return CHARTS[kind](study, view)
