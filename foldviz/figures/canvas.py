"""What every chart is, and the matplotlib figure that it draws on."""

import math
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldviz.core.palette import Theme, shortened
from foldviz.core.values import Array
from foldviz.figures.fonts import cover_letters, usual_fonts
from foldviz.figures.page import LONGEST_CAPTION, LONGEST_TITLE

_ASIDE = 0.27  # the share of the width that a legend and caption take beside the panels
_NARROWEST_PANEL = 33  # in characters; panels that would be narrower are stacked
_MARKERS = "osD^vPX<>*"


@dataclass(frozen=True)
class Chart:
    """`sentence` says what it shows, and `table` holds its numbers as equal-length columns."""

    title: str
    sentence: str
    draw: Callable[[Canvas], None]
    table: Mapping[str, Any]


class Canvas:
    def __init__(self, figure: Any, theme: Theme, font_size: float) -> None:
        self.figure = figure
        self.theme = theme
        self.font_size = font_size
        self.keys: dict[str, Any] = {}
        self.texts = "", ""  # the title and the caption, which a picture leaves room for
        self.has_aside = False  # whether the legend and the caption stand beside the panels
        self.key_title = ""
        self.is_styled = False  # whether what was drawn already has the user's colours and names
        # The width in characters, roughly, which decides what fits side by side.
        self.columns = figure.get_figwidth() * 72 / (0.56 * font_size)

    @property
    def backing(self) -> dict[str, Any]:
        """A box behind a text, so that it reads over the points."""
        return {"fc": self.theme.background, "alpha": 0.8, "lw": 0, "boxstyle": "round,pad=0.1"}

    def panels(self, count: int = 1, **options: Any) -> list[Any]:
        """Side by side, or stacked where the figure is narrow."""
        shape = (1, count) if self.columns > _NARROWEST_PANEL * count else (count, 1)
        return list(self.figure.subplots(*shape, squeeze=False, **options).ravel())

    def key(self, artist: Any, label: str) -> None:
        """Put an artist in the legend, under a label that is taken literally."""
        self.keys.setdefault(shortened(label, 40), artist)

    def series_colour(self, series: int) -> str:
        return self.theme.series[series % len(self.theme.series)]

    def line(
        self, axes: Any, x: Any, y: Any, label: str, series: int, marked: bool = True, **style: Any
    ) -> None:
        """Plot one series. It differs from the others in marker as well as in colour."""
        looks = {
            "color": self.series_colour(series),
            "marker": _MARKERS[series % len(_MARKERS)],
            "markevery": None if marked else 0.12,
        }
        self.key(axes.plot(x, y, **looks | style)[0], label)

    def level(
        self, axes: Any, height: float, label: str | None = None, across: bool = True
    ) -> None:
        """A dotted reference line, such as chance: horizontal if `across`, otherwise vertical."""
        draw_line = axes.axhline if across else axes.axvline
        line = draw_line(height, color=self.theme.muted, ls=":", lw=self.font_size / 10, zorder=1)
        if label:
            self.key(line, label)

    def room(self) -> Array:
        """Roughly the width and height that the texts leave for the panels, in points."""
        width, height = self.figure.get_size_inches() * 72
        title, caption = self.texts
        title_lines = 2.2 if title else 0
        lines_below = 0 if self.has_aside else 2.4 + 1.1 * len(caption) / self.columns
        if self.has_aside:
            width *= 1 - _ASIDE
        return np.array([width, height - (title_lines + lines_below) * self.font_size])

    def name_ticks(self, axes: Any, names: list[str]) -> None:
        """Names along the x axis, slanted if they would collide."""
        names = [shortened(name, 20) for name in names]
        letters_needed = (max(map(len, names)) + 1) * len(names)
        crowded = letters_needed > 0.85 * self.columns / len(self.figure.axes)
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        step = 1 + int(len(names) * 3 // self.columns)
        axes.set_xticks(range(0, len(names), step), names[::step], **slant)

    def finish(self, title: str | None, caption: str | None) -> frozenset[str]:
        """Add the title, caption and legend. Returns the letters that no installed font has."""
        width, height = self.figure.get_size_inches() * 72
        margin = 0.9 * self.font_size
        size = self.font_size
        left = 1 - _ASIDE if self.has_aside else margin / width
        letters = self.columns * (1 - left - margin / width)
        top = bottom = 0.4 * margin / height
        if title:
            lines = textwrap.wrap(shortened(title, LONGEST_TITLE), int(self.columns / 1.35))
            place = margin / width, 1 - margin / height
            self.figure.text(*place, "\n".join(lines), va="top", weight="bold", size=1.1 * size)
            top = (len(lines) * 1.4 * size + margin) / height
        if caption:
            lines = textwrap.wrap(shortened(caption, LONGEST_CAPTION), int(letters / 0.86))
            looks = {"color": self.theme.muted, "size": 0.85 * size, "linespacing": 1.25}
            self.figure.text(left, margin / height, "\n".join(lines), va="bottom", **looks)
            if not self.has_aside:
                bottom = (len(lines) * 1.12 * size + 1.3 * margin) / height
        legend = self._legend(left, 1 - top - margin / height, bottom) if self.keys else None
        undrawable = cover_letters(self.figure)  # before the legend is measured
        if legend is not None and not self.has_aside:
            bottom += legend.get_window_extent().height / self.figure.bbox.height
        side = 0.6 * margin / width
        across = (left if self.has_aside else 1 - side) - side
        self.figure.get_layout_engine().set(rect=(side, bottom, across, 1 - top - bottom))
        return undrawable

    def _legend(self, left: float, top: float, bottom: float) -> Any:
        most_across = max(1, int(self.columns // (max(map(len, self.keys)) + 6)))
        rows = math.ceil(len(self.keys) / most_across)
        place = {
            "loc": "lower center",
            "bbox_to_anchor": (0.5, bottom),
            "ncols": math.ceil(len(self.keys) / rows),
        }
        if self.has_aside:
            place = {
                "loc": "upper left",
                "bbox_to_anchor": (left, top),
                "borderpad": 0,
                "labelspacing": 0.3,
            }
        labels = [
            shortened(label, int(_ASIDE * self.columns) - 3) if self.has_aside else label
            for label in self.keys
        ]
        return self.figure.legend(
            self.keys.values(),
            labels,
            **place,
            title=self.key_title or None,
            title_fontproperties={"weight": "bold"},
            alignment="left",
            borderaxespad=0,
            columnspacing=1.2,
            handlelength=0.8 if self.has_aside else 1.6,
            handletextpad=0.5,
        )


@contextmanager
def canvas(pixels: tuple[int, int], dpi: float, font_size: float, theme: Theme) -> Iterator[Canvas]:
    """A new figure, to fill inside this block. Its settings keep users' text from being parsed as
    mathematics, and keep text in vector files selectable."""
    from foldviz.figures.chart_figure import ChartFigure, applying

    unit = font_size / 9
    settings = {
        **dict.fromkeys(
            ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), theme.ink
        ),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), theme.muted),
        **dict.fromkeys(
            ("axes.linewidth", "xtick.major.width", "ytick.major.width", "patch.linewidth"),
            0.6 * unit,
        ),
        **dict.fromkeys(
            (
                "xtick.major.size",
                "ytick.major.size",
                "xtick.major.pad",
                "ytick.major.pad",
                "axes.labelpad",
            ),
            3 * unit,
        ),
        **dict.fromkeys(
            (
                "axes.spines.top",
                "axes.spines.right",
                "legend.frameon",
                "text.parse_math",
                "text.usetex",
            ),
            False,
        ),
        "figure.facecolor": theme.background,
        "savefig.facecolor": "auto",
        "axes.facecolor": "none",
        "font.family": usual_fonts(),
        "font.size": font_size,
        "axes.titlesize": font_size,
        "lines.linewidth": 1.5 * unit,
        "lines.markersize": 4.5 * unit,
        "savefig.bbox": None,
        "svg.fonttype": "none",
        "svg.hashsalt": "foldviz",
        "pdf.fonttype": 42,
    }
    inches = (pixels[0] + 0.01) / dpi, (pixels[1] + 0.01) / dpi
    with applying(settings):
        yield Canvas(ChartFigure(inches, dpi, settings), theme, font_size)
