"""Whether the last value leads back to the first, as any value leads to the next."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds import terms
from foldviz.find.manifolds.criteria import DOMINANT, MARGIN, NEGLIGIBLE, OPEN_ENDS, SLIGHT
from foldviz.find.manifolds.curve import MOST_TERMS, CurveFit, Terms
from foldviz.find.manifolds.likelihood import GROUPS, OFFSETS, PERIOD, TREND, Fit, best_of, lead
from foldviz.find.manifolds.periods import FINE_SEARCH, MOST_PERIODS, Motion, divides
from foldviz.find.manifolds.rivals import Rivals
from foldviz.find.manifolds.rows import averaged
from foldviz.find.manifolds.spectrum import Waves, all_turns
from foldviz.numerics.probes.distances import squared_distances

_SCALES = (24, 12)  # counts of pooled values: a gap that noise hides at one may show at another
_ROUND_A_LOOP = 360  # points at which a fitted loop is compared with its mirror images


@dataclass(frozen=True)
class Closure:
    """`is_closed` is None if the rows cannot settle it. `loop` is the closed curve, unless the
    ends are apart. One that `doubles_back` returns along itself, and is no loop."""

    is_closed: bool | None
    loop: CurveFit | None = None
    turns: tuple[int, ...] = ()
    doubles_back: bool = False


def closure_of(rivals: Rivals) -> Closure:
    period = _period_of_circles_alone(rivals)
    is_closed = True if period else _ends_meet(rivals)
    if is_closed is False:
        return Closure(False, doubles_back=_is_mirrored(rivals.open_fit.points, any_axis=False))
    period = period or rivals.closed[1]
    turns = _standing_turns(rivals, period)
    shape = Terms(rivals.means.places, period, tuple(period / count for count in turns))
    loop = rivals.fitted(shape, range(0 if turns else 2, MOST_TERMS, 2))
    points = loop.curve.terms.at(np.arange(_ROUND_A_LOOP) * period / _ROUND_A_LOOP) @ loop.axes
    if loop.dimensions == 1 or _is_mirrored(points, any_axis=True):
        return Closure(False, doubles_back=True)
    return Closure(is_closed, loop, turns)


def _period_of_circles_alone(rivals: Rivals) -> float | None:
    """If the values go round and round and do not climb: the period that all the circles share."""
    circles = [period.length for period in rivals.periods]
    if not circles or rivals.winding(Motion.CIRCLE, Motion.CIRCLE_OR_LOOKUP) < SLIGHT:
        return None
    fit = rivals.explanation
    alone = fit.of.fit([term for term in fit.terms if term.part in (PERIOD, OFFSETS)])
    climbs = fit.held(TREND, GROUPS) > NEGLIGIBLE * fit.held(PERIOD)
    if climbs and lead(fit, alone) > MARGIN:
        return None
    periods = (rivals.length, max(circles))
    places = rivals.means.places
    return next((one for one in periods if all(divides(own, one, places) for own in circles)), None)


def _ends_meet(rivals: Rivals) -> bool | None:
    closed, period = rivals.closed
    margin = lead(closed, rivals.open) + len(rivals.circles) * FINE_SEARCH
    may_have_gap = _gap(closed, rivals, period)[0] > MARGIN / 2
    has_gap = margin < -MARGIN
    if may_have_gap and not has_gap:  # one stray end value is no gap
        count = len(rivals.means)
        with_stray_ends = closed.plus(terms.lone_values(np.array([0, count - 1]), count))
        gap_lead, gap_share = _gap(best_of(closed, with_stray_ends), rivals, period)
        has_gap = gap_lead > MARGIN and gap_share > NEGLIGIBLE
    seams = _seams(rivals)
    length = max(seam.length for seam in seams)
    is_long = length > OPEN_ENDS
    # A path that winds has steps as long as any gap, so there the likelihood alone decides.
    if has_gap and (is_long or margin < -MARGIN and rivals.winding(Motion.CIRCLE) > SLIGHT):
        return False
    if (has_gap or may_have_gap) and length > OPEN_ENDS**0.5:  # halfway from a step to a gap
        return None
    closeness = 0 if is_long else max(seam.closeness for seam in seams)
    return True if max(margin, closeness) > MARGIN else None


def _gap(closed: Fit, rivals: Rivals, period: float) -> tuple[float, float]:
    """By how much a loop fits better once it may end beside its start, and that gap's share."""
    gap = terms.line(rivals.along(period))
    if rivals.means.could_be_chance(gap.patterns, closed.terms[0].patterns):
        return 0.0, 0.0
    parted = closed.plus(gap)
    return lead(parted, closed), parted.energies[gap] / (sum(parted.energies.values()) or 1)


@dataclass(frozen=True)
class _Seam:
    """Squared distances: between the `ends`, of the other `steps`, and of values `far` apart."""

    ends: float
    steps: Array
    far: Array

    @property
    def length(self) -> float:
        """In ordinary steps. Those count by their length, since some loops have a few long ones."""
        steps = self.steps.clip(0)
        return float(self.ends * steps.sum() / (np.sum(steps**2) + 1e-300))

    @property
    def closeness(self) -> float:
        """The log-likelihood of its being one more step, over that of the ends being unrelated."""

        def likelihood(known: Array) -> float:
            freedom = len(self.steps) - 1  # far pairs share their values, so they tell no more
            spread = known.std(ddof=1) + NEGLIGIBLE * abs(self.far.mean())
            misfit = ((self.ends - known.mean()) / spread) ** 2
            return float(-np.log(spread) - (freedom + 1) / 2 * np.log1p(misfit / freedom))

        is_nearer = self.ends < self.far.min()
        return likelihood(self.steps) - likelihood(self.far) if is_nearer else 0.0


def _seams(rivals: Rivals) -> list[_Seam]:
    """Value by value and then in runs, where noise hides less."""
    points = rivals.slow_part
    count = len(points)
    noise = rivals.means.noise * np.sum(rivals.means.components**2) / rivals.means.total
    sizes = [size for size in _SCALES if 2 * size <= count]
    seams = []
    for size in sizes if count >= 4 * _SCALES[0] else [count, *sizes]:
        runs = np.arange(count) * size // count
        errors = averaged(noise[:, None], runs)[:, 0] / np.bincount(runs)
        pooled = averaged(points, runs)
        apart = squared_distances(pooled, pooled) - errors - errors[:, None]
        far = max((np.diagonal(apart, lag) for lag in range(2, size // 2 + 1)), key=np.mean)
        seams.append(_Seam(apart[0, -1], np.diagonal(apart, 1), far))
    return seams


def _standing_turns(rivals: Rivals, period: float) -> tuple[int, ...]:
    """Whole turns per loop that stand out, the strongest first."""
    means = rivals.means
    waves = Waves(means.places, period, all_turns(means, period))
    power = waves.power(means.components)
    level = np.median(power)
    is_large = power - level > SLIGHT * power.sum()
    stands = is_large & ((power > DOMINANT * level) | (waves.turns == 1))
    found = [term.period for term in rivals.closed[0].terms if term.period]
    if period != rivals.closed[1]:
        found = [own.length for own in rivals.periods]
        stands[:] = False
    stands |= np.isin(waves.turns, np.round(period / np.array(found)))
    strongest = np.argsort(-power * stands)[: min(int(stands.sum()), MOST_PERIODS)]
    return tuple(int(turns) for turns in waves.turns[strongest])


def _is_mirrored(points: Array, any_axis: bool) -> bool:
    """Whether the path, run backwards, is the same path. A closed one may start anywhere."""
    points = points - points.mean(0)
    if any_axis:
        overlap = np.fft.irfft(np.sum(np.fft.rfft(points, axis=0) ** 2, axis=1)).max()
    else:
        overlap = np.sum(points * points[::-1])
    return bool(overlap > (1 - 2 * SLIGHT) * np.sum(points**2))


def longest_step(points: Array) -> int:
    """The value after it. On a loop, that is where a break would be."""
    reach = max(1, len(points) // 24)
    jumps = sum(np.roll(points, -at, 0) - np.roll(points, at + 1, 0) for at in range(reach))
    return int(np.sum(np.square(jumps), axis=1).argmax())
