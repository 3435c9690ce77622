"""The 3-D view in matplotlib: projected with the viewport's camera, and drawn back to front."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz import palette
from foldviz.figures.canvas import Canvas
from foldviz.scene.camera import (
    axis_labels,
    box_edges,
    framing,
    orientation,
    picture_unit,
    point_size,
    to_picture,
)
from foldviz.scene.scene import Scene
from foldviz.values import Array
from foldviz.variables.colouring import Legend
from foldviz.view import Camera

_DEPTH_SLABS = 16
_FRONT = _DEPTH_SLABS + 5
_MARK_SHAPES = {"typed": "D", "handle": "P", "mean": "o"}


def draw_scenes(
    canvas: Canvas,
    scenes: Sequence[Scene],
    camera: Camera,
    titles: Sequence[str] = (),
    steady: bool = False,
) -> None:
    panels = canvas.figure.subplots(1, len(scenes), squeeze=False)[0]
    for at, (axes, scene) in enumerate(zip(panels, scenes, strict=True)):
        draw_scene(canvas, axes, scene, camera, len(scenes), steady)
        if titles:
            axes.set_title(palette.shortened(titles[at], 40))
    for legend in dict.fromkeys(scene.legend for scene in scenes):
        show_legend(canvas, panels, legend)


def draw_scene(
    canvas: Canvas, axes: Any, scene: Scene, camera: Camera, panels: int = 1, steady: bool = False
) -> None:
    """The box fills the panel, unless the view is zoomed or panned, or must stay `steady` from
    one frame to the next."""
    from matplotlib.collections import LineCollection

    edges = to_picture(box_edges(scene.box), camera, scene.box)[..., :2]
    axes.add_collection(
        LineCollection(
            list(edges), colors=canvas.theme.rule, linewidths=canvas.font_size / 14, zorder=0
        )
    )
    width, height = canvas.figure.get_size_inches() * 72
    room = np.array([0.98 * width / panels, 0.8 * height])
    overflowing = scene.marks or scene.points is not scene.base  # a patch can leave the box
    if steady or overflowing or (camera.zoom, camera.pan) != (Camera.zoom, Camera.pan):
        middle, unit = np.zeros(2), picture_unit(room.min(), canvas.font_size)
    else:
        middle, unit = framing(scene.box, camera, room, canvas.font_size)
    low, high = middle - room / 2 / unit, middle + room / 2 / unit
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    diameter = point_size(len(scene.rows), bool(scene.meshes)) * room.min() / 520
    _draw_cloud(axes, scene, camera, diameter)
    _draw_marks(canvas, axes, scene, camera, diameter)
    _draw_labels(canvas, axes, scene, camera)


def _draw_cloud(axes: Any, scene: Scene, camera: Camera, diameter: float) -> None:
    """Points and faces are interleaved in slabs, so that loops pass over and under each other."""
    from matplotlib.collections import PolyCollection

    from foldviz.figures.dots import Dots

    points, (corners, shades) = to_picture(scene.points, camera, scene.box), _faces(scene, camera)
    depths = corners[..., 2].mean(1)
    cuts = np.quantile(depths, np.linspace(0, 1, _DEPTH_SLABS + 1)[1:-1]) if len(depths) else []
    slabs = zip(_slabs(points[:, 2], cuts), _slabs(depths, cuts), strict=True)
    for slab, (some_points, some_faces) in enumerate(slabs):
        faces = PolyCollection(
            list(corners[some_faces, :, :2]),
            facecolors=shades[some_faces],
            edgecolors="face",
            linewidths=0.25,
        )
        dots = Dots(axes, points[some_points, :2], scene.colours[some_points], diameter)
        for collection, order in ((faces, 1 + slab), (dots, 1.5 + slab)):
            collection.set(zorder=order, in_layout=False)
            axes.add_collection(collection, autolim=False)


def _draw_marks(canvas: Canvas, axes: Any, scene: Scene, camera: Camera, diameter: float) -> None:
    theme = canvas.theme
    if len(scene.selected):
        rings = axes.scatter(
            *to_picture(scene.points[scene.selected], camera, scene.box)[:, :2].T,
            s=(diameter + 1.5) ** 2,
            facecolors="none",
            edgecolors=theme.ink,
            linewidths=0.5,
            zorder=_FRONT,
        )
        canvas.key(rings, f"selected ({len(scene.selected):,})")
    for mark in scene.marks:
        place = to_picture(mark.point, camera, scene.box)[:2]
        axes.plot(
            *place,
            _MARK_SHAPES[mark.kind],
            color=theme.ink,
            mec=theme.background,
            ms=0.8 * canvas.font_size,
            zorder=_FRONT,
        )
        axes.annotate(
            mark.label,
            place,
            (0, 0.8 * canvas.font_size),
            textcoords="offset points",
            ha="center",
            bbox={"fc": theme.background, "alpha": 0.75, "lw": 0, "pad": 1},
            zorder=_FRONT,
        ).set_in_layout(False)


def _draw_labels(canvas: Canvas, axes: Any, scene: Scene, camera: Camera) -> None:
    for label in axis_labels(scene.box, camera):
        axes.annotate(
            label.text,
            label.place,
            label.outward * label.gap * canvas.font_size,
            textcoords="offset points",
            ha="center",
            va="center",
            rotation=label.angle,
            color=canvas.theme.ink if label.is_title else canvas.theme.muted,
            size=canvas.font_size * (1 if label.is_title else 0.85),
            zorder=_FRONT,
        ).set_in_layout(False)


def _slabs(depths: Array, cuts: Any) -> list[Array]:
    order = np.argsort(depths)
    return np.split(order, np.searchsorted(depths[order], cuts))


def _faces(scene: Scene, camera: Camera) -> tuple[Array, Array]:
    """Every mesh's faces in the picture (faces, 4, 3), and their lit colours (faces, 4)."""
    corners, shades = [np.zeros((0, 4, 3))], [np.zeros((0, 4))]
    for mesh in scene.meshes:
        own = mesh.vertices[mesh.faces]
        normals = np.cross(own[:, 2] - own[:, 0], own[:, 3] - own[:, 1])
        facing = np.abs(normals @ orientation(camera)[2]) / (
            np.linalg.norm(normals, axis=1) + 1e-12
        )
        lit = (0.55 + 0.45 * facing)[:, None] * palette.rgb((mesh.colour,)) / 255
        corners.append(to_picture(own, camera, scene.box))
        shades.append(np.column_stack([lit.clip(0, 1), np.full(len(lit), mesh.opacity)]))
    return np.concatenate(corners), np.concatenate(shades)


def show_legend(canvas: Canvas, panels: Any, legend: Legend) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.lines import Line2D

    for label, colour in legend.entries:
        named = label if legend.title in label or not colour else f"{legend.title}: {label}"
        canvas.key(
            Line2D([], [], marker="o", ls="", color=colour or "none"),
            named if len(legend.entries) <= 4 else label,
        )
    if legend.limits:
        colours = ScalarMappable(
            Normalize(*legend.limits), LinearSegmentedColormap.from_list("", legend.ramp, 48)
        )
        canvas.figure.colorbar(
            colours, ax=panels, shrink=0.55, label=legend.title
        ).solids.set_rasterized(False)
