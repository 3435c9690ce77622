"""A sweep of τ: what every output does, beside what random directions do."""

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.progress import report, tracked
from foldviz.core.values import Array, value
from foldviz.intervene.coordinates import ANGLE, KINDS, displacement, make_edit, random_writes
from foldviz.intervene.point import PatchPoint
from foldviz.io.splits import thinned
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.frames import Subspace, project
from foldviz.numerics.probes.distances import distances


@value("Sweep")
class TauSweep:
    """Each curve has one value for each `tau`; the dicts have one curve for each output.

    `changed_share` is the share of rows whose verdict differs from the unpatched one, `on_data`
    the share that land as near to training rows, within the subspace, as real rows do, and
    `evenness` is 1 for a curve that ignores the sign of τ and 0 for an odd one.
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


def usual_taus(point: PatchPoint, kind: str) -> Array:
    steps = 2 * point.effort.sweep_steps - 1 if kind == ANGLE else point.effort.sweep_steps
    return np.linspace(*KINDS[kind].limits, steps).round(6) + 0.0


def sweep(
    point: PatchPoint,
    space: Subspace,
    kind: str,
    rows: Array,
    training: Array,
    followed: TargetLogit,
    taus: Array | None = None,
) -> TauSweep:
    """`training` holds training activations."""
    if kind not in KINDS:
        raise unknown("kind of patch", kind, KINDS)
    description, effort, edits = point.network.description, point.effort, KINDS[kind]
    if space.size < edits.fewest_axes:
        raise InputError(f"A patch of the {kind} needs a plane, and this feature has one axis.")
    if taus is not None and not (len(taus) and np.isfinite(taus).all()):
        raise InputError("τ must be one or more finite numbers.")
    taus = usual_taus(point, kind) if taus is None else taus
    settings = taus[:, None].tolist()
    report("Sweeping τ")
    outputs = point.run(rows, make_edit(kind, space, settings))
    before = point.network.outputs()[rows]
    means, verdicts = outputs.mean(1), description.verdicts(outputs)
    curve, baseline = followed.score(means), float(followed.score(before).mean())

    few = thinned(rows, effort.control_rows)
    band_tau = np.linspace(taus.min(), taus.max(), effort.sweep_steps // 5)
    own_baseline = followed.score(point.network.outputs()[few]).mean()
    controls = [
        followed.score(
            point.run(few, make_edit(kind, space, band_tau[:, None].tolist(), write))
        ).mean(1)
        for write in tracked(
            list(random_writes(training, space, effort.controls)), "Random directions"
        )
    ]
    known = project(training, space)
    low, high = np.quantile(edits.measure(known, space), [0.005, 0.995])
    start = project(point.network.activations(point.layer)[few], space)
    return TauSweep(
        kind,
        edits.unit,
        len(rows),
        taus,
        dict(zip(description.outputs, means.T, strict=True)),
        dict(zip(description.outputs, verdicts.mean(1).T, strict=True)),
        dict(
            zip(
                description.outputs,
                (verdicts != description.verdicts(before)).mean(1).T,
                strict=True,
            )
        ),
        followed,
        curve,
        baseline,
        band_tau,
        np.quantile(controls, [0.05, 0.95], axis=0) + baseline - own_baseline,
        (float(low), float(high)),
        _on_data(
            [start + displacement(kind, space, start, setting) for setting in settings], known
        ),
        _evenness(taus, curve),
    )


def _on_data(versions: list[Array], known: Array) -> Array:
    landmarks, others = known[::2][:1000], known[1::2][:1000]

    def remoteness(points: Array) -> Array:
        kth = min(len(landmarks) // 100, len(landmarks) - 1)
        return np.partition(distances(points, landmarks), kth, axis=1)[:, kth]

    limit = np.quantile(remoteness(others), 0.99)
    return np.array([np.mean(remoteness(points[:100]) <= limit) for points in versions])


def _evenness(taus: Array, curve: Array) -> float | None:
    if not np.allclose(taus, -taus[::-1]) or not curve.var():
        return None
    return float(np.var((curve + curve[::-1]) / 2) / curve.var())
