"""Charts of a variable's shape: its frequencies, planes, distances, and strength by layer."""

import math
from typing import Any

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas, Chart
from foldviz.figures.plane_labels import label_plane, remainder_base
from foldviz.find.manifolds.names import LOOP
from foldviz.find.manifolds.period_words import period_phrase, spelt_length, turns_per_loop
from foldviz.find.manifolds.sentences import standing_out
from foldviz.numerics.probes.distances import squared_distances
from foldviz.questions.geometry import geometries, geometry_of, means_along, plane_at
from foldviz.study import Study
from foldviz.view import View

_MOST_PLANES = 4  # panels; a grid larger than two by two would make each too small to read
_FILLED = (
    0.56  # of a panel's shorter side, roughly, that its titles and margins leave to the points
)
_REACH = 0.72  # of the points' extent, each way from their middle: room for the names round them
_TIGHT_REACH = 0.55  # the same, where digits are written on the points and need no room
_MOST_COMPARED = 120  # values along a side of the distance matrix, so that its cells stay visible
_MANY_REPEATS = 20  # a period that fits more often into the range would be lost by skipping values


def frequencies_chart(study: Study, view: View) -> Chart:
    geometry = geometry_of(study, view)
    spectrum = geometry.spectrum
    is_loop = geometry.kind == LOOP
    assert spectrum is not None
    turns = spectrum.turns
    shares = 100 * spectrum.shares

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        if is_loop:
            axes.bar(turns, shares, 0.7, color=palette.GREY)
            axes.xaxis.get_major_locator().set_params(integer=True)
        else:
            axes.plot(turns, shares, color=palette.GREY, lw=canvas.font_size / 9)
        peaks = [np.abs(turns - spectrum.length / period).argmin() for period in geometry.periods]
        peak_names = [
            str(turns_per_loop(geometry, period) or spelt_length(geometry, period))
            for period in geometry.periods
        ]
        for at in peaks:
            canvas.line(axes, turns[at], shares[at], "repeats, beyond chance", 0, ls="")
        _name_peaks(canvas, axes, turns[peaks], shares[peaks], peak_names, np.ptp(turns))
        axes.set(
            xlabel="turns per loop"
            if is_loop
            else "turns over its range (peaks show their period)",
            ylabel="% of the variation between values",
            ylim=(0, 1.15 * shares.max()),
        )

    said = (
        f"What stands out: {standing_out(geometry)}."
        if geometry.periods
        else "No period stands out."
    )
    if not is_loop:
        said += " A high start is only the smooth bend of the shape, and no period."
    table = {"turns": turns, "period": spectrum.length / turns, "share": spectrum.shares}
    return Chart(f"The frequencies of {geometry.feature} at {geometry.layer}", said, draw, table)


def _name_peaks(
    canvas: Canvas, axes: Any, turns: Array, shares: Array, names: list[str], width: float
) -> None:
    """Above each peak, or on its right where a higher one stands close by on its left."""
    for own_turns, share, name in zip(turns, shares, names, strict=True):
        letters_past = (own_turns - turns[shares > share]) / (width or 1) * canvas.columns
        is_beside_another = ((letters_past > 0) & (letters_past < len(name))).any()
        axes.annotate(
            name,
            (own_turns, share),
            (3 if is_beside_another else 0, 5),
            textcoords="offset points",
            ha="left" if is_beside_another else "center",
        )


def _frame_square(axes: Any, points: Array, share: float) -> None:
    middle = (points.min(0) + points.max(0)) / 2
    reach = share * (np.ptp(points, axis=0).max() or 1)
    x_limits, y_limits = middle[:, None] + (-reach, reach)
    axes.set(xlim=x_limits, ylim=y_limits, aspect="equal")


def planes_chart(study: Study, view: View) -> Chart:
    geometry = geometry_of(study, view)
    periods = geometry.periods[:_MOST_PLANES]
    planes = [
        plane_at(study, view.layer, geometry.feature, view.axes.without, period)
        for period in periods
    ]

    def draw(canvas: Canvas) -> None:
        across = 3 if len(periods) == 3 else min(len(periods), 2)
        down = math.ceil(len(periods) / across)
        panels = canvas.figure.subplots(down, across, squeeze=False).ravel()
        wheel = palette.ramp_colours(palette.CYCLIC, 361) / 255
        for axes, period, (frame, means) in zip(panels, periods, planes, strict=True):
            colours = wheel[(360 * (geometry.places / period % 1)).astype(int)]
            clock = means[:, 1::-1]  # clockwise from the top, as in the 3-D view
            axes.scatter(*clock.T, c=colours, s=2 * canvas.font_size, lw=0)
            title = period_phrase(geometry, period)
            if base := remainder_base(geometry, period):
                title += f": {palette.shortened(geometry.feature, 12)} mod {base}"
            axes.set_title(title)
            axes.set(xlabel=frame.names[1].split(",")[0], ylabel=frame.names[0].split(",")[0])
            axes.set(xticks=[], yticks=[])
            _frame_square(axes, clock, _TIGHT_REACH if base else _REACH)
            side = min(canvas.room() / (across, down)) * _FILLED
            label_plane(canvas, axes, geometry, period, clock, side)

    table = {"value": geometry.names} | {
        f"{frame.names[at]} (plane {number})": means[:, at]
        for number, (frame, means) in enumerate(planes, 1)
        for at in range(2)
    }
    said = "Each point is the mean at one value, coloured by where that value falls in the period."
    return Chart(f"The planes of {geometry.feature} at {geometry.layer}", said, draw, table)


def distances_chart(study: Study, view: View) -> Chart:
    geometry = geometry_of(study, view)
    means = means_along(study, view.layer, geometry.feature, view.axes.without)
    # A period would be lost by skipping values, and a slow shape by stopping early.
    if geometry.periods and min(geometry.periods) < np.ptp(geometry.places) / _MANY_REPEATS:
        compared = slice(_MOST_COMPARED)
    else:
        compared = slice(None, None, 1 + len(means) // _MOST_COMPARED)
    points = means.quiet[compared]
    noise = means.noise[compared]
    names = geometry.names[compared]
    apart = (squared_distances(points, points) - noise - noise[:, None]).clip(0)
    apart /= apart.sum() / (len(apart) * (len(apart) - 1)) or 1

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        shown = np.ma.array(apart, mask=np.eye(len(apart), dtype=bool))
        image = axes.imshow(shown, cmap="viridis_r", interpolation="nearest")
        canvas.figure.colorbar(image, label="squared distance (an average pair is 1)")
        ticks = range(0, len(names), 1 + (len(names) - 1) // 12)
        labels = [palette.shortened(names[at], 12) for at in ticks]
        axes.set_xticks(ticks, labels, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(ticks, labels)

    said = "Between the means at each two values, less their noise. Close values are bright."
    if len(names) < len(means):
        said += f" {len(names)} of its {len(means)} values are shown."
    first, second = np.triu_indices(len(names), 1)
    table = {"from": np.take(names, first), "to": np.take(names, second)}
    table["squared distance"] = apart[first, second]
    return Chart(
        f"Distances between values of {geometry.feature} at {geometry.layer}", said, draw, table
    )


def strength_chart(study: Study, view: View) -> Chart:
    name = geometry_of(study, view).feature
    by_layer = list(geometries(study, study.layers, [name], view.axes.without))
    table = {
        key: [getattr(geometry, key) for geometry in by_layer]
        for key in ("layer", "kind", "share", "unseen")
    }

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        at = np.arange(len(by_layer))
        axes.plot(at, table["share"], color=palette.GREY)
        for series, kind in enumerate(dict.fromkeys(table["kind"])):
            of_kind = at[np.array(table["kind"]) == kind]
            canvas.line(
                axes, of_kind, np.take(table["share"], of_kind), kind, series, ls="", clip_on=False
            )
        fitted = [geometry.unseen if geometry.curve else np.nan for geometry in by_layer]
        unseen = axes.plot(at, fitted, color=palette.GREY, ls=":", marker=".")[0]
        canvas.key(unseen, "R² on values left out")
        axes.set(ylim=(0, 1.02), ylabel="share of the variation between values")
        canvas.name_ticks(axes, study.layers)

    best = max(by_layer, key=lambda geometry: geometry.share)
    said = f"Its shape explains most at {best.layer}: {best.share:.0%}, as {best.phrase}."
    said = said if best.is_found else "No layer shows it in any order."
    return Chart(f"The shape of {name}, layer by layer", said, draw, table)
