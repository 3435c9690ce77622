"""Charts of a steer: probabilities against τ, and how well each way of steering works."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.core.intervention import BY, Intervention
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas, Chart
from foldviz.figures.pictures import as_steer
from foldviz.figures.sweep_panels import answer_colours, draw_probabilities, draw_row_answers
from foldviz.intervene.answer_sweep import AnswerSweep
from foldviz.intervene.shape_use import CONFOUNDED, LINE, RANDOM, SHAPE, SMOOTH, SWAP, ShapeUse
from foldviz.intervene.shape_use_sentence import shape_use_sentence
from foldviz.questions.answers import answer_sweep
from foldviz.questions.moves import moved_rows, tau_axis, value_axis_for, value_move
from foldviz.questions.shape_use import shape_use_at
from foldviz.questions.views import intervention_of
from foldviz.study import Study
from foldviz.view import View

_SHARE_LIMITS = -50, 150  # per cent; a very uncertain share would otherwise dwarf the rest


def steering_chart(study: Study, view: View) -> Chart:
    steer = intervention_of(study, as_steer(study, view))
    unset = steer.unset
    sweep = answer_sweep(study, unset)
    value_axis = value_axis_for(study, steer)
    by_row = sweep.by_row
    if by_row is not None and (len(by_row.rows) > 1 or not steer.setting):
        return _row_answers_chart(study, steer, sweep)
    chord = None
    row = sweep.row
    if row is not None:  # so that the shape and the chord are of the same row
        unset = replace(unset, rows=(row,))
    _, steered_rows = moved_rows(study, unset)
    if (
        steer.setting
        and not value_axis.is_discrete
        and (steer.kind == BY or len(steered_rows) == 1)
    ):
        origin = 0.0 if steer.kind == BY else float(value_move(study, unset).own[steered_rows[0]])
        if origin != steer.setting[0]:
            ends = min(origin, steer.setting[0]), max(origin, steer.setting[0])
            sweep, chord = (
                answer_sweep(study, unset, ends, is_chord) for is_chord in (False, True)
            )
            sweep = replace(sweep, row=row)

    def draw(canvas: Canvas) -> None:
        from matplotlib.lines import Line2D

        (axes,) = canvas.panels()
        draw_probabilities(canvas, axes, sweep, steer, value_axis)
        if chord is None:
            return
        colours = answer_colours(canvas, sweep, value_axis)
        for name, colour in zip(sweep.names, colours, strict=True):
            if name in chord.names:
                curve = chord.strengths[:, chord.names.index(name)]
                axes.plot(chord.tau, curve, color=colour, ls="--")
        # These keys tell the two styles of line apart, so they take a colour that no answer has.
        canvas.key(Line2D([], [], color=canvas.theme.ink), "along the shape")
        canvas.key(Line2D([], [], color=canvas.theme.ink, ls="--"), "along the chord")

    parts = {"shape": sweep} | ({"chord": chord} if chord else {})
    rows = [
        (path, tau, name, chance)
        for path, part in parts.items()
        for tau, chances in zip(part.tau, part.strengths, strict=True)
        for name, chance in zip(part.names, chances, strict=True)
    ]
    measure = "probability" if sweep.compete else "value"
    table = dict(zip(("path", "tau", "answer", measure), zip(*rows, strict=True), strict=True))
    about = repr(steer.text) if steer.text else "the rows, on average"
    about = about if row is None else f"row {row}; over all rows they cancel out"
    said = f"The answers whose {measure} moves most, for {about}."
    if steer.kind != BY and not value_axis.period and not value_axis.is_discrete:
        said += " Shaded values lie beyond the table."
    return Chart(
        f"Steering {steer.feature} at {steer.layer}", said, draw, _with_values(study, steer, table)
    )


def _row_answers_chart(study: Study, steer: Intervention, sweep: AnswerSweep) -> Chart:
    by_row = sweep.by_row
    assert by_row is not None
    value_axis = value_axis_for(study, steer)

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        draw_row_answers(canvas, axes, sweep, steer, value_axis)
        if steer.setting:
            canvas.level(axes, steer.setting[0], "current τ", across=False)

    table = {
        "path": ["shape"] * by_row.answers.size,
        "tau": np.repeat(sweep.tau, len(by_row.rows)),
        "answer": by_row.answers.ravel().tolist(),
        "probability": by_row.probabilities.ravel(),
    }
    if steer.text is None:
        table["row"] = np.tile(by_row.rows, len(sweep.tau))
    about = repr(steer.text) if steer.text else "single rows"
    said = f"The likeliest answer at each setting, for {about}."
    title = f"Steering {steer.feature} at {steer.layer}"
    return Chart(title, said, draw, _with_values(study, steer, table))


def _with_values(study: Study, steer: Intervention, table: dict[str, Any]) -> dict[str, Any]:
    """With a column that spells each τ, where the number alone would not name the value."""
    value_axis = value_axis_for(study, steer)
    if not value_axis.names and value_axis.variable.unit == PLAIN:
        return table
    spelt = tau_axis(study, steer).spelt
    heading = "as written" if steer.feature in table else steer.feature
    return table | {heading: tuple(spelt((tau,)) for tau in table["tau"])}


def shape_use_chart(study: Study, view: View) -> Chart:
    steer = as_steer(study, view).intervention
    return chart_of_shape_use(shape_use_at(study, steer.layer, steer.feature, steer.without))


def chart_of_shape_use(use: ShapeUse) -> Chart:
    shares = use.shares
    if not shares:
        raise InputError(shape_use_sentence(use))
    table = {
        key: np.array([getattr(share, key) for share in shares.values()])
        for key in ("value", "low", "high")
    }

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        at = np.arange(len(shares))
        colours = [palette.GREY if way in (LINE, RANDOM, SWAP) else palette.TEAL for way in shares]
        axes.barh(at, 100 * table["value"], 0.65, color=colours)
        spans = axes.hlines(at, 100 * table["low"], 100 * table["high"], color=canvas.theme.ink)
        canvas.key(spans, "95% interval")
        axes.set_yticks(at, list(shares))
        axes.set(xlim=_per_cent_range(table["low"], table["high"]), xlabel=_measure(use))
        axes.set_ylim(len(at) - 0.5, -0.5)

    title = f"Does the model use the shape of {use.feature} at {use.layer}?"
    return Chart(title, shape_use_sentence(use), draw, {"moved along": list(shares)} | table)


def use_by_layer_chart(study: Study, view: View) -> Chart:
    steer = as_steer(study, view).intervention
    uses = []
    here = shape_use_at(study, steer.layer, steer.feature, steer.without)
    if not here.shares:
        raise InputError(shape_use_sentence(here))
    for layer in study.layers:
        with suppress(InputError):  # it has no shape there
            uses.append(shape_use_at(study, layer, steer.feature, steer.without))
    uses = [use for use in uses if use.shares and _measure(use) == _measure(here)]
    layers = [use.layer for use in uses]
    series = {SHAPE: 2, SMOOTH: 1, SWAP: 0, LINE: 3, RANDOM: 4}
    table = {
        way: np.array([use.shares[way].value if way in use.shares else np.nan for use in uses])
        for way in series
        if any(way in use.shares for use in uses)
    }

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        at = [study.layers.index(layer) for layer in layers]
        ends = np.array([(use.shares[SHAPE].low, use.shares[SHAPE].high) for use in uses]).T
        axes.fill_between(at, *100 * ends, color=palette.TEAL, alpha=0.15, lw=0)
        for way, shares in table.items():
            canvas.line(axes, at, 100 * shares, way, series[way], zorder=4 if way == SHAPE else 3)
        axes.set(ylim=_per_cent_range(*ends, *table.values()), ylabel=_measure(here))
        canvas.name_ticks(axes, study.layers)

    said = "How much of the effect of a real change of value a steer recovers."
    if here.effects is None:
        said = "How often a steered row answers as a real row with the target value does."
    if confounded := [use.layer for use in uses if use.verdict == CONFOUNDED]:
        said += f" The test is confounded at {', '.join(confounded)}."
    if len(layers) < len(study.layers):
        said += " Layers with no shape, or with no such measurement, are left out."
    columns = {"layer": layers} | table | {"verdict": [use.verdict for use in uses]}
    return Chart(f"Steering {steer.feature}, layer by layer", said, draw, columns)


def _measure(use: ShapeUse) -> str:
    return "% answering as a real row" if use.effects is None else "% of the real effect"


def _per_cent_range(*shares: Array) -> tuple[float, float]:
    shown = np.clip(100 * np.concatenate([(0, 1), *shares]), *_SHARE_LIMITS)
    return np.nanmin(shown) - 3, np.nanmax(shown) + 3
