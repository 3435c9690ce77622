"""Inputs as themselves: a typed sentence as a path of tokens, and images as thumbnails."""

import math
from dataclasses import replace

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.io.splits import subsample
from foldviz.models.pretrained.poolings import without_mark
from foldviz.numerics.frames import project
from foldviz.numerics.probes.distances import squared_distances
from foldviz.questions.axes import thumbnails, typed_tokens
from foldviz.questions.store import recent
from foldviz.scene.layout import Layout, lay_out, without_looks
from foldviz.scene.scene import Mark, Scene, Thumbnails
from foldviz.study import Study
from foldviz.view import View

_MOST_THUMBNAILS = 150  # more would cover one another, and each must be loaded
_MOST_ALONG_A_SHAPE = 16  # thumbnails; enough to see how the images change along it
_SAME_PLACE = 0.01  # in scene units; two runs of one token agree far better than this
_MOST_TOKENS = 60  # at the end of a typed text; a longer path is too tangled to follow


def with_token_path(study: Study, view: View, layout: Layout, scene: Scene) -> Scene:
    if (
        study.rows.inputs is None
        or not view.text
        or layout.frame is None
        or view.overlay == "surface"
    ):
        return scene
    marks = _token_path(study, without_looks(view), without_mark(view.text))
    own = [mark.point for mark in scene.marks if mark.kind in ("typed", "origin")]
    marks = [_unnamed_at(own, mark) for mark in marks]
    return replace(scene, marks=(*scene.marks, *marks))


def _unnamed_at(named: list[Array], token: Mark) -> Mark:
    """The token that the typed text's own mark stands for needs no second name."""
    is_named = any(np.allclose(token.point, point, atol=_SAME_PLACE) for point in named)
    return replace(token, label="") if is_named else token


@recent(costly=False)
def _token_path(study: Study, view: View, text: str) -> list[Mark]:
    layout = lay_out(study, view)
    names, marked, layers = typed_tokens(study, text)
    assert layout.frame is not None
    last = np.s_[-_MOST_TOKENS:]
    points = layout.place(project(layers[view.layer][last], layout.frame))
    legs = [None, *np.stack([points[:-1], points[1:]], axis=1)]
    return [
        Mark("token", point, palette.shortened(name, 14), marked_text, leg)
        for point, name, marked_text, leg in zip(
            points, names[last], marked[last], legs, strict=True
        )
    ]


def with_thumbnails(study: Study, view: View, scene: Scene) -> Scene:
    if not view.look.images or not study.description.takes_images or not len(scene.rows):
        return scene
    if scene.has_faint_rows:
        chosen = _along_the_shape(scene)
    else:
        chosen = subsample(np.arange(len(scene.rows)), _MOST_THUMBNAILS)
    pixels = thumbnails(study, scene.rows[chosen])
    assert pixels is not None
    for edge in (np.s_[:, :3], np.s_[:, -3:], np.s_[:, :, :3], np.s_[:, :, -3:]):
        pixels[edge] = scene.colours[chosen, None, None]  # a frame in the point's colour
    return replace(scene, thumbnails=Thumbnails(chosen, pixels))


def _along_the_shape(scene: Scene) -> Array:
    """The rows that lie nearest to a few of the means, so that the shape stays in sight."""
    assert scene.beads is not None
    means = scene.beads.points
    some = means[:: math.ceil(len(means) / _MOST_ALONG_A_SHAPE)]
    return np.unique(squared_distances(some, scene.points).argmin(1))
