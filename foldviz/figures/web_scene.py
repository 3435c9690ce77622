"""A scene as `picture.js` takes it: a stage that no patch changes, and a frame on that."""

import base64
import io
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.palette import DARK, LIGHT
from foldviz.core.ticks import ticks
from foldviz.core.values import Array, named_fields, plain
from foldviz.scene import lighting
from foldviz.scene.camera import framing, magnification
from foldviz.scene.labels import Labelling, Name, label_scene
from foldviz.scene.scene import REFERENCE_SIDE, Scene
from foldviz.scene.sight import Sight
from foldviz.view import Camera

_MOST_GHOSTS = 600  # pale points in a frame; they only hint at where the rows were
_FINENESS = (
    500  # steps to a scene unit: a pixel at twice the opening size; finer compress less well
)
_USUAL_PICTURE = np.array([760, 480])  # pixels, in a page on a desktop
_NAME_HEIGHT = 13  # pixels, as in `lettering.js`
_CLOSER_ZOOMS = (2, 4)  # from which more names show; each has four times as many to store
_LIGHT = ("LIGHT_FROM", "AMBIENT", "DIFFUSE", "GLOSS", "GLOSS_POWER", "HAZE", "HAZE_FROM")


def stage_of(scene: Scene, rows: Array, camera: Camera) -> dict[str, Any]:
    """`rows` are those that are drawn, here and below."""
    box = scene.box
    lows, highs = box.coordinates(np.array([-box.half, box.half]))
    axes = [
        {"name": name, "ticks": _axis_ticks(low, high) if high > low and box.has_ticks else []}
        for name, low, high in zip(box.names, lows.tolist(), highs.tolist(), strict=True)
    ]
    tubes = [
        {"spine": _in_steps(mesh.spine), "radius": mesh.radius, "colour": mesh.colour}
        for mesh in scene.meshes
        if mesh.spine is not None
    ]
    sheets = [
        {
            "vertices": _in_steps(mesh.vertices),
            "faces": np.diff(mesh.faces.T, prepend=0),
            "colour": mesh.colour,
            "opacity": mesh.opacity,
        }
        for mesh in scene.meshes
        if mesh.spine is None
    ]
    drawn = _drawn(scene, rows)
    return {
        "fineness": _FINENESS,
        "referenceSide": REFERENCE_SIDE,
        "mostRinged": lighting.MOST_RINGED,
        "themes": {
            name: named_fields(theme) | {"floor": lighting.floor_colours(theme)}
            for name, theme in (("light", LIGHT), ("dark", DARK))
        },
        "light": {name: getattr(lighting, name) for name in _LIGHT},
        "camera": named_fields(camera) | {"pan": np.divide(camera.pan, magnification(camera, box))},
        "half": box.half,
        "hasBox": box.is_drawn,
        "axes": axes,
        "tubes": tubes,
        "sheets": sheets,
        "images": _images(scene),
        "closerNames": [
            {"zoom": zoom, "names": _names(_labelling(scene, drawn, camera, zoom).names)}
            for zoom in _CLOSER_ZOOMS
        ],
    }


def frame_of(scene: Scene, rows: Array, camera: Camera) -> dict[str, Any]:
    drawn = _drawn(scene, rows)
    ghost = scene.ghost
    step = 1 + len(ghost.points) // _MOST_GHOSTS if ghost else 1
    labelling = _labelling(scene, drawn, camera)
    offsets = {id(placed.mark): placed.offset for placed in labelling.marks}
    marks = [
        {
            "kind": mark.kind,
            "label": mark.label,
            "point": _brief(mark.point),
            "trail": _brief(mark.trail),
            "offset": _brief(offsets.get(id(mark))),
        }
        for mark in scene.marks
        if mark.kind != "handle"  # the slider does its job
    ]
    total = round(len(scene.rows) * scene.stands_for)
    return {
        "rows": np.diff(scene.rows[drawn], prepend=0),
        "selected": np.flatnonzero(np.isin(drawn, scene.selected)),
        **_cloud(scene.points[drawn], scene.colours[drawn]),
        "size": replace(scene, rows=rows, stands_for=1).point_size,
        "opacity": replace(scene, rows=rows).row_opacity,
        "faint": scene.has_faint_rows,
        "hasMoved": scene.points is not scene.base,
        "ghost": ghost and _cloud(ghost.points[::step], ghost.colours[::step]),
        "beads": scene.beads and _cloud(scene.beads.points, scene.bead_colours),
        "beadSize": scene.beads and scene.bead_size,
        "legend": named_fields(scene.legend) | {"limits": scene.legend.limit_texts},
        "marks": marks,
        "names": _names(labelling.names),
        "sample": f"{len(drawn):,} of the {total:,} points are drawn. "
        if len(drawn) < total
        else "",
    }


def changes_between(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {
        name: part for name, part in new.items() if name not in old or not _same(part, old[name])
    }


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    return bool(plain(first) == plain(second))


def _drawn(scene: Scene, rows: Array) -> Array:
    """A patch may leave a scene with few rows, and then all of them are drawn."""
    if len(scene.rows) <= len(rows):
        return np.arange(len(scene.rows))
    return np.flatnonzero(np.isin(scene.rows, rows))


def _axis_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """How far along its axis each tick lies, from 0 to 1, and its text."""
    span = high - low
    return [((tick - low) / span, palette.number_text(tick, span)) for tick in ticks(low, high, 6)]


def _labelling(scene: Scene, drawn: Array, camera: Camera, zoom: float = 1) -> Labelling:
    """As in a page of the usual size, were it `zoom` times as large."""
    camera = Camera(camera.azimuth, camera.elevation)
    middle, unit, _ = framing(scene.box, [camera], _USUAL_PICTURE, _NAME_HEIGHT)
    half = _USUAL_PICTURE / 2 / unit
    radius = scene.named_size * _USUAL_PICTURE.min() / REFERENCE_SIDE / 2
    pixel = 1 / unit / zoom
    sight = Sight(camera, middle - half, middle + half, _NAME_HEIGHT * pixel, radius * pixel)
    return label_scene(
        replace(scene, names=tuple(one.of_rows(drawn) for one in scene.names)), sight
    )


def _names(names: tuple[Name, ...]) -> list[Any]:
    return [(name.text, _brief(name.point), _brief(name.offset), name.pin) for name in names]


def _brief(numbers: Array | None) -> list[Any] | None:
    return None if numbers is None else numbers.astype(float).round(3).tolist()


def _images(scene: Scene) -> dict[str, Any] | None:
    """The thumbnails joined into one image, with the row that each stands for."""
    from PIL import Image

    if scene.thumbnails is None:
        return None
    strip = io.BytesIO()
    Image.fromarray(np.concatenate(list(scene.thumbnails.pixels))).save(strip, "webp", quality=80)
    return {
        "strip": base64.b64encode(strip.getvalue()).decode(),
        "rows": scene.rows[scene.thumbnails.at],
        "size": scene.thumbnail_size,
    }


def _cloud(points: Array, colours: Array) -> dict[str, Any]:
    distinct, which = palette.distinct_colours(colours)
    return {"points": _whole(points), "palette": distinct, "colours": which}


def _whole(points: Array) -> Array:
    """The points as whole numbers (3, points). A list for each axis compresses best."""
    return (points.T * _FINENESS).round().astype(int)


def _in_steps(points: Array) -> Array:
    return np.diff(_whole(points), prepend=0)
