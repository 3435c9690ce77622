"""Whether the last value leads back to the first, as any value leads to the next."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.means import ValueMeans, averaged
from foldviz.numerics.probes.distances import squared_distances

_SCALES = (48, 24, 12)  # counts of pooled values: a gap that noise hides at one may show at another
_LONG, _ORDINARY, _OUTLYING = 2.5, 4.5, 7.0  # in standard deviations of the other steps
_LONGER = 1.8  # times an ordinary squared step: a third again as long
_BEYOND_THE_LONGEST = 1.3  # times the longest squared step: more is a gap, not a stray end
_RETURNED = 0.25  # of the way from the distance of far values to that of neighbours


@dataclass(frozen=True)
class Seam:
    """Squared distances: between the `ends`, of an ordinary `step`, and of values `far` apart.
    The ends may seem up to `drift` farther apart than they are, where values share groups."""

    ends: float
    step: float
    step_spread: float
    far: float
    far_spread: float
    has_stray_end: bool  # one end value stands apart, and the ends meet without it
    drift: float = 0.0

    @property
    def excess(self) -> float:
        return (self.ends - self.step) / self.step_spread

    @property
    def returned(self) -> float:
        return (self.far - self.ends) / max(self.far - self.step, 1e-30)

    def is_open(self, is_longest: bool) -> bool:
        """A step that was picked for being the longest must stand out more."""
        has_left = self.returned < _RETURNED / 2 and self.far > self.step + self.step_spread
        is_long = self.ends > _LONGER * self.step or self.returned < 0.8
        if self.has_stray_end:
            return False
        return (self.excess > _OUTLYING and is_long) or (
            has_left and self.excess > (_ORDINARY if is_longest else _LONG)
        )

    @property
    def is_closed(self) -> bool:
        has_returned = self.returned > _RETURNED and self.far - self.ends > self.far_spread
        is_clear = self.far - self.step > 2.5 * self.step_spread
        return is_clear and has_returned and self.excess < _ORDINARY


def seams(points: Array, found: ValueMeans) -> list[Seam]:
    """Value by value, then in ever fewer runs of values, where noise hides less. `points` are
    the components of the means that were `found`, or a part of them."""
    count = len(points)
    sizes = [size for size in _SCALES if count >= 2 * size]
    if count <= 2 * _SCALES[0]:
        sizes.insert(0, count)
    runs = (np.arange(count) * size // count for size in sizes)

    def seam(run: Array) -> Seam:
        noise = averaged(found.noise[:, None], run)[:, 0] / np.bincount(run)
        drift = found.total * found.repeats.drift(run) if found.repeats else 0.0
        return replace(_seam(averaged(points, run), noise), drift=drift)

    return list(map(seam, runs))


def _seam(points: Array, noise: Array) -> Seam:
    noise = noise - noise.mean()  # only its unevenness matters
    apart = squared_distances(points, points) - noise - noise[:, None]
    count = len(points)
    steps = np.diagonal(apart, 1)
    lags = [np.diagonal(apart, lag) for lag in range(2, 2 + count // 2)]
    far = max(lags, key=np.mean)
    least = 0.02 * abs(steps.mean()) + 1e-4 * apart.mean()
    spreads = (max(float(one.std(ddof=1)) if len(one) > 1 else 0, least) for one in (steps, far))
    meet_without = min(apart[1, -1], apart[0, -2]) < (np.diagonal(apart, 2).mean() + far.mean()) / 2
    is_stray = bool(meet_without and apart[0, -1] < _BEYOND_THE_LONGEST * steps.max())
    return Seam(apart[0, -1], steps.mean(), next(spreads), far.mean(), next(spreads), is_stray)


def closure(found: list[Seam], is_longest: bool = False) -> bool | None:
    """None if the rows cannot settle it."""
    if any(replace(one, ends=one.ends - one.drift).is_open(is_longest) for one in found):
        return False
    return True if any(seam.is_closed for seam in found[-2:]) else None


def longest_step(points: Array) -> int:
    """The value after it. On a loop, that is where a break would be."""
    reach = max(1, len(points) // 24)
    jumps = sum(np.roll(points, -at, 0) - np.roll(points, at + 1, 0) for at in range(reach))
    return int(np.sum(np.square(jumps), axis=1).argmax())
