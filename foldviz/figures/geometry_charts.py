"""Charts of a variable's shape: its frequencies, planes, distances, and strength by layer."""

import numpy as np

from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.figures.canvas import Canvas, Chart
from foldviz.find.manifolds.result import LOOP, Geometry
from foldviz.find.manifolds.sentences import geometry_headline, standing_out
from foldviz.numerics.probes.distances import squared_distances
from foldviz.questions.geometry import geometries, geometry_of, means_along, plane_at
from foldviz.study import Study
from foldviz.view import View

_MOST_PLANES, _MOST_COMPARED = 4, 120


def _with_spectrum(study: Study, view: View) -> Geometry:
    found = geometry_of(study, view)
    if found.spectrum is None:
        raise InputError(f"{geometry_headline(found)} Frequencies need a curve or a loop.")
    return found


def frequencies_chart(study: Study, view: View) -> Chart:
    found = _with_spectrum(study, view)
    spectrum, is_loop = found.spectrum, found.kind == LOOP
    assert spectrum is not None
    turns, shares = spectrum.turns, 100 * spectrum.shares

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        if is_loop:
            axes.bar(turns, shares, 0.7, color=palette.GREY)
            axes.xaxis.get_major_locator().set_params(integer=True)
        else:
            axes.plot(turns, shares, color=palette.GREY, lw=canvas.font_size / 9)
        for period in found.periods:
            at = np.abs(turns - spectrum.length / period).argmin()
            canvas.line(axes, turns[at], shares[at], "stands out", 0, ls="")
            name = f"{turns[at]:z.0f}" if is_loop else f"{period:.4g}"
            axes.annotate(
                name, (turns[at], shares[at]), (0, 5), textcoords="offset points", ha="center"
            )
        axes.set(
            xlabel="turns per loop"
            if is_loop
            else "turns over its range (peaks show their period)",
            ylabel="% of the variation between values",
            ylim=(0, 1.15 * shares.max()),
        )

    said = f"What stands out: {standing_out(found)}." if found.periods else "No period stands out."
    table = {"turns": turns, "period": spectrum.length / turns, "share": spectrum.shares}
    return Chart(f"The frequencies of {found.feature} at {found.layer}", said, draw, table)


def planes_chart(study: Study, view: View) -> Chart:
    found = _with_spectrum(study, view)
    if not found.periods:
        raise InputError(f"No period of {found.feature} stands out at {found.layer}.")
    periods = found.periods[:_MOST_PLANES]
    planes = [
        plane_at(study, view.layer, found.feature, view.axes.without, period) for period in periods
    ]

    def draw(canvas: Canvas) -> None:
        across = min(len(periods), 2 + (len(periods) == 3))
        panels = canvas.figure.subplots(-(-len(periods) // across), across, squeeze=False).ravel()
        wheel = palette.ramp_colours(palette.CYCLIC, 361) / 255
        for axes, period, (frame, means) in zip(panels, periods, planes, strict=True):
            colours = wheel[(360 * (found.places / period % 1)).astype(int)]
            axes.scatter(*means[:, :2].T, c=colours, s=2 * canvas.font_size, lw=0)
            turns = f"{found.spectrum.length / period:z.0f} per loop" if found.spectrum else ""
            axes.set_title(turns if found.kind == LOOP else f"period {period:.4g}")
            axes.set(xlabel=frame.names[0].split(",")[0], ylabel=frame.names[1].split(",")[0])
            axes.set(xticks=[], yticks=[])
            axes.set_aspect("equal", "datalim")

    table = {"value": found.names} | {
        f"{frame.names[at]} (plane {number})": means[:, at]
        for number, (frame, means) in enumerate(planes, 1)
        for at in range(2)
    }
    said = "Each point is the mean at one value, coloured by where that value falls in the period."
    return Chart(f"The planes of {found.feature} at {found.layer}", said, draw, table)


def distances_chart(study: Study, view: View) -> Chart:
    found = geometry_of(study, view)
    means = means_along(study, view.layer, found.feature, view.axes.without)
    # A period would be lost by skipping values, and a slow shape by stopping early.
    step = 1 if found.periods and min(found.periods) < np.ptp(found.places) / 20 else None
    some = slice(_MOST_COMPARED) if step else slice(None, None, 1 + len(means) // _MOST_COMPARED)
    points, noise, names = means.means[some], means.noise[some], found.names[some]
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
    said += f" {len(names)} of its {len(means)} values are shown." * (len(names) < len(means))
    first, second = np.triu_indices(len(names), 1)
    table = {"from": np.take(names, first), "to": np.take(names, second)}
    table["squared distance"] = apart[first, second]
    return Chart(f"Distances between values of {found.feature} at {found.layer}", said, draw, table)


def strength_chart(study: Study, view: View) -> Chart:
    name = geometry_of(study, view).feature
    found = list(geometries(study, study.layers, [name], view.axes.without))
    table = {
        key: [getattr(one, key) for one in found] for key in ("layer", "kind", "share", "unseen")
    }

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        at = np.arange(len(found))
        axes.plot(at, table["share"], color=palette.GREY)
        for series, kind in enumerate(dict.fromkeys(table["kind"])):
            own = at[np.array(table["kind"]) == kind]
            canvas.line(axes, own, np.take(table["share"], own), kind, series, ls="", clip_on=False)
        unseen = axes.plot(at, table["unseen"], color=palette.GREY, ls=":", marker=".")[0]
        canvas.key(unseen, "R² on values left out")
        axes.set(ylim=(0, 1.02), ylabel="share of the variation between values")
        canvas.name_ticks(axes, study.layers)

    best = max(found, key=lambda one: one.share)
    said = f"Its shape explains most at {best.layer}: {best.share:.0%}, as a {best.kind}."
    said = said if best.has_shape else "No layer shows it in any order."
    return Chart(f"The shape of {name}, layer by layer", said, draw, table)
