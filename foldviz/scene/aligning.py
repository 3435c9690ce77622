"""Keeping two scenes comparable: across a change of layer, or side by side."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from foldviz.core.values import Array
from foldviz.scene.build import build_scene
from foldviz.scene.scene import Scene
from foldviz.study import Study
from foldviz.view import PCA, View

_MOST_COMPARED = 20_000  # rows; a sample is enough to tell how two sets of axes correlate
_REVERSED = -0.2  # a correlation; only a clear reversal is worth a flipped axis


def aligned(study: Study, view: View, reference: Scene) -> View:
    """`view` with its axes signed, and principal components also ordered, to match `reference`."""
    if view.overlay == "surface":
        return view
    scene = build_scene(study, replace(view, arrangement=(1, 2, 3), overlay=None, text=""))
    step = 1 + len(scene.rows) // _MOST_COMPARED
    _, here, there = np.intersect1d(scene.rows[::step], reference.rows[::step], True, True)
    if len(here) < 3 or not all(scene.box.names):
        return replace(view, arrangement=(1, 2, 3))
    new, old = (
        part - part.mean(0) for part in (scene.base[::step][here], reference.base[::step][there])
    )
    agreement = old.T @ new / len(here)
    orders = permutations(range(3)) if view.axes.kind == PCA else [(0, 1, 2)]
    order = max(orders, key=lambda candidate: np.abs(agreement[range(3), candidate]).sum())
    flipped = agreement[range(3), order] < _REVERSED * old.std(0) * new.std(0)[list(order)]
    first, second, third = (
        -(axis + 1) if flip else axis + 1 for axis, flip in zip(order, flipped, strict=True)
    )
    return replace(view, arrangement=(first, second, third))


def glided(start: Scene, end: Scene, share: float) -> Array:
    """The points of `end`, `share` of the way there from `start`."""
    if not np.array_equal(start.rows, end.rows):
        return end.points
    eased = np.float32(share * share * (3 - 2 * share))  # smoothstep: it starts and stops gently
    return start.points + eased * (end.points - start.points)


def build_scenes(study: Study, view: View, other: Study | None = None) -> list[Scene]:
    """The view's scene and, if it has a twin, that one too: on `other`, if given."""
    first = build_scene(study, view)
    if view.twin is None:
        return [first]
    other = other or study
    twin = replace(
        view,
        layer=other.description.checked(view.twin.layer or view.layer),
        colour=view.twin.colour or view.colour,
    )
    if twin.layer != view.layer or other is not study:  # τ means something else there
        twin = replace(twin, patch=replace(view.patch, kind=None, setting=()))
    twin = aligned(other, twin, first)
    second = build_scene(other, twin)
    left, right = first.legend.limits, second.legend.limits
    if left and right and left != right and first.legend.ramp == second.legend.ramp:
        # With one range for both, a colour means the same number in each picture.
        limits = min(left[0], right[0]), max(left[1], right[1])
        return [build_scene(study, view, limits), build_scene(other, twin, limits)]
    return [first, second]
