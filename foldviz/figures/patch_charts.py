"""Charts of what a patch does, and of the units that read a fold."""

from typing import Any

import numpy as np

from foldviz import palette
from foldviz.audit import sentences
from foldviz.errors import InputError
from foldviz.figures.canvas import Canvas, Chart
from foldviz.patching.sweep import TauSweep
from foldviz.questions.views import cell_of, sweep_of
from foldviz.study import Study
from foldviz.view import View

_MOST_CURVES = 10


def draw_curve(canvas: Canvas, axes: Any, sweep: TauSweep) -> None:
    canvas.key(axes.axvspan(*sweep.data_range, color=palette.BLUE, alpha=0.2, lw=0), "data range")
    canvas.key(
        axes.fill_between(sweep.band_tau, *sweep.band, color=palette.GREY, alpha=0.45, lw=0),
        "random",
    )
    canvas.level(axes, 0)
    canvas.key(
        axes.plot(sweep.tau, sweep.curve, color=palette.ORANGE, lw=canvas.font_size / 4)[0],
        "patched",
    )
    axes.set(xlabel=f"τ ({sweep.unit})", ylabel=palette.shortened(sweep.followed.title, 22))
    axes.margins(x=0)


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
    sweep = sweep_of(study, view)

    def draw(canvas: Canvas) -> None:
        (axes,) = canvas.panels()
        draw_curve(canvas, axes, sweep)
        if len(view.patch.setting) == 1:
            tau = view.patch.setting[0]
            canvas.key(
                axes.plot(tau, np.interp(tau, sweep.tau, sweep.curve), "o", color=canvas.theme.ink)[
                    0
                ],
                "current τ",
            )

    return Chart(
        f"Patching {view.feature} at {view.layer}",
        sentences.sweep_sentence(sweep),
        draw,
        _table(sweep),
    )


def effects_chart(study: Study, view: View) -> Chart:
    sweep = sweep_of(study, view)
    names = sorted(sweep.changed_share, key=lambda name: -np.ptp(sweep.mean_logit[name]))[
        :_MOST_CURVES
    ]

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
        f"Every output, patching {view.feature} at {view.layer}",
        sentences.sweep_sentence(sweep),
        draw,
        _table(sweep),
    )


def relu_chart(study: Study, view: View) -> Chart:
    circuit = study.circuit(*cell_of(view), view.output, view.deep)
    if circuit is None:
        raise InputError(f"The layer after {view.layer} has no opposing units for {view.feature}.")
    s, total = circuit.s, circuit.plus + circuit.minus
    now = float(np.clip(view.patch.setting[0] if view.patch.setting else 1, s.min(), s.max()))

    def draw(canvas: Canvas) -> None:
        units, shell, logits = canvas.panels(3)
        for series, (label, curve) in enumerate(
            (("+s units", circuit.plus), ("−s units", circuit.minus))
        ):
            canvas.line(units, s, curve, label, series, marked=False)
        canvas.key(units.plot(s, total, color=canvas.theme.ink, ls="--", lw=1)[0], "their sum")
        units.axvline(now, color=canvas.theme.muted, lw=0.8)
        units.set(
            xlabel="s, the fold coordinate", ylabel="push on the logit", title=f"s = {now:.2f}"
        )

        around = np.exp(1j * np.linspace(0, 2 * np.pi, 90))
        for side, (label, marker) in {1: ("s lands here", "P"), -1: ("−s lands here", "X")}.items():
            radius = abs(float(np.interp(side * now, s, total)))
            shell.plot((radius * around).real, (radius * around).imag, color=palette.GREY, lw=0.9)
            canvas.key(
                shell.plot(
                    side * np.sign(now) * radius,
                    0,
                    marker,
                    color=canvas.theme.ink,
                    ms=0.8 * canvas.font_size,
                )[0],
                label,
            )
        reach = 1.1 * np.abs(total).max()
        shell.set(
            xlim=(-reach, reach),
            ylim=(-reach, reach),
            aspect="equal",
            title="radius at s: {:.2g}; at −s: {:.2g}".format(
                *np.abs(np.interp([now, -now], s, total))
            ),
        )
        shell.set_axis_off()

        ablations = {
            "whole model": circuit.logit,
            "+s units off": circuit.without_plus,
            "−s units off": circuit.without_minus,
        }
        for series, (label, curve) in enumerate(ablations.items(), 2):
            canvas.line(
                logits, s, curve, label, series, marked=False, ls="-" if series == 2 else "--"
            )
        canvas.level(logits, 0)
        logits.set(xlabel="s, the fold coordinate", ylabel="mean logit")

    table = {
        name: getattr(circuit, name)
        for name in ("s", "plus", "minus", "logit", "without_plus", "without_minus")
    }
    return Chart(
        f"ReLU(s) + ReLU(−s) in {circuit.layer}: {view.feature}",
        sentences.circuit_sentence(circuit),
        draw,
        table,
    )
