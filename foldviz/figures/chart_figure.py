"""A matplotlib figure that keeps the settings it was made with, whenever it is drawn."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_SCREEN_DPI = 100  # in a notebook; a figure's further pixels only make it sharp on a dense screen
_one_at_a_time = threading.RLock()  # matplotlib's settings are global


@contextmanager
def applying(settings: dict[str, Any]) -> Iterator[None]:
    with _one_at_a_time, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


class ChartFigure(Figure):
    """pyplot does not know of it, so it is freed like any object and never opens a window."""

    def __init__(self, inches: tuple[float, float], dpi: float, settings: dict[str, Any]) -> None:
        super().__init__(inches, dpi, layout="constrained")
        _CanvasWithSettings(self, settings)

    @property
    def screen_width(self) -> int:
        """In CSS pixels."""
        return round(self.get_figwidth() * _SCREEN_DPI)

    def as_png(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi="figure")
        return file.getvalue()

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """A notebook shows a plain figure only once pyplot has been used."""
        return {"image/png": self.as_png()}, {"image/png": {"width": self.screen_width}}


class _CanvasWithSettings(FigureCanvasAgg):
    """Ticks are made, and fonts embedded, only when a figure is drawn or saved."""

    def __init__(self, figure: Figure, settings: dict[str, Any] | None = None) -> None:
        super().__init__(figure)
        self._settings = settings or {}

    def draw(self) -> None:
        with applying(self._settings):
            super().draw()

    def print_figure(self, *arguments: Any, **options: Any) -> Any:
        with applying(self._settings):
            return super().print_figure(*arguments, **options)
