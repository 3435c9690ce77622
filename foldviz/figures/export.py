"""Charts as files, and the command that makes one again."""

import os
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from foldviz.errors import InputError
from foldviz.figures.animation import animation_frames, write_frames
from foldviz.figures.canvas import Chart, canvas
from foldviz.figures.fonts import font_notice
from foldviz.figures.kinds import PICTURES, make_chart
from foldviz.figures.page import Page
from foldviz.figures.tables import write_table
from foldviz.inputs import check_output
from foldviz.locations import replacing
from foldviz.palette import LIGHT
from foldviz.progress import tracked
from foldviz.scene.opening import view_to_text
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import View

STILL, MOVING = (".png", ".svg", ".pdf", ".csv"), (".gif", ".mp4")
_MOVING_DPI = 110


def check_format(path: Path, allowed: tuple[str, ...] = STILL + MOVING) -> str:
    if path.suffix.lower() not in allowed:
        raise InputError(f"{path.name} must end in one of: {', '.join(allowed)}.")
    return path.suffix.lower()


def export_figure(
    study: Study, view: View, kind: str, path: Path, page: Page, other: Study | None = None
) -> str | None:
    """`other` is the model in the view's twin, if it shows another. Like each export here, this
    returns anything that the user should be told about the file."""
    check_output(path, study.inputs | other.inputs if other else study.inputs)
    if check_format(path) in MOVING:
        small = (
            replace(page, dpi=_MOVING_DPI) if page.size is None and page.dpi == Page.dpi else page
        )
        frames = [
            _pixels(frame(), small)
            for frame in tracked(animation_frames(study, view, kind, other), "Drawing frames")
        ]
        with replacing(path) as scratch:
            write_frames(scratch, [pixels for pixels, _ in frames])
        return font_notice({letter for _, undrawable in frames for letter in undrawable})
    chart = make_chart(study, view, kind, other)
    if kind not in (*PICTURES, "zoo", "training"):
        said = chart.sentence if len(chart.sentence) < 260 else ""
        split = f"; {len(study.rows.probed[2]):,} held-out rows of {len(study.rows):,}"
        is_by_value = kind in ("frequencies", "planes", "distances", "strength", "cycle")
        chart = replace(chart, sentence=f"{said} {study.name}{'' if is_by_value else split}.")
    return export_chart(chart, path, page)


def export_chart(chart: Chart, path: Path, page: Page) -> str | None:
    suffix = check_format(path, STILL)
    if suffix == ".csv":
        write_table(chart.table, path)
        return None
    with replacing(path) as scratch:
        undrawable = save_chart(chart, scratch, suffix[1:], page)
    return None if suffix == ".svg" else font_notice(undrawable)  # an SVG's viewer finds the fonts


def export_made(make: Callable[[], Chart], path: Path, page: Page) -> str | None:
    """For another process: a chart cannot be pickled, but the call that makes one can."""
    return export_chart(make(), path, page)


def save_chart(
    chart: Chart, target: Path | IO[bytes], file_format: str, page: Page
) -> frozenset[str]:
    """Returns the letters that no installed font can draw."""
    with canvas(page.pixels, page.dpi, page.font_size, LIGHT) as drawn:
        chart.draw(drawn)
        undrawable = drawn.finish(chart.title, chart.sentence if page.caption else None)
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
        drawn.figure.savefig(
            target, format=file_format, dpi=page.dpi, transparent=page.transparent, metadata=undated
        )
    return undrawable


def _pixels(chart: Chart, page: Page) -> tuple[Array, frozenset[str]]:
    with canvas(page.pixels, page.dpi, page.font_size, LIGHT) as drawn:
        chart.draw(drawn)
        undrawable = drawn.finish(chart.title, chart.sentence if page.caption else None)
        drawn.figure.canvas.draw()
        return np.array(drawn.figure.canvas.buffer_rgba())[..., :3], undrawable


def figure_command(
    study: Study, view: View, kind: str, path: Path, page: Page, other: Study | None = None
) -> str:
    if study.options is None:
        raise InputError(
            "This study was made in Python or given new features. Save it, and open the saved file."
        )
    words = [
        "foldviz",
        "figure",
        *study.options.arguments(),
        f"--kind={kind}",
        f"--view={view_to_text(view)}",
        *page.arguments(),
        "-o",
        str(path),
    ]
    if other is not None and other.options is not None:
        words += [f"--against={shlex.join(other.options.arguments())}"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
