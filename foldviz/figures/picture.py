"""The 3-D view in matplotlib: projected with the viewport's camera, and drawn back to front."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz.figures.canvas import Canvas
from foldviz.scene import palette
from foldviz.scene.camera import axis_labels, box_edges, orientation, point_size, to_picture
from foldviz.scene.scene import Legend, Scene
from foldviz.values import Array
from foldviz.view import Camera

_DEPTH_SLABS = 16
_MARK_SHAPES = {"typed": "D", "handle": "P", "mean": "o"}


def draw_scenes(
    canvas: Canvas, scenes: Sequence[Scene], camera: Camera, titles: Sequence[str] = ()
) -> None:
    panels = canvas.figure.subplots(1, len(scenes), squeeze=False)[0]
    for at, (axes, scene) in enumerate(zip(panels, scenes, strict=True)):
        draw_scene(canvas, axes, scene, camera, len(scenes))
        if titles:
            axes.set_title(palette.shortened(titles[at], 40))
    for legend in dict.fromkeys(scene.legend for scene in scenes):
        show_legend(canvas, panels, legend)


def draw_scene(canvas: Canvas, axes: Any, scene: Scene, camera: Camera, panels: int = 1) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    theme, box = canvas.theme, scene.box
    width, height = canvas.figure.get_size_inches() * 72
    side = min(width / panels, 0.8 * height)
    edges = to_picture(box_edges(box), camera, box)[..., :2]
    axes.add_collection(
        LineCollection(list(edges), colors=theme.rule, linewidths=canvas.font_size / 14, zorder=0)
    )
    points = to_picture(scene.points, camera, box)
    diameter = 1.15 * point_size(len(points)) * side / 600 * (0.7 if scene.meshes else 1)
    corners, shades = _faces(scene, camera)
    # Points and faces are interleaved in slabs, so that loops pass over and under each other.
    depths = corners[..., 2].mean(1)
    cuts = np.quantile(depths, np.linspace(0, 1, _DEPTH_SLABS + 1)[1:-1]) if len(depths) else []
    for slab, (some_points, some_faces) in enumerate(
        zip(_slabs(points[:, 2], cuts), _slabs(depths, cuts), strict=True)
    ):
        if len(some_faces):
            faces = PolyCollection(
                list(corners[some_faces, :, :2]),
                facecolors=shades[some_faces],
                edgecolors="face",
                linewidths=0.25,
                zorder=1 + slab,
            )
            axes.add_collection(faces)
        axes.scatter(
            *points[some_points, :2].T,
            s=diameter**2,
            c=scene.colours[some_points] / 255,
            linewidths=0,
            zorder=1.5 + slab,
        )
    front = {"zorder": _DEPTH_SLABS + 5}
    if len(scene.selected):
        rings = axes.scatter(
            *points[scene.selected, :2].T,
            s=(diameter + 1.5) ** 2,
            facecolors="none",
            edgecolors=theme.ink,
            linewidths=0.5,
            **front,
        )
        canvas.key(rings, f"selected ({len(scene.selected):,})")
    for mark in scene.marks:
        place = to_picture(mark.point, camera, box)[:2]
        axes.plot(
            *place,
            _MARK_SHAPES[mark.kind],
            color=theme.ink,
            mec=theme.background,
            ms=0.8 * canvas.font_size,
            **front,
        )
        backing = {"fc": theme.background, "alpha": 0.75, "lw": 0, "pad": 1}
        axes.annotate(
            mark.label,
            place,
            (0, 0.8 * canvas.font_size),
            textcoords="offset points",
            ha="center",
            bbox=backing,
            **front,
        ).set_in_layout(False)
    for label in axis_labels(box, camera):
        axes.annotate(
            label.text,
            label.place,
            label.outward * label.gap * canvas.font_size,
            textcoords="offset points",
            ha="center",
            va="center",
            rotation=label.angle,
            color=theme.ink if label.is_title else theme.muted,
            size=canvas.font_size * (1 if label.is_title else 0.85),
            **front,
        ).set_in_layout(False)
    # Text keeps its size in a small picture, so there it needs a wider margin.
    margin = max(1, 0.8 + 8.5 * canvas.font_size / side)
    reach = margin * max(1, 0.98 * width / panels / side)
    axes.set(xlim=(-reach, reach), ylim=(-margin, margin), aspect="equal")
    axes.set_axis_off()


def _slabs(depths: Array, cuts: Any) -> list[Array]:
    order = np.argsort(depths, kind="stable")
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
