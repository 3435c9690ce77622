"""Charts of what a patch does, and of the units that read a fold."""

from typing import Any

import numpy as np

from foldviz.audit import sentences
from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.figures.canvas import Canvas, Chart
from foldviz.figures.sweep_panels import has_room_for_a_key
from foldviz.intervene.circuit import Circuit
from foldviz.intervene.sweep import TauSweep
from foldviz.questions.views import cell_of, sweep_of
from foldviz.study import Study
from foldviz.view import View

_MOST_CURVES = 10  # outputs in one chart; beyond this, the canvas would repeat its markers


def draw_curve(canvas: Canvas, axes: Any, sweep: TauSweep) -> None:
    """A small chart has no room for a legend, so its two areas are named in place."""
    data = axes.axvspan(*sweep.data_range, color=palette.TEAL, alpha=0.1, lw=0)
    band = axes.fill_between(sweep.band_tau, *sweep.band, color=palette.GREY, alpha=0.45, lw=0)
    canvas.level(axes, 0)
    (curve,) = axes.plot(sweep.tau, sweep.curve, color=palette.TEAL, lw=canvas.font_size / 4)
    axes.margins(x=0)
    if has_room_for_a_key(canvas):
        for artist, name in ((data, "data"), (band, "random"), (curve, "patched")):
            canvas.key(artist, name)
        axes.set(xlabel=f"τ ({sweep.unit})", ylabel=palette.shortened(sweep.followed.title, 40))
        return
    unit = sweep.unit.removesuffix(" from the centre")
    axes.set(xlabel=f"τ ({unit})", ylabel=palette.shortened(sweep.followed.title, 14))
    looks = {"color": canvas.theme.muted, "va": "bottom", "clip_on": False}
    middle = np.mean(sweep.data_range)
    axes.text(middle, 1, "data", ha="center", transform=axes.get_xaxis_transform(), **looks)
    axes.text(sweep.band_tau[-1], sweep.band[1][-1], "random", ha="right", **looks)


def _table(sweep: TauSweep) -> dict[str, Any]:
    table = {"tau": sweep.tau, "followed": sweep.curve, "on_data": sweep.on_data}
    table |= {
        name: np.interp(sweep.tau, sweep.band_tau, side)
        for name, side in zip(("random_low", "random_high"), sweep.band, strict=True)
    }
    for measure in ("mean_logit", "positive_share", "changed_share"):
        table |= {f"{measure}:{name}": curve for name, curve in getattr(sweep, measure).items()}
    return table


def patch_chart(study: Study, view: View) -> Chart:
    return chart_of_sweep(sweep_of(study, view), view.layer, view.subject, view.patch.setting)


def chart_of_sweep(
    sweep: TauSweep, layer: str, subject: str | None, setting: tuple[float, ...] = ()
) -> Chart:
    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        draw_curve(canvas, axes, sweep)
        if len(setting) == 1:
            tau = setting[0]
            logit = np.interp(tau, sweep.tau, sweep.curve)
            (dot,) = axes.plot(tau, logit, "o", color=canvas.theme.ink)
            canvas.key(dot, "current τ")

    return Chart(
        f"Patching {subject} at {layer}",
        sentences.sweep_sentence(sweep),
        draw,
        _table(sweep),
    )


def effects_chart(study: Study, view: View) -> Chart:
    sweep = sweep_of(study, view)
    most_moved = sorted(sweep.changed_share, key=lambda name: -np.ptp(sweep.mean_logit[name]))
    names = most_moved[:_MOST_CURVES]

    def draw(canvas: Canvas) -> None:
        logits, flips = canvas.panels(2)
        for series, name in enumerate(names):
            canvas.line(logits, sweep.tau, sweep.mean_logit[name], name, series, marked=False)
            canvas.line(flips, sweep.tau, sweep.changed_share[name], name, series, marked=False)
        canvas.key(
            flips.plot(sweep.tau, 1 - sweep.on_data, ":", color=canvas.theme.muted)[0],
            "rows off the data",
        )
        logits.set(xlabel="τ", ylabel="mean logit")
        flips.set(xlabel="τ", ylabel="share of rows flipped", ylim=(-0.02, 1.02))

    return Chart(
        f"Every output, patching {view.subject} at {view.layer}",
        "What the same patch does to the other outputs, and how many rows it moves off the data.",
        draw,
        _table(sweep),
    )


def relu_chart(study: Study, view: View) -> Chart:
    circuit = study.circuit(*cell_of(view), view.output, view.deep)
    if circuit is None:
        raise InputError(f"The layer after {view.layer} has no opposing units for {view.feature}.")
    return chart_of_circuit(circuit, view.feature, view.patch.setting)


def chart_of_circuit(
    circuit: Circuit, feature: str | None, setting: tuple[float, ...] = ()
) -> Chart:
    s = circuit.s
    total = circuit.plus + circuit.minus
    now = float(np.clip(setting[0] if setting else 1, s.min(), s.max()))

    def draw(canvas: Canvas) -> None:
        units, logits = canvas.panels(2)
        ink = canvas.theme.ink
        plus, minus = map(canvas.series_colour, (1, 2))
        # Each group of units has the same colour in both panels, so one legend serves both.
        for name, colour, push, logit in (
            ("+s units", plus, circuit.plus, circuit.without_plus),
            ("−s units", minus, circuit.minus, circuit.without_minus),
        ):
            canvas.key(units.plot(s, push, color=colour, lw=canvas.font_size / 3)[0], name)
            logits.plot(s, logit, color=colour, ls="--")
        canvas.key(units.plot(s, total, color=ink, lw=canvas.font_size / 9)[0], "both groups")
        both = np.array([-now, now])
        units.plot(both, np.interp(both, s, total), "o:", color=ink, lw=canvas.font_size / 10)
        units.set(title="Each fires on one wall", ylabel="push on the logit")
        logits.plot(s, circuit.logit, color=ink)
        canvas.level(logits, 0)
        logits.set(title="Dashed: switched off", ylabel="mean logit")
        for axes in (units, logits):
            axes.set_xlabel("s, the fold coordinate")

    table = {
        name: getattr(circuit, name)
        for name in ("s", "plus", "minus", "logit", "without_plus", "without_minus")
    }
    return Chart(
        f"ReLU(s) + ReLU(−s) in {circuit.layer}: {feature}",
        f"{sentences.circuit_sentence(circuit)} The dots compare s with −s.",
        draw,
        table,
    )
