"""Charts as files, and the command that makes one again."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.inputs import check_output
from foldviz.core.locations import replacing
from foldviz.core.progress import tracked
from foldviz.core.values import Array
from foldviz.figures.animation import animation_frames, write_frames
from foldviz.figures.canvas import Chart, canvas
from foldviz.figures.fonts import font_notice
from foldviz.figures.kinds import FIGURES, HELD_OUT_ROWS, check_applies, make_chart
from foldviz.figures.page import FILM_DPI, Page
from foldviz.figures.pictures import as_shown
from foldviz.figures.restyling import with_look
from foldviz.figures.tables import write_table
from foldviz.figures.web_view import write_web_view
from foldviz.scene.opening import view_to_text
from foldviz.study import Study
from foldviz.view import View

STILL = (".png", ".svg", ".pdf", ".csv")
MOVING = (".gif", ".mp4")
WEB = ".html"
_LONGEST_CAPTION = 260  # characters; more would crowd the chart, so later sentences are left out


def check_format(path: Path, allowed: tuple[str, ...] = (*STILL, *MOVING, WEB)) -> str:
    if path.suffix.lower() not in allowed:
        raise InputError(f"{path.name} must end in one of: {', '.join(allowed)}.")
    return path.suffix.lower()


def export_figure(
    study: Study, view: View, kind: str, path: Path, page: Page, other: Study | None = None
) -> str | None:
    """`other` is the model in the view's twin, if it shows another. Like each export here, this
    returns anything that the user should be told about the file."""
    check_output(path, study.inputs | other.inputs if other else study.inputs)
    check_format(path)
    check_applies(study, view, kind, other)
    if check_format(path) == WEB:
        write_web_view(study, as_shown(study, kind, view), path, page, other)
        return None
    if check_format(path) in MOVING:
        page = replace(page, dpi=FILM_DPI) if page.dpi is None else page
        frames = [
            chart_pixels(with_look(frame(), view.look), page)
            for frame in tracked(animation_frames(study, view, kind, other), "Drawing frames")
        ]
        with replacing(path) as scratch:
            write_frames(scratch, [pixels for pixels, _ in frames])
        return font_notice({letter for _, undrawable in frames for letter in undrawable})
    return export_chart(captioned_chart(study, view, kind, other), path, page)


def captioned_chart(study: Study, view: View, kind: str, other: Study | None) -> Chart:
    """With the user's looks, and a caption that says what it was measured on."""
    chart = with_look(make_chart(study, view, kind, other), view.look)
    if FIGURES[kind].measured_on is None:
        return chart
    said = chart.sentence
    if len(said) > _LONGEST_CAPTION:
        sentences, full_stop, _ = said[:_LONGEST_CAPTION].rpartition(". ")
        said = sentences + full_stop.strip()
    split = ""
    if FIGURES[kind].measured_on == HELD_OUT_ROWS:
        _, _, held_out = study.rows.probed
        split = f", with {len(held_out):,} of its {len(study.rows):,} rows held out"
    return replace(chart, sentence=f"{said} Measured on “{study.name}”{split}.".strip())


def editable_figure(
    study: Study, view: View, kind: str, page: Page, other: Study | None = None
) -> tuple[Any, str | None]:
    """The matplotlib figure that `export_figure` would save, and anything to tell the user."""
    with drawn_chart(captioned_chart(study, view, kind, other), page) as (figure, undrawable):
        if page.transparent:
            figure.set_facecolor("none")
        return figure, font_notice(undrawable)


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
    with drawn_chart(chart, page) as (figure, undrawable):
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
        options = {"dpi": page.resolution, "transparent": page.transparent, "metadata": undated}
        figure.savefig(target, format=file_format, **options)
    return undrawable


def chart_pixels(chart: Chart, page: Page) -> tuple[Array, frozenset[str]]:
    with drawn_chart(chart, page) as (figure, undrawable):
        figure.canvas.draw()
        return np.array(figure.canvas.buffer_rgba())[..., :3], undrawable


@contextmanager
def drawn_chart(chart: Chart, page: Page) -> Iterator[tuple[Any, frozenset[str]]]:
    with canvas(page.pixels, page.resolution, page.font_size, page.theme) as drawn:
        drawn.texts = page.texts(chart.title, chart.sentence)
        chart.draw(drawn)
        yield drawn.figure, drawn.finish(*drawn.texts)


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
    if other is not None and other.options is not None and FIGURES[kind].takes_other:
        words += [f"--against={shlex.join(other.options.arguments())}"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
