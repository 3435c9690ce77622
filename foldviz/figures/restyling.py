"""A chart in the user's own colours and axis names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas, Chart
from foldviz.scene.styling import checked_colours, overridden
from foldviz.view import Look


def with_look(chart: Chart, look: Look) -> Chart:
    if not look.colours and not look.axis_names and look.legend:
        return chart

    def draw(canvas: Canvas) -> None:
        chart.draw(canvas)
        if canvas.is_styled:
            return
        for axes in (panel for panel in canvas.figure.axes if panel.get_label() != "<colorbar>"):
            across, up = overridden((axes.get_xlabel(), axes.get_ylabel()), look.axis_names)
            axes.set(xlabel=across, ylabel=up)
        if look.colours:
            _recolour(canvas, checked_colours(look.colours))
        if not look.legend:
            canvas.keys.clear()

    return replace(chart, draw=draw)


def _recolour(canvas: Canvas, chosen: tuple[str, ...]) -> None:
    """Replace the legend's colours with the `chosen` ones, in order, throughout the chart."""
    from matplotlib.colors import to_hex, to_rgb, to_rgba_array
    from matplotlib.text import Text

    def paints(artist: Any) -> Iterator[tuple[str, Array]]:
        is_line = hasattr(artist, "get_markerfacecolor")
        for name in ("color",) if is_line else ("facecolor", "edgecolor"):
            if hasattr(artist, f"get_{name}"):
                yield name, to_rgba_array(getattr(artist, f"get_{name}")()).copy()

    keys = [key[0] if isinstance(key, tuple) else key for key in canvas.keys.values()]
    visible = ([row for _, rows in paints(key) for row in rows if row[3]] for key in keys)
    old = list(dict.fromkeys(to_hex(colours[0]) for colours in visible if colours))
    if not old:
        raise InputError("This chart has no legend, so its colours cannot be replaced.")
    swaps = dict(zip(old, overridden(old, chosen), strict=True))
    panels = (
        part
        for axes in canvas.figure.axes
        for part in (*axes.lines, *axes.patches, *axes.collections)
    )
    for artist in {*keys, *panels}:
        for name, rows in paints(artist):
            for row in rows:
                row[:3] = to_rgb(swaps.get(to_hex(row), to_hex(row)))
            if len(rows):
                artist.set(**{name: tuple(rows[0]) if len(rows) == 1 else rows})
    for text in canvas.figure.findobj(Text):
        if text.axes is not None and text in text.axes.texts:
            text.set_color(swaps.get(to_hex(text.get_color()), text.get_color()))
