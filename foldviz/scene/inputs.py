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

_MOST_THUMBNAILS, _PATH_RADIUS, _MOST_TOKENS = 150, 0.004, 60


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
    layout, (names, marked, layers) = lay_out(study, view), typed_tokens(study, text)
    assert layout.frame is not None
    last = np.s_[-_MOST_TOKENS:]
    points = layout.place(project(layers[view.layer][last], layout.frame))
    parts = zip(points, names[last], marked[last], strict=True)
    marks = [Mark("token", point, palette.shortened(name, 14), own) for point, name, own in parts]
    line = np.linspace(points[:-1], points[1:], 6, axis=1).reshape(
        -1, 3
    )  # so that corners stay sharp
    return marks, (tube(line, _PATH_RADIUS, palette.TEAL, False),) if len(line) else ()


def with_thumbnails(study: Study, view: View, scene: Scene) -> Scene:
    if not view.look.images or not study.description.takes_images or not len(scene.rows):
        return scene
    chosen = subsample(np.arange(len(scene.rows)), _MOST_THUMBNAILS)
    pixels = thumbnails(study, scene.rows[chosen])
    assert pixels is not None
    for edge in (np.s_[:, :3], np.s_[:, -3:], np.s_[:, :, :3], np.s_[:, :, -3:]):
        pixels[edge] = scene.colours[chosen, None, None]  # a frame in the point's colour
    return replace(scene, thumbnails=Thumbnails(chosen, pixels))
