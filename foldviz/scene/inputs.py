"""Inputs as themselves: a typed sentence as a path of tokens, and images as thumbnails."""

from dataclasses import replace

import numpy as np

from foldviz.core import palette
from foldviz.io.splits import subsample
from foldviz.models.pretrained.poolings import without_mark
from foldviz.numerics.frames import project
from foldviz.numerics.meshes import Mesh, tube
from foldviz.questions.axes import thumbnails, typed_tokens
from foldviz.questions.store import recent
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.scene import Mark, Scene, Thumbnails
from foldviz.study import Study
from foldviz.view import View

_MOST_THUMBNAILS = 150  # more would cover one another, and each must be loaded
_PATH_RADIUS = 0.004  # in scene units; thin, so that the path hides few points
_MOST_TOKENS = 60  # at the end of a typed text; a longer path is too tangled to follow


def with_token_path(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    if (
        study.rows.inputs is None
        or not view.text
        or layout.frame is None
        or view.overlay == "surface"
    ):
        return scene
    marks, meshes = _token_path(study, without_looks(view), without_mark(view.text))
    return replace(scene, marks=(*scene.marks, *marks), meshes=(*scene.meshes, *meshes))


@recent(costly=False)
def _token_path(study: Study, view: View, text: str) -> tuple[list[Mark], tuple[Mesh, ...]]:
    layout = lay_out(study, view)
    names, marked, layers = typed_tokens(study, text)
    assert layout.frame is not None
    last = np.s_[-_MOST_TOKENS:]
    points = layout.place(project(layers[view.layer][last], layout.frame))
    marks = [
        Mark("token", point, palette.shortened(name, 14), marked_text)
        for point, name, marked_text in zip(points, names[last], marked[last], strict=True)
    ]
    # Several points along each leg keep the tube's corners sharp.
    line = np.linspace(points[:-1], points[1:], 6, axis=1).reshape(-1, 3)
    meshes = (tube(line, _PATH_RADIUS, palette.TEAL, False),) if len(line) else ()
    return marks, meshes


def with_thumbnails(study: Study, view: View, scene: Scene) -> Scene:
    if not view.look.images or not study.description.takes_images or not len(scene.rows):
        return scene
    chosen = subsample(np.arange(len(scene.rows)), _MOST_THUMBNAILS)
    pixels = thumbnails(study, scene.rows[chosen])
    assert pixels is not None
    for edge in (np.s_[:, :3], np.s_[:, -3:], np.s_[:, :, :3], np.s_[:, :, -3:]):
        pixels[edge] = scene.colours[chosen, None, None]  # a frame in the point's colour
    return replace(scene, thumbnails=Thumbnails(chosen, pixels))
