"""The 3-D view in matplotlib: projected with the viewport's camera, and drawn back to front."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.palette import Theme
from foldviz.core.values import Array
from foldviz.core.variables.colouring import Legend
from foldviz.figures.canvas import Canvas
from foldviz.scene.camera import (
    axis_labels,
    back_edges,
    framing,
    orientation,
    to_picture,
)
from foldviz.scene.lighting import (
    LIGHT_FROM,
    MOST_RINGED,
    SHADOW_CELLS,
    casting,
    floor_colours,
    has_floor,
    hazy,
    lit,
    shadow,
    shown_colours,
)
from foldviz.scene.scene import REFERENCE_SIDE, Scene
from foldviz.view import Camera

_DEPTH_SLABS = 16  # more order points and faces better in depth, but each is drawn separately
_ROUGH_SLABS = 3  # enough for translucent faces in a dense cloud, and large slabs can be stamped
_SHADOW_LEVELS = 12  # bands of shade on the floor; more look smoother, but enlarge a vector file
_FRONT = _DEPTH_SLABS + 5  # a z-order in front of every slab, for marks and labels
_NAME_ROOM = 3  # font sizes, at each side of the box
_MOST_DISCS = 34_000  # a larger cloud gets fewer to a point, which keeps vector files manageable
_DISCS_A_POINT = 6  # at most; nested, they shade a point like a ball


def draw_scenes(
    canvas: Canvas,
    scenes: Sequence[Scene],
    camera: Camera,
    titles: Sequence[str] = (),
    turning: bool = False,
) -> None:
    """A picture that is `turning` keeps its size from every side."""
    cameras = [replace(camera, azimuth=turn) for turn in range(0, 180, 15)] if turning else [camera]
    room = canvas.room()
    _, _, taken = framing(scenes[0].box, cameras, room, canvas.font_size)
    leaves_room_beside = taken[0] < 0.72 * room[0] and canvas.columns > 80
    has_legend = scenes[0].legend.entries or scenes[0].legend.limits
    canvas.has_aside = bool(len(scenes) == 1 and leaves_room_beside and has_legend)
    panels = canvas.figure.subplots(1, len(scenes), squeeze=False)[0]
    for at, (axes, scene) in enumerate(zip(panels, scenes, strict=True)):
        draw_scene(canvas, axes, scene, camera, len(scenes), cameras)
        if titles:
            axes.set_title(palette.shortened(titles[at], 40))
    for legend in dict.fromkeys(scene.legend for scene in scenes):
        show_legend(canvas, panels, legend)


def draw_scene(
    canvas: Canvas,
    axes: Any,
    scene: Scene,
    camera: Camera,
    panels: float = 1,
    framed_from: Sequence[Camera] = (),
) -> None:
    """The box fills the panel, unless the view is zoomed or panned."""
    from foldviz.figures.point_names import PointNames

    room = canvas.room() / (panels, 1)
    canvas.is_styled = True
    middle, unit, taken = framing(scene.box, framed_from or [camera], room, canvas.font_size)
    side = np.sqrt(taken.prod())
    diameter = scene.point_size * side / REFERENCE_SIDE
    if scene.box.is_drawn:
        _draw_floor(canvas, axes, scene, camera)
    _draw_cloud(canvas, axes, scene, camera, side / REFERENCE_SIDE)
    _draw_thumbnails(axes, scene, camera, scene.thumbnail_size * side / REFERENCE_SIDE / unit)
    _ring_selected(canvas, axes, scene, camera, diameter)
    _draw_labels(canvas, axes, scene, camera)
    shown = taken if (camera.zoom, camera.pan) == (Camera.zoom, Camera.pan) else room
    low, high = middle - shown / 2 / unit, middle + shown / 2 / unit
    # Take in points just outside the box, but not in a film, whose frame must hold still.
    is_still = len(framed_from) < 2 and scene.points is scene.base
    if is_still and shown is taken:
        near = scene.points[~scene.is_outside]
        reached = np.vstack([to_picture(near, camera, scene.box)[:, :2], middle])
        low, high = np.minimum(low, reached.min(0) - 0.02), np.maximum(high, reached.max(0) + 0.02)
    if scene.names or scene.marks:  # they may stand in whatever room the picture leaves
        spare = (room / unit - (high - low)).clip(0, 2 * _NAME_ROOM * canvas.font_size / unit)
        low, high = low - spare / 2, high + spare / 2
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    named_size = scene.named_size * side / REFERENCE_SIDE
    names = PointNames(canvas, axes, scene, camera, named_size, unit)
    axes.add_artist(names).set_zorder(_FRONT + 1)


def _draw_floor(canvas: Canvas, axes: Any, scene: Scene, camera: Camera) -> None:
    from matplotlib.collections import LineCollection

    box = scene.box
    edges = list(to_picture(back_edges(box, camera), camera, box)[..., :2])
    looks: dict[str, Any] = {
        "colors": canvas.theme.rule,
        "linewidths": canvas.font_size / 14,
        "zorder": 0.2,
    }
    axes.add_collection(LineCollection(edges, **looks), autolim=False)
    if has_floor(box, camera):
        x, z = np.meshgrid(*[np.linspace(-1, 1, SHADOW_CELLS)] * 2)
        floor = to_picture(np.stack([x, -np.ones_like(x), z], -1) * box.half, camera, box)
        shades = palette.hexes(palette.ramp_colours(floor_colours(canvas.theme), _SHADOW_LEVELS))
        levels = np.linspace(-0.01, 1, _SHADOW_LEVELS + 1)
        bands = axes.contourf(
            floor[..., 0],
            floor[..., 1],
            shadow(casting(scene, scene.points), box),
            levels,
            colors=shades,
            zorder=0,
        )
        bands.set(edgecolor="face", linewidth=0.3, antialiased=True, in_layout=False)


def _draw_cloud(canvas: Canvas, axes: Any, scene: Scene, camera: Camera, scale: float) -> None:
    """Points and faces are interleaved in slabs, so that loops pass over and under each other.
    `scale` takes the scene's sizes to points."""
    from matplotlib.collections import PolyCollection

    from foldviz.figures.dots import Dots, lit_discs

    def add(collection: Any, order: float) -> None:
        collection.set(zorder=order, in_layout=False)
        axes.add_collection(collection, autolim=False)

    def add_flat(points: Array, colours: Array, opacity: float, size: float, order: float) -> None:
        centres = to_picture(points, camera, scene.box)[:, :2]
        pale = _with_opacity(colours[:, None] / 255, opacity)
        add(Dots(axes, centres, pale, size * scale, lit_discs(1)[0]), order)

    if ghost := scene.ghost:
        add_flat(ghost.points, ghost.colours, ghost.opacity, scene.point_size, 0.5)
    solid = scene.points
    plain = shown_colours(scene, canvas.theme)
    size = scene.point_size
    opacity = scene.row_opacity
    if scene.beads is not None:
        add_flat(solid, plain, opacity, size, 0.6)
        solid = scene.beads.points
        plain = scene.bead_colours
        size = scene.bead_size
        opacity = 1
    diameter = size * scale
    count = int(np.clip(_MOST_DISCS // max(1, len(solid)), 1, _DISCS_A_POINT))
    discs, facings = lit_discs(1 if camera.flat or opacity < 1 else count)
    plain = plain / np.float32(255)
    shades = [lit(plain, facing) for facing in facings] if len(discs) > 1 else [plain]
    faded = [hazy(shade, solid, scene.box, camera, canvas.theme) for shade in shades]
    colours = _with_opacity(np.stack(faded, 1), opacity)
    points = to_picture(solid, camera, scene.box)
    corners, tints = _faces(scene, camera, canvas.theme)
    depths = corners[..., 2].mean(1)
    is_rough = len(points) > _MOST_DISCS and all(mesh.opacity < 1 for mesh in scene.meshes)
    shares = np.linspace(0, 1, 1 + (_ROUGH_SLABS if is_rough else _DEPTH_SLABS))[1:-1]
    cuts = np.quantile(depths, shares) if len(depths) else np.zeros(0)
    slabs = zip(_slabs(points[:, 2], cuts), _slabs(depths, cuts), strict=True)
    for slab, (some_points, some_faces) in enumerate(slabs):
        add(Dots(axes, points[some_points, :2], colours[some_points], diameter, discs), 1.5 + slab)
        if len(face_colours := tints[some_faces]):
            # Translucent faces would show seams if they were smoothed or outlined.
            is_solid = face_colours[:, 3] == 1
            looks: Any = dict(linewidths=0.25 * is_solid, antialiaseds=is_solid, edgecolors="face")
            outlines: Any = corners[some_faces, :, :2]  # an array is taken faster than a list
            add(PolyCollection(outlines, facecolors=face_colours, **looks), 1 + slab)


def _draw_thumbnails(axes: Any, scene: Scene, camera: Camera, side: float) -> None:
    if scene.thumbnails is None:
        return
    centres = to_picture(scene.points[scene.thumbnails.at], camera, scene.box)
    for at in centres[:, 2].argsort():
        extent = np.add.outer(centres[at, :2], [-side / 2, side / 2]).ravel()
        image = axes.imshow(scene.thumbnails.pixels[at], extent=extent, zorder=_FRONT - 1)
        image.set_in_layout(False)


def _with_opacity(colours: Array, opacity: float) -> Array:
    return np.concatenate([colours.clip(0, 1), np.full_like(colours[..., :1], opacity)], axis=-1)


def _ring_selected(
    canvas: Canvas, axes: Any, scene: Scene, camera: Camera, diameter: float
) -> None:
    if 0 < len(scene.selected) <= MOST_RINGED:
        axes.scatter(
            *to_picture(scene.points[scene.selected], camera, scene.box)[:, :2].T,
            s=(diameter + 2) ** 2,
            facecolors="none",
            edgecolors=canvas.theme.ink,
            linewidths=0.6,
            zorder=_FRONT,
        )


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
            bbox=canvas.backing if label.is_title else None,
        ).set_in_layout(False)


def _slabs(depths: Array, cuts: Any) -> list[Array]:
    order = np.argsort(depths)
    return np.split(order, np.searchsorted(depths[order], cuts))


def _faces(scene: Scene, camera: Camera, theme: Theme) -> tuple[Array, Array]:
    """Every mesh's faces in the picture (faces, 4, 3), and their lit colours (faces, 4)."""
    corners, tints = [np.zeros((0, 4, 3))], [np.zeros((0, 4))]
    for mesh in scene.meshes:
        quads = mesh.vertices[mesh.faces]
        diagonals = quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]
        normals = np.cross(*diagonals) @ orientation(camera).T
        # Each gets unit length and is turned toward the viewer, so both sides of a face are lit.
        normals /= np.copysign(np.linalg.norm(normals, axis=1) + 1e-12, normals[:, 2])[:, None]
        colour = palette.rgb((mesh.colour,)) / 255
        relief = 0 if camera.flat else 1 if mesh.opacity == 1 else 0.5
        shaded = colour + relief * (lit(colour, (normals @ LIGHT_FROM)[:, None]) - colour)
        corners.append(to_picture(quads, camera, scene.box))
        tints.append(
            _with_opacity(hazy(shaded, quads.mean(1), scene.box, camera, theme), mesh.opacity)
        )
    return np.concatenate(corners), np.concatenate(tints)


def show_legend(canvas: Canvas, panels: Any, legend: Legend) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.lines import Line2D

    canvas.key_title = palette.shortened(legend.title, 24) if canvas.has_aside else ""
    for at, (label, colour) in enumerate(legend.entries):
        is_plain = (
            legend.title in label or not colour or canvas.has_aside or len(legend.entries) > 4
        )
        if not set(legend.codes[at : at + 1]) & set(legend.hidden):
            marker = Line2D([], [], marker="o", ls="", color=colour or "none")
            canvas.key(marker, label if is_plain else f"{legend.title}: {label}")
    if legend.limits:
        ramp = LinearSegmentedColormap.from_list("", legend.ramp, 48)
        place = {"ax": panels, "shrink": 0.55}
        if canvas.has_aside:
            strip = canvas.figure.add_axes((0.75, 0.82, 0.2, 0.025), in_layout=False)
            place = {"cax": strip, "orientation": "horizontal"}
        colours = ScalarMappable(Normalize(*legend.limits), ramp)
        bar = canvas.figure.colorbar(colours, label=legend.title, **place)
        bar.solids.set(rasterized=False, edgecolor="face")
        bar.outline.set_visible(False)
        bar.set_ticks(legend.limits, labels=legend.limit_texts)
