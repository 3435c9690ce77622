"""The linking number of two classes of points, given only when it is beyond doubt."""

import numpy as np

from foldviz.core.values import Array, value
from foldviz.numerics.loops import Loop, fit_loop, flaw, nearest, smoothed
from foldviz.numerics.probes.distances import distances

FEWEST_POINTS = 60  # in each class; with fewer, a sparse loop cannot be told from one with gaps
BIN_COUNTS = (32, 48, 64, 96)  # polygon corners; a true link has one number at every resolution
_RESAMPLES = 6  # each is one more chance to catch an unstable number, and costs two loop fits
_FRESH_RESAMPLES = 2  # of those, how many trace the loops from scratch, which is slower
_CLEARANCE = 1.5  # in summed thicknesses; loops that come closer could cross within their noise
_DRIFT_IN_THICKNESSES = 0.9  # a resampled curve that moves less is still inside the same tube
_DRIFT_IN_OPENINGS = 0.12  # a very thin loop may move farther, if that is small beside its hole


@value("Linking")
class Linking:
    """`number` is the magnitude, or None with the `reason`. `loops` are in the points' axes."""

    number: int | None
    reason: str | None = None
    loops: tuple[Loop, ...] = ()
    by_bins: tuple[int, ...] = ()
    by_resample: tuple[int, ...] = ()


def linking_number(first: Array, second: Array) -> float:
    """The exact sum of solid angles between two closed polygons (Klenin and Langowski, 2000)."""
    a = second[None] - first[:, None]
    b = np.roll(a, -1, 1)
    c = np.roll(a, (-1, -1), (0, 1))
    d = np.roll(a, -1, 0)
    return float((_solid_angle(a, b, c) + _solid_angle(c, d, a)).sum() / (4 * np.pi))


def measure_link(
    points: Array, labels: Array, names: tuple[str, str] = ("absent", "present")
) -> Linking:
    """Any two clouds give some number, so this declines unless every check passes."""
    points = np.pad(points.astype(np.float64), ((0, 0), (0, 3 - points.shape[1])))
    clouds = [points[labels == side] for side in (0, 1)]
    if min(map(len, clouds)) < FEWEST_POINTS:
        return Linking(None, f"Each class needs at least {FEWEST_POINTS} rows.")
    loops = []
    for cloud, name in zip(clouds, names, strict=True):
        loops.append(fit_loop(cloud))
        if problem := flaw(loops[-1], cloud):
            return Linking(None, f"The class “{name}” {problem}.")
    first, second = loops
    clearance = max(
        _CLEARANCE * (first.thickness + second.thickness), max(first.length, second.length) / 100
    )
    if distances(first.vertices, second.vertices).min() < clearance:
        return Linking(None, "The two loops touch or pass through each other.", tuple(loops))
    by_bins = tuple(_magnitude(first, second, count) for count in BIN_COUNTS)
    by_resample = []
    rng = np.random.default_rng(0)
    for attempt in range(_RESAMPLES):
        refitted = []
        for loop, cloud, name in zip(loops, clouds, names, strict=True):
            drawn = rng.permutation(cloud)[: min(3 * len(cloud) // 4, 1500)]
            # Fitting afresh shows whether the cloud itself fixes the curve; a shell does not.
            fresh = attempt < _FRESH_RESAMPLES
            refitted.append(
                fit_loop(drawn, attempt + 1) if fresh else smoothed(loop.vertices, drawn, 12)
            )
            strayed = np.median(nearest(refitted[-1].vertices, loop.vertices)[1])
            if strayed > max(
                _DRIFT_IN_THICKNESSES * loop.thickness, _DRIFT_IN_OPENINGS * loop.opening
            ):
                return Linking(
                    None, f"The class “{name}” gives another curve when resampled.", tuple(loops)
                )
        by_resample.append(_magnitude(refitted[0], refitted[1], BIN_COUNTS[-1]))
    agreed = len({*by_bins, *by_resample}) == 1
    return Linking(
        by_bins[0] if agreed else None,
        None if agreed else "The number changes across bin counts or resamples.",
        tuple(loops),
        by_bins,
        tuple(by_resample),
    )


def link_score(points: Array, loops: tuple[Loop, ...]) -> Array:
    """How much nearer each point lies to the present class's loop."""
    absent, present = (nearest(points, loop.vertices[:, : points.shape[1]])[1] for loop in loops)
    return absent - present


def _magnitude(first: Loop, second: Loop, corners: int) -> int:
    return abs(round(linking_number(first.polygon(corners), second.polygon(corners))))


def _solid_angle(a: Array, b: Array, c: Array) -> Array:
    la, lb, lc = (np.linalg.norm(side, axis=-1) for side in (a, b, c))
    below = la * lb * lc + (a * b).sum(-1) * lc + (b * c).sum(-1) * la + (c * a).sum(-1) * lb
    return 2 * np.arctan2((a * np.cross(b, c)).sum(-1), below)
