"""Light, haze and shadow: the depth cues that the window, the figures and the web page share."""

import numpy as np

from foldviz.core import palette
from foldviz.core.palette import LIGHT, Theme
from foldviz.core.values import Array
from foldviz.scene.camera import orientation
from foldviz.scene.scene import Box, Scene
from foldviz.view import Camera

LIGHT_FROM = (-0.36, 0.52, 0.77)  # right, up and toward the viewer
AMBIENT = 0.52  # the share of its colour that a surface keeps in shade, so its class stays clear
DIFFUSE = 0.56  # the share added where it faces the light, which brings it just past full colour
GLOSS = 0.22  # the white added in the highlight: enough to look round without bleaching the colour
GLOSS_POWER = 14  # higher makes the highlight smaller; the shader needs a whole number
HAZE = 0.3  # the share of the background in the farthest colours, which must stay recognisable
HAZE_FROM = 0.5  # the nearness, from -1 to 1, at which haze sets in, so the front stays clear
MOST_RINGED = 200  # selected points; more rings would hide the cloud, so the rest fade instead
SHADOW_CELLS = 96  # along a side of the floor; the shadow is blurred, so finer would not show
_MOST_CASTING = 4000  # points; the shadow is recast whenever they move, and a sample looks the same
_BLUR_WIDTH = 1.7  # a standard deviation in cells, which merges single points into a soft shadow
_CELLS = np.arange(SHADOW_CELLS, dtype="f")
# A Gaussian blur along one side, as a matrix; it is applied to both sides of the grid.
_BLUR = np.exp(-0.5 * (np.subtract.outer(_CELLS, _CELLS) / _BLUR_WIDTH) ** 2)


def lit(colours: Array, facing: Array | float) -> Array:
    """Colours from 0 to 1, on a surface whose normal has the cosine `facing` with the light."""
    facing = np.clip(facing, 0, 1)
    return (colours * (AMBIENT + DIFFUSE * facing) + GLOSS * facing**GLOSS_POWER).clip(0, 1)


def depth_reach(box: Box, camera: Camera) -> float:
    """How far the data reaches toward the viewer, in scene units."""
    return max(0.9, float(np.linalg.norm(box.half * orientation(camera)[2])))


def hazy(colours: Array, points: Array, box: Box, camera: Camera, theme: Theme) -> Array:
    """Colours from 0 to 1, faded toward the background by their points' distance."""
    nearness = points @ orientation(camera)[2] / depth_reach(box, camera)
    haze = (0 if camera.flat else HAZE) * ((HAZE_FROM - nearness) / (1 + HAZE_FROM)).clip(0, 1)
    return colours + haze[:, None] * (palette.rgb((theme.background,)) / np.float32(255) - colours)


def shown_colours(scene: Scene, theme: Theme) -> Array:
    """Where too many points are selected to ring them, the others fade."""
    if len(scene.selected) <= MOST_RINGED:
        return scene.colours
    colours = scene.colours // 4 + palette.rgb((theme.background,)) // 4 * 3
    colours[scene.selected] = scene.colours[scene.selected]
    return colours


def has_floor(box: Box, camera: Camera) -> bool:
    return box.is_drawn and camera.elevation > 1 and not camera.flat


def floor_corners(box: Box) -> Array:
    return box.half * np.array([[-1, -1, -1], [1, -1, -1], [1, -1, 1], [-1, -1, 1]], np.float32)


def casting(scene: Scene, points: Array) -> Array:
    """What casts the shadow: the rows at these `points`, or else the shape in front of them."""
    return scene.beads.points if scene.beads and scene.has_faint_rows else points


def shadow(points: Array, box: Box) -> Array:
    """How dark the floor is under the points, from 0 to 1. The grid's rows run along the third
    axis, and its columns along the first."""
    below = points[:: 1 + len(points) // _MOST_CASTING, ::2] / np.maximum(box.half[::2], 1e-9)
    below = below[(np.abs(below) < 1).all(1)]
    x, z = ((below + 1) * (0.4999 * SHADOW_CELLS)).astype(int).T
    counts = np.bincount(z * SHADOW_CELLS + x, minlength=SHADOW_CELLS**2).astype(np.float32)
    density = _BLUR @ counts.reshape(SHADOW_CELLS, -1) @ _BLUR
    return 1 - np.exp(-density / (2 + len(below) / 250))


def floor_colours(theme: Theme) -> tuple[str, str]:
    """The floor's colour in the light, and in full shadow."""
    return ("#f5f6f8", "#c3c7d0") if theme is LIGHT else ("#252a31", "#08090b")
