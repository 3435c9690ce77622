"""A 3-D view and its slider for a browser: one small file that needs no network."""

import base64
import gzip
import io
import json
import math
from dataclasses import replace
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from foldviz.audit.sentences import NO_MODEL
from foldviz.core import palette
from foldviz.core.errors import InputError, MissingModel
from foldviz.core.intervention import POINT
from foldviz.core.locations import RESOURCES, replacing
from foldviz.core.palette import LIGHT, Theme
from foldviz.core.progress import tracked
from foldviz.core.ticks import ticks
from foldviz.core.values import Array, named_fields, plain
from foldviz.figures.page import Page
from foldviz.io.splits import subsample
from foldviz.questions.answers import sweep_stops
from foldviz.questions.base_study import patch_point
from foldviz.questions.inspection import row_in_words
from foldviz.questions.moves import move_of, tau_axis
from foldviz.questions.views import swept_in
from foldviz.scene import lighting
from foldviz.scene.aligning import build_scenes
from foldviz.scene.build import build_scene
from foldviz.scene.camera import framing, magnification
from foldviz.scene.labels import label_scene
from foldviz.scene.lighting import MOST_RINGED, floor_colours
from foldviz.scene.readout import readout
from foldviz.scene.scene import REFERENCE_SIDE, Scene
from foldviz.scene.sight import Sight
from foldviz.study import Study
from foldviz.view import TSNE, Camera, View

MOST_POINTS = 2000  # each is stored again at every stop of the slider, so this sets the file's size
_MOST_STEPS = 31  # stops of the slider, or twice as many for a steer; each stores a frame
_MOST_GHOSTS = 600  # pale points in a frame; they only hint at where the rows were
_LONGEST_TEXT = 200  # characters of each row's text: enough to recognise it, in a small file
_FINENESS = 250  # steps to a scene unit; coordinates are rounded to these, and so compress well
_USUAL_PICTURE = np.array([760, 480])  # pixels, in a page on a desktop
_NAME_HEIGHT = 13  # pixels, as in `picture.js`
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(RESOURCES / "report"), autoescape=True
)


def write_web_view(
    study: Study, view: View, path: Path, page: Page, other: Study | None = None
) -> None:
    scenes = build_scenes(study, view, other)
    viewers = [viewer_data(study, view, page.theme)]
    if view.twin is not None:
        viewers.append(_packed(_still(other or study, scenes[1], view, page.theme, MOST_POINTS)))
    said = " ".join(
        dict.fromkeys(part for scene in scenes for part in (scene.notice, scene.caption))
    )
    title, caption = page.texts("", said)
    write_page(
        path,
        "view.html",
        viewers=viewers,
        title=title,
        caption=caption,
        name=study.name,
        theme=page.theme,
        size=page.size,
        transparent=page.transparent,
    )


def write_page(path: Path, template: str, **content: Any) -> None:
    page = _TEMPLATES.get_template(template).render(**content)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def viewer_data(study: Study, view: View, theme: Theme = LIGHT, most: int = MOST_POINTS) -> str:
    """What `viewer.js` draws: the view unpatched, and at each stop of its slider."""
    try:
        return _packed(_with_slider(study, replace(view, twin=None), theme, most))
    except MissingModel:
        data = _still(study, build_scene(study, view), view, theme, most)
        return _packed(data | {"sample": f"{data['sample']}{NO_MODEL} "})


def _with_slider(study: Study, view: View, theme: Theme, most: int) -> dict[str, Any]:
    kind = None if view.patch.kind == POINT else view.patch.kind
    stops = _stops(study, replace(view, patch=replace(view.patch, kind=kind, setting=())))
    views = [replace(view, patch=replace(view.patch, kind=kind, setting=(tau,))) for tau in stops]
    first = replace(view, patch=replace(view.patch, setting=())) if stops else view
    if len(view.patch.setting) > 1 or view.patch.kind == POINT:  # no slider reaches such a point
        first = view
        views = []
    scene = build_scene(study, first)
    data = _still(study, scene, view, theme, most)
    rows = subsample(scene.rows, most)
    is_instant = study.network.is_instant(view.layer)  # a slow model runs few rows as it is
    for stepped in tracked(views, "Stepping through τ"):
        patched = build_scene(study, stepped, most=most if is_instant else None)
        data["frames"].append(
            _frame(patched, rows, view.camera) | {"tau": stops[stepped.patch.setting[0]]}
        )
    if views:
        for frame, shown in zip(data["frames"], [first, *views], strict=False):
            frame["readout"] = readout(study, shown)
    if views and view.patch.setting:
        distances = np.abs(np.array(list(stops)) - view.patch.setting[0])
        data["start"] = 1 + int(distances.argmin())  # frame 0 is the unpatched one
    return data


def _stops(study: Study, view: View) -> dict[float, str]:
    """Each τ of the slider, and its name."""
    if not study.description.is_runnable or view.axes.kind == TSNE:
        return {}
    if view.subject is None:
        return {}
    try:
        intervention = swept_in(study, view)
        move_of(study, intervention)
        tau = tau_axis(study, intervention)
        stops = (
            sweep_stops(study, intervention)
            if intervention.is_steer
            else tau.stops(patch_point(study, view.layer).effort.sweep_steps)
        )
    except MissingModel:
        raise
    except InputError:  # it has no shape here, or one that no single slider runs along
        return {}
    most = 2 * _MOST_STEPS if intervention.is_steer else _MOST_STEPS
    stride = math.ceil(len(stops) / most)
    return {stop: tau.spelt((stop,)) for stop in stops[::stride].tolist()}


def _axis_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """How far along its axis each tick lies, from 0 to 1, and its text."""
    span = high - low
    return [((tick - low) / span, palette.number_text(tick, span)) for tick in ticks(low, high, 4)]


def _still(study: Study, scene: Scene, view: View, theme: Theme, most: int) -> dict[str, Any]:
    box = scene.box
    rows = subsample(scene.rows, most)
    lows, highs = box.coordinates(np.array([-box.half, box.half]))
    axes = [
        {"name": name, "ticks": _axis_ticks(low, high) if high > low and box.has_ticks else []}
        for name, low, high in zip(box.names, lows.tolist(), highs.tolist(), strict=True)
    ]
    sample = ""
    if len(rows) < len(scene.rows):
        sample = f"{len(rows):,} of the {len(scene.rows):,} points are drawn. "
    meshes = [
        {
            "vertices": np.diff(_whole(mesh.vertices), prepend=0),
            "faces": np.diff(mesh.faces.T, prepend=0),
            "colour": mesh.colour,
            "opacity": mesh.opacity,
        }
        for mesh in scene.meshes
    ]
    light = (
        "LIGHT_FROM",
        "AMBIENT",
        "DIFFUSE",
        "GLOSS",
        "GLOSS_POWER",
        "HAZE",
        "HAZE_FROM",
    )
    return {
        "fineness": _FINENESS,
        "theme": named_fields(theme)
        | {
            "floor": floor_colours(theme),
            "accent": palette.TEAL,
            "answers": (palette.BLUE, palette.ORANGE),
        },
        "light": {name: getattr(lighting, name) for name in light},
        "camera": view.camera,
        "pan": np.divide(view.camera.pan, magnification(view.camera, box)),
        "half": box.half,
        "axes": axes,
        "meshes": meshes,
        "size": replace(scene, rows=rows).point_size,
        "beadSize": scene.beads and scene.bead_size,
        "hasBox": box.is_drawn,
        "texts": {row: row_in_words(study, row)[:_LONGEST_TEXT] for row in rows.tolist()},
        "sample": sample,
        "images": _images(scene),
        "frames": [_frame(scene, rows, view.camera)],
    }


def _frame(scene: Scene, rows: Array, camera: Camera) -> dict[str, Any]:
    drawn = (
        np.flatnonzero(np.isin(scene.rows, rows))
        if len(scene.rows) > len(rows) / 2
        else np.arange(len(scene.rows))
    )
    ghost = scene.ghost
    legend = scene.legend
    step = 1 + len(ghost.points) // _MOST_GHOSTS if ghost else 1
    return {
        "rows": np.diff(scene.rows[drawn], prepend=0),
        "selected": np.flatnonzero(np.isin(drawn, scene.selected))[:MOST_RINGED],
        **_cloud(scene.points[drawn], scene.colours[drawn]),
        "ghost": ghost and _cloud(ghost.points[::step], ghost.colours[::step]),
        "legend": named_fields(legend) | {"limits": legend.limit_texts},
        "opacity": scene.row_opacity,
        "faint": scene.has_faint_rows,
        "beads": scene.beads and _cloud(scene.beads.points, scene.bead_colours),
        **_labels(scene, camera, drawn),
    }


def _labels(scene: Scene, camera: Camera, drawn: Array) -> dict[str, Any]:
    """Placed as for a page of the usual size. The page only hides those that come to overlap."""
    marks = tuple(mark for mark in scene.marks if mark.kind != "handle")  # the slider does its job
    middle, unit, _ = framing(scene.box, [camera], _USUAL_PICTURE, _NAME_HEIGHT)
    half = _USUAL_PICTURE / 2 / unit
    radius = scene.named_size * _USUAL_PICTURE.min() / REFERENCE_SIDE / 2 / unit
    sight = Sight(camera, middle - half, middle + half, _NAME_HEIGHT / unit, radius)
    names = tuple(group.of_rows(drawn) for group in scene.names)
    labelling = label_scene(replace(scene, marks=marks, names=names), sight)
    named = [(one.text, one.mark.point, one.offset, "") for one in labelling.marks]
    named += [(one.text, one.point, one.offset, one.pin) for one in labelling.names]
    return {
        "marks": [(mark.kind, _brief(mark.point), _brief(mark.trail)) for mark in marks],
        "names": [
            (text, _brief(point), _brief(offset), pin)
            for text, point, offset, pin in named
            if offset is not None
        ],
    }


def _brief(numbers: Array | None) -> Array | None:
    return None if numbers is None else numbers.astype(float).round(3)


def _images(scene: Scene) -> dict[str, Any] | None:
    """The thumbnails joined into one image, with the row that each stands for."""
    from PIL import Image

    if scene.thumbnails is None:
        return None
    strip = io.BytesIO()
    Image.fromarray(np.concatenate(list(scene.thumbnails.pixels))).save(strip, "webp", quality=80)
    rows = scene.rows[scene.thumbnails.at]
    return {
        "strip": base64.b64encode(strip.getvalue()).decode(),
        "rows": rows,
        "size": scene.thumbnail_size,
    }


def _cloud(points: Array, colours: Array) -> dict[str, Any]:
    table, which = np.unique(colours, axis=0, return_inverse=True)
    return {"points": _whole(points), "palette": table, "colours": which}


def _whole(points: Array) -> Array:
    """The points as whole numbers (3, points). A list for each axis compresses best."""
    return (points.T * _FINENESS).round().astype(int)


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    changes = {name: part for name, part in new.items() if plain(part) != plain(old.get(name))}
    if "points" in changes and "rows" not in changes:
        changes["steps"] = changes.pop("points") - old["points"]
    return changes


def _packed(data: dict[str, Any]) -> str:
    """A frame holds only what differs from the one before, and its points as steps from there."""
    frames = data["frames"]
    data = data | {"frames": [frames[0], *starmap(_changes, pairwise(frames))]}
    text = json.dumps(plain(data), separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
