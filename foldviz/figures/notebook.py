"""A result as a data frame, or as a short piece of HTML."""

import base64
from dataclasses import replace
from html import escape
from itertools import islice
from typing import Any

import numpy as np

from foldviz.core.errors import needing
from foldviz.core.palette import shortened
from foldviz.figures.canvas import Chart
from foldviz.figures.displays import Table, display_of
from foldviz.figures.export import drawn_chart
from foldviz.figures.page import Page
from foldviz.figures.pictures import view_chart
from foldviz.find.manifolds.result import Geometry
from foldviz.questions.store import Pending, deferring
from foldviz.scene import shown_shape
from foldviz.scene.opening import variable_view

_PAGE = Page(size=(1050, 660), dpi=150, caption=False, text_scale=1.15)  # the text stands above it
_MOST_ROWS = 15  # of a table: every layer of a small transformer, or every month
_MOST_SENTENCES = 8  # so that a study's many notes do not fill the screen
_LONGEST_SENTENCE = 600  # characters: a paragraph, but not a row's whole document
_WIDEST_CELL = 80  # characters, so that one long text does not widen its column without limit
_MOST_DRAWN_CELLS = 600  # of a chart's table; a larger grid takes seconds to draw, and is a blur
_MOST_NUMBERS = 20_000_000  # rows times units, which are placed in a picture within a second
# Jupyter and Colab would otherwise set the text between two dollar signs as mathematics.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def as_frame(result: object) -> Any:
    with needing("pandas", "A data frame"):
        import pandas

    return pandas.DataFrame(dict(display_of(result).table))


def as_html(result: object) -> str:
    display = display_of(result)
    said = [sentence for sentence in display.sentences if sentence]
    parts = [_paragraph(sentence) for sentence in said[:_MOST_SENTENCES]]
    if len(said) > _MOST_SENTENCES:
        parts.append(_paragraph(f"… and {len(said) - _MOST_SENTENCES:,} more notes."))
    chart = _quick_picture(result) if isinstance(result, Geometry) else display.chart
    if display.chart is not None and _length(display.table) > _MOST_DRAWN_CELLS:
        chart = None
    parts.append(_picture(chart) if chart else _table(display.excerpt or display.table))
    return f'<div class="{_NO_MATHEMATICS}" style="max-width:50em">{"".join(parts)}</div>'


def _quick_picture(shape: Geometry) -> Chart | None:
    """The shape among its rows, unless the layer is large or something must be measured first."""
    study = shape.origin.study
    if study is None or len(study.rows) * study.description.layers[shape.layer] > _MOST_NUMBERS:
        return None
    view = variable_view(shape)
    view = replace(view, axes=replace(view.axes, without=shape.origin.without))
    while True:
        try:
            with deferring():
                return view_chart(study, view)
        except Pending as pending:
            request = pending.request
        # Choosing the picture's axes takes one pass over the layer. Nothing else is waited for.
        if request.answer.__module__ != shown_shape.__name__:
            return None
        request.answer(study, *request.arguments)


def _paragraph(sentence: str) -> str:
    return f'<p style="margin:0 0 0.4em">{escape(shortened(sentence, _LONGEST_SENTENCE))}</p>'


def _picture(chart: Chart) -> str:
    with drawn_chart(chart, _PAGE) as (figure, _):
        data = base64.b64encode(figure.as_png()).decode()
    described = escape(shortened(chart.title or chart.sentence, _LONGEST_SENTENCE))
    return (
        f'<img src="data:image/png;base64,{data}" alt="{described}" '
        f'width="{figure.screen_width}" style="max-width:100%">'
    )


def _length(table: Table) -> int:
    return len(next(iter(table.values()), ()))


def _table(table: Table) -> str:
    count = _length(table)
    if not count:
        return ""
    rows = islice(zip(*table.values(), strict=True), _MOST_ROWS)
    lines = [_line("th", table), *(_line("td", row) for row in rows)]
    shown = f"<table>{''.join(lines)}</table>"
    if count > _MOST_ROWS:
        shown += _paragraph(f"The first {_MOST_ROWS} of {count:,} rows; to_frame() gives them all.")
    return shown


def _line(tag: str, cells: Any) -> str:
    texts = (escape(_cell_text(cell)) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"


def _cell_text(cell: Any) -> str:
    if cell is None or cell != cell:  # missing, or NaN
        return "–"
    if isinstance(cell, float | np.floating):
        return f"{cell:z.3g}"
    return shortened(str(cell), _WIDEST_CELL)
