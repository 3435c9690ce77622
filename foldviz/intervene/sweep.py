"""A sweep of τ: what every output does, beside what random directions do."""

from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import report, tracked
from foldviz.core.results import Result
from foldviz.core.values import Array, value
from foldviz.intervene.move import Move
from foldviz.intervene.point import PatchPoint
from foldviz.io.splits import subsample
from foldviz.models.outputs import TargetLogit, centred, follow

_STOPS_PER_CONTROL_STOP = 5  # the controls are many, and their band needs no fine detail
_BAND = (0.05, 0.95)  # quantiles, so that one stray control does not widen the band


@value("Sweep")
class TauSweep(Result):
    """Each curve has one value for each `tau`; the dicts have one curve for each output.

    `changed_share` is the share of rows whose verdict differs from the unpatched one, `on_data`
    the share that land where real rows lie, and `evenness` is 1 for a curve that ignores the sign
    of τ and 0 for an odd one.
    """

    kind: str
    unit: str
    rows: int
    tau: Array
    mean_logit: dict[str, Array]
    positive_share: dict[str, Array]
    changed_share: dict[str, Array]
    followed: TargetLogit
    curve: Array
    baseline: float
    band_tau: Array
    band: Array
    data_range: tuple[float, float]
    on_data: Array
    evenness: float | None


def sweep(
    point: PatchPoint,
    move: Move,
    kind: str,
    rows: Array,
    followed: TargetLogit | None,
    taus: Array | None = None,
) -> TauSweep:
    """With no output `followed`, it is the one that moves most."""
    if taus is not None and not (len(taus) and np.isfinite(taus).all()):
        raise InputError("τ must be one or more finite numbers.")
    description = point.network.description
    effort = point.effort
    taus = move.tau.stops(effort.sweep_steps) if taus is None else taus
    settings = taus[:, None].tolist()
    report("Sweeping τ")
    outputs = move.outputs(point, rows, settings)
    before = point.network.outputs()[rows]
    means = outputs.mean(1)
    verdicts = description.verdicts(outputs)
    if followed is None:
        reach = np.ptp(centred(means, description.exclusive), axis=0)
        followed = follow(description, [description.outputs[reach.argmax()]])
    curve = followed.score(means)
    baseline = float(followed.score(before).mean())
    few = subsample(rows, effort.control_rows)
    band_tau, band = _random_band(point, move, few, followed, taus)

    def by_output(curves: Array) -> dict[str, Any]:
        return dict(zip(description.outputs, curves.T, strict=True))

    return TauSweep(
        kind=kind,
        unit=move.tau.unit,
        rows=len(rows),
        tau=taus,
        mean_logit=by_output(means),
        positive_share=by_output(verdicts.mean(1)),
        changed_share=by_output((verdicts != description.verdicts(before)).mean(1)),
        followed=followed,
        curve=curve,
        baseline=baseline,
        band_tau=band_tau,
        band=band + baseline,
        data_range=move.data_range(),
        on_data=move.on_data(few, settings),
        evenness=_evenness(taus, curve),
    )


def _random_band(
    point: PatchPoint, move: Move, rows: Array, followed: TargetLogit, taus: Array
) -> tuple[Array, Array]:
    """Some values of τ, and how far most random moves shift the followed output at each."""
    if not move.tau.is_discrete:
        count = point.effort.sweep_steps // _STOPS_PER_CONTROL_STOP
        taus = np.linspace(taus.min(), taus.max(), count)
    curves = [
        followed.score(control.outputs(point, rows, taus[:, None].tolist())).mean(1)
        for control in tracked(move.controls(point.effort.controls), "Random directions")
    ]
    unmoved = followed.score(point.network.outputs()[rows]).mean()
    return taus, np.quantile(curves, _BAND, axis=0) - unmoved


def _evenness(taus: Array, curve: Array) -> float | None:
    if not np.allclose(taus, -taus[::-1]) or not curve.var():
        return None
    return float(np.var((curve + curve[::-1]) / 2) / curve.var())
