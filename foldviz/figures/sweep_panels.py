"""A steer's answers against τ, on one panel of a chart, a film or the window."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.intervention import BY, TO, Intervention
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.numbers import read_number
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas
from foldviz.intervene.answer_sweep import AnswerSweep
from foldviz.intervene.answers import answer_text
from foldviz.intervene.value_axis import ValueAxis, named_by
from foldviz.intervene.value_move import ValueTau

_NARROWEST_WITH_A_KEY = 55  # in characters; a legend would crowd a narrower chart
_MOST_NAMED_TICKS = 24  # values whose names label the τ axis; with more, ticks are spaced evenly
_LINES_PER_TICK = 1.6  # of the chart's whole height, so that the answers' names never touch
_LABEL_LIFT = 0.09  # of the axis: a name so much higher than its neighbour does not cover it


def has_room_for_a_key(canvas: Canvas) -> bool:
    return canvas.columns > _NARROWEST_WITH_A_KEY


def draw_probabilities(
    canvas: Canvas, axes: Any, sweep: AnswerSweep, steer: Intervention, value_axis: ValueAxis
) -> None:
    """Plot each output against τ. Probabilities are labelled at their peaks, where there is room;
    other outputs go in the legend."""
    colours = answer_colours(canvas, sweep, value_axis)
    has_key = not sweep.compete and has_room_for_a_key(canvas)
    for name, curve, colour in zip(sweep.names, sweep.strengths.T, colours, strict=True):
        (line,) = axes.plot(sweep.tau, curve, color=colour)
        if has_key:
            canvas.key(line, name)
    which = "" if sweep.row is None else f", row {sweep.row}"
    axes.set_ylabel(("probability" if sweep.compete else "output") + which)
    if sweep.compete:
        axes.set_ylim(0, 1.18 * sweep.strengths.max())
    if not has_key:
        _name_peaks(canvas, axes, sweep, colours)
    _label_tau(canvas, axes, sweep.tau, steer, value_axis)


def _name_peaks(canvas: Canvas, axes: Any, sweep: AnswerSweep, colours: Sequence[str]) -> None:
    """The highest peaks are named first, and a name that would cover another is left out."""
    texts = palette.abbreviated([answer_text(name) for name in sweep.names])
    per_letter = 1.25 * np.ptp(sweep.tau) / max(1, canvas.columns - 8)  # in units of τ
    lift = _LABEL_LIFT * np.ptp(axes.get_ylim())
    heights = sweep.strengths.max(0)
    named: list[tuple[float, float, float]] = []  # each name's τ, half its width, and its height
    for at in np.argsort(-heights, kind="stable"):
        half_width = (len(texts[at]) + 0.5) * per_letter / 2
        peak = sweep.tau[sweep.strengths[:, at].argmax()]
        inset = half_width / 2  # the axis has a margin, which holds the rest of the name
        tau = min(max(peak, sweep.tau[0] + inset), sweep.tau[-1] - inset)
        if any(
            abs(tau - other_tau) < half_width + other_half and other_height - heights[at] < lift
            for other_tau, other_half, other_height in named
        ):
            continue
        named.append((tau, half_width, heights[at]))
        looks = {"textcoords": "offset points", "ha": "center", "color": colours[at]}
        axes.annotate(texts[at], (tau, heights[at]), (0, 2), **looks).set_in_layout(False)


def draw_row_answers(
    canvas: Canvas, axes: Any, sweep: AnswerSweep, steer: Intervention, value_axis: ValueAxis
) -> None:
    """Plot the likeliest answer itself against τ, with one colour for each of a few rows."""
    assert sweep.by_row is not None
    heights = _answer_heights(canvas, axes, sweep.by_row.answers, value_axis)
    rows = sweep.by_row.rows
    has_key = len(rows) > 1 and has_room_for_a_key(canvas)
    for at, row in enumerate(rows.tolist()):
        # Later rows are smaller, so that rows which give the same answer can all be seen.
        size = canvas.font_size * (0.3 + 0.1 * (len(rows) - 1 - at))
        looks = {
            "color": _line_colour(canvas, len(rows) - 1 - at),
            "markersize": size,
            "markeredgewidth": 0,
        }
        (dots,) = axes.plot(sweep.tau, heights[:, at], "o", **looks)
        if has_key:
            canvas.key(dots, f"row {row}")
    axes.set_ylabel("answer" if has_key or len(rows) == 1 else f"answer, {len(rows)} rows")
    _label_tau(canvas, axes, sweep.tau, steer, value_axis)


def _answer_heights(canvas: Canvas, axes: Any, answers: Array, value_axis: ValueAxis) -> Array:
    """A number stands at its own height. Words get ticks: in the variable's order if they are its
    values, and else as they appear."""
    names = list(dict.fromkeys(answers.T.ravel().tolist()))
    numbers = [read_number(name.strip()) for name in names]
    if None not in numbers:
        height_of = dict(zip(names, numbers, strict=True))
    else:
        if spelt := named_by(value_axis.variable, names):
            names = [names[at] for at in np.argsort(spelt.values, kind="stable")]
        height_of = {name: at for at, name in enumerate(names)}
        step = 1 + int(len(names) * _LINES_PER_TICK * canvas.font_size // canvas.room()[1])
        texts = palette.abbreviated([answer_text(name) for name in names])
        axes.set_yticks(range(0, len(names), step), texts[::step])
    return np.array([[height_of[name] for name in at_one_tau] for at_one_tau in answers])


def _label_tau(
    canvas: Canvas, axes: Any, tau: Array, steer: Intervention, value_axis: ValueAxis
) -> None:
    """Write the τ axis in the variable's own words, and shade what lies beyond the table."""
    how = "moved by" if steer.kind == BY else "set to"
    counts = value_axis.variable.unit.counts
    if steer.kind == BY and counts:
        how += f" ({counts})"
    axes.set_xlabel(f"{palette.shortened(steer.feature)} {how}")
    if steer.kind != BY and 0 < len(value_axis.names) <= _MOST_NAMED_TICKS:
        names = sorted(value_axis.names, key=value_axis.names.__getitem__)
        texts = palette.abbreviated(names)
        step = 1 + int((max(map(len, texts)) + 1.5) * len(names) // (canvas.columns - 6))
        axes.set_xticks([value_axis.names[name] for name in names[::step]], texts[::step])
    elif steer.kind != BY and value_axis.variable.unit != PLAIN:
        letters = len(value_axis.spelt(tau[-1])) + 4
        axes.locator_params("x", nbins=max(2, int(canvas.columns - 6) // letters - 1))
        axes.xaxis.set_major_formatter(lambda place, _: value_axis.spelt(place))
    axes.set_xlim(tau[[0, -1]] + np.ptp(tau) * np.array([-0.04, 0.04]))
    if steer.kind != BY and not value_axis.period:
        slider_ends = ValueTau(value_axis, TO).limits
        table_ends = value_axis.low, value_axis.high
        for ends in zip(slider_ends, table_ends, strict=True):
            axes.axvspan(*map(float, ends), color=palette.GREY, alpha=0.15, lw=0)


def answer_colours(canvas: Canvas, sweep: AnswerSweep, value_axis: ValueAxis) -> Sequence[str]:
    """An answer that is one of the variable's values has that value's colour."""
    each = np.arange(len(sweep.names))
    if sweep.compete and (spelt := named_by(value_axis.variable, sweep.names)):
        limits = float(value_axis.low.min()), float(value_axis.high.max())
        return palette.hexes(spelt.colouring(each, limits).colours)
    return [_line_colour(canvas, at) for at in each.tolist()]


def _line_colour(canvas: Canvas, at: int) -> str:
    """The theme's first colour is a grey, which would pass for the ink of a key, so it is last."""
    return canvas.series_colour(at + 1)
