"""A 3-D view and its slider for a browser: one small file that needs no network."""

import base64
import gzip
import json
from dataclasses import replace
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

from foldviz.audit.sentences import NO_MODEL
from foldviz.core.errors import MissingModel
from foldviz.core.intervention import POINT
from foldviz.core.progress import tracked
from foldviz.core.values import Array, plain
from foldviz.figures.page import Page
from foldviz.figures.web_answers import nearest_stop, row_answers, slider_of
from foldviz.figures.web_files import write_page
from foldviz.figures.web_scene import changes_between, frame_of, stage_of
from foldviz.io.splits import subsample
from foldviz.questions.inspection import row_in_words
from foldviz.scene.aligning import build_scenes
from foldviz.scene.build import build_scene
from foldviz.scene.readout import readout
from foldviz.scene.scene import Scene
from foldviz.study import Study
from foldviz.view import View

MOST_POINTS = 2000  # each is stored again at every stop of the slider, so this sets the file's size
_LONGEST_TEXT = 200  # characters of each row's text: enough to recognise it, in a small file


def write_web_view(
    study: Study, view: View, path: Path, page: Page, other: Study | None = None
) -> None:
    scenes = build_scenes(study, view, other)
    viewers = [viewer_data(study, view)]
    if view.twin is not None:
        viewers.append(_packed(_still(other or study, scenes[1], view, MOST_POINTS)))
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
        is_dark=page.dark,
        size=page.size,
        transparent=page.transparent,
    )


def viewer_data(study: Study, view: View, most: int = MOST_POINTS) -> str:
    """What `page.js` unpacks: the view unpatched, and at each stop of its slider."""
    try:
        return _packed(_with_slider(study, replace(view, twin=None), most))
    except MissingModel:
        data = _still(study, build_scene(study, view), view, most)
        data["frames"][0]["sample"] += f"{NO_MODEL} "
        return _packed(data)


def _with_slider(study: Study, view: View, most: int) -> dict[str, Any]:
    unpatched = view.with_patch(setting=())
    is_point = len(view.patch.setting) > 1 or view.patch.kind == POINT  # no slider reaches it
    settings, slider = ([], {}) if is_point else slider_of(study, unpatched)
    if not settings:
        return _still(study, build_scene(study, view), view, most)
    scene = build_scene(study, unpatched)
    data = _still(study, scene, view, most)
    data["slider"] = slider
    rows = subsample(scene.rows, most)
    frames = data["frames"]
    views = [view.with_patch(setting=(tau,)) for tau in settings]
    is_instant = study.network.is_instant(view.layer)  # a slow model runs few rows as it is
    frames[0] |= _answers(study, unpatched, rows)
    for stepped in tracked(views, "Stepping through τ"):
        patched = build_scene(study, stepped, most=most if is_instant else None)
        frames.append(frame_of(patched, rows, view.camera) | _answers(study, stepped, rows))
    if view.patch.setting:
        data["start"] = nearest_stop(settings, view.patch.setting[0])
    return data


def _answers(study: Study, view: View, rows: Array) -> dict[str, Any]:
    return {"readout": readout(study, view), "rowAnswers": row_answers(study, view, rows)}


def _still(study: Study, scene: Scene, view: View, most: int) -> dict[str, Any]:
    rows = subsample(scene.rows, most)
    return {
        "stage": stage_of(scene, rows, view.camera),
        "slider": {"stops": [], "rest": 0},
        "start": None,
        "texts": {row: row_in_words(study, row)[:_LONGEST_TEXT] for row in rows.tolist()},
        "frames": [frame_of(scene, rows, view.camera)],
    }


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    changes = changes_between(old, new)
    if "points" in changes and "rows" not in changes:
        changes["steps"] = changes.pop("points") - old["points"]
    return changes


def _packed(data: dict[str, Any]) -> str:
    """A frame holds only what differs from the one before, and its points as steps from there."""
    frames = data["frames"]
    data = data | {"frames": [frames[0], *starmap(_changes, pairwise(frames))]}
    text = json.dumps(plain(data), separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
