"""Finding the periods in some means, and telling a circle from a lookup table of remainders."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import (
    DOMINANT,
    FEWEST_PLACES,
    FEWEST_TURNS,
    FLAT,
    MARGIN,
    NEGLIGIBLE,
    SLIGHT,
)
from foldviz.find.manifolds.curve import residual, wave
from foldviz.find.manifolds.likelihood import (
    PERIOD,
    Fit,
    Likelihood,
    centring,
    lead,
    lead_over_no_order,
)
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.rows import averaged, effective_rank
from foldviz.find.manifolds.spectrum import Waves, all_turns, with_trend
from foldviz.find.manifolds.terms import circle, circles_first

MOST_PERIODS = 8  # each takes two terms from the fit
_FEWEST_FOR_A_PERIOD = 10  # values; with fewer, some period always fits the offsets
_FINER = 33  # periods that are tried around a peak
FINE_SEARCH = float(np.log(10))  # those are ten times as dense, which whole turns are spared
_NEARLY_AS_ALIKE = 0.75  # of the best span's likeness, so that a weak stray period does not count
_LARGEST_TABLE = 64  # remainders; few tokenizers or calendars count in more


class Motion(Enum):
    """What the values do in the course of one period."""

    CIRCLE = auto()
    WAVE = auto()  # to and fro along one direction
    LOOKUP = auto()  # each remainder has a vector of its own, in no order
    CIRCLE_OR_LOOKUP = auto()
    WAVE_OR_LOOKUP = auto()


DOUBTFUL = (Motion.CIRCLE_OR_LOOKUP, Motion.WAVE_OR_LOOKUP)


@dataclass(frozen=True)
class Period:
    """`base` is the shortest whole number of steps after which it repeats, in the variable's
    unit. `standing` is the share of its variance that a lookup table would not have there."""

    length: float
    motion: Motion
    base: float | None = None
    standing: float = 1.0


def with_circles(fit: Fit, means: ValueMeans, length: float, is_closed: bool) -> Fit:
    """Adds the most promising period for as long as it wins by the margin. On a closed shape, a
    period goes a whole number of times into `length`."""
    places = means.places
    turns = all_turns(means, length, 1 if is_closed else 0.25)
    turns = turns[turns >= FEWEST_TURNS - 0.1]
    if not len(turns) or len(places) < _FEWEST_FOR_A_PERIOD:
        return fit
    waves = Waves(places, length, turns)
    search = float(np.log(len(turns)))
    is_untried = ~np.isin(turns, np.round(length / np.array(_periods(fit))))
    is_claimed = False
    while len(_periods(fit)) < min(MOST_PERIODS, len(places) // 5):
        known = _periods(fit)
        trend = with_trend(places, known)
        # A smooth path can mimic the strongest wave, which then no longer looks promising.
        strengths = waves.power(residual(means.components, trend))
        peaks = (np.argmax(power * is_untried) for power in (strengths, _promise(fit, waves)))
        for best in dict.fromkeys(float(turns[at]) for at in peaks if is_untried[at]):
            period = length / best if is_closed else _refined(means, known, length, best)
            if not _is_resolved(period, known, length):
                continue
            wider = fit.plus(circle(places, period, search))
            stands = _stands(wider, fit)
            claims = not stands and not known and _dominates(fit.of, places, period)
            if (stands or claims) and not means.could_be_chance(wave(places, period), trend):
                is_untried &= np.abs(turns - best) >= 1
                is_claimed |= claims
                fit = wider
                break
        else:
            break
    periods = _periods(fit)
    if not is_closed and len(periods) > 1:
        # Strong peaks pull on each other, so each is placed again with the others taken out.
        for at, period in enumerate(periods):
            others = periods[:at] + periods[at + 1 :]
            placed = _refined(means, others, length, length / period)
            periods[at] = placed if _is_resolved(placed, others, length) else period
    if periods == _periods(fit) and not is_claimed:
        return fit
    circles = [circle(places, period, search) for period in dict.fromkeys(periods)]
    smooth = [term for term in fit.terms if term.part != PERIOD]
    if is_claimed:
        return fit.with_terms([*circles_first(smooth, circles[:1]), *circles[1:]])
    return fit.with_terms([*smooth, *circles])


def _periods(fit: Fit) -> list[float]:
    return [term.period for term in fit.terms if term.part == PERIOD]


def _is_resolved(period: float, others: list[float], length: float) -> bool:
    """Two waves that part by well under a turn over all the values are one wave."""
    return all(abs(length / period - length / other) > 1 - FLAT for other in others)


def _stands(wider: Fit, fit: Fit) -> bool:
    """Whether the last of its terms wins by the margin, and is not negligible."""
    *others, added = wider.energies.values()
    return lead(wider, fit) > MARGIN and added > NEGLIGIBLE * sum(others)


def _dominates(likelihood: Likelihood, places: Array, period: float) -> bool:
    """Whether it holds most of what a line leaves. Then the path does wind, even if it is as
    smooth elsewhere as a path that does not."""
    design = likelihood.whitening @ with_trend(places, [period])[:, 1:]
    energies = np.sum((np.linalg.qr(design)[0].T @ likelihood.points) ** 2, axis=1)
    wound = energies[1:].sum()
    left = likelihood.freedom - energies.sum()
    return bool(wound > DOMINANT * left and len(places) >= FEWEST_PLACES)


def _promise(fit: Fit, waves: Waves) -> Array:
    """For each wave: the variance that the fit leaves along it, over what the fit expects there."""
    back = fit.of.whitening.T
    left = waves.power(back @ fit.surprise(fit.of.points))
    inside = waves.rows @ (back @ fit.basis).astype(np.float32)
    whole = waves.rows**2 @ np.sum(back**2, axis=1).astype(np.float32)
    outside = (whole - np.sum(inside**2, axis=1)).clip(0)
    expected = outside / fit.offset + np.sum(inside * (inside @ fit.precision), axis=1)
    return left / (expected.reshape(-1, 2).sum(1) + 1e-30)


def _refined(means: ValueMeans, others: list[float], length: float, near: float) -> float:
    """The best period of about `near` turns, or a round one if that fits as well."""
    places = means.places
    step = _lattice_step(places)
    if step and near > length / (2 * step) - 0.5:  # odd against even: it can be no shorter
        return 2 * step
    middle = length / near
    digits = -int(np.floor(np.log10(middle)))
    rounded = [round(2 * middle, digits) / 2, length / round(near)]
    periods = np.array([*rounded, *length / np.linspace(near - 0.4, near + 0.4, _FINER)])
    periods = periods.clip(2 * step)
    apart = residual(np.hstack([wave(places, one) for one in periods]), with_trend(places, others))
    bases, sizes, _ = np.linalg.svd(apart.T.reshape(-1, 2, len(places)).mT, full_matrices=False)
    along = np.sum((bases.mT @ means.components) ** 2, axis=2)
    gains = np.sum(along * (sizes > FLAT * sizes[:, :1]), axis=1)
    left = residual(means.components, with_trend(places, [*others, periods[gains.argmax()]]))
    by_chance = np.sum(left**2) / len(places) / effective_rank(left)
    is_round = gains[:2] >= gains.max() - 2 * MARGIN * by_chance - NEGLIGIBLE**2 * gains.max()
    if is_round.any():
        return float(periods[is_round.argmax()])
    best = int(np.clip(gains[2:].argmax(), 1, _FINER - 2)) + 2
    around = slice(best - 1, best + 2)
    curvature, slope, _ = np.polyfit((-1, 0, 1), gains[around], 2)
    peak = -slope / (2 * curvature) if curvature < 0 else 0
    return float(np.interp(peak, (-1, 0, 1), periods[around]))


def _lattice_step(places: Array) -> float:
    """The step of which every gap is a multiple, or 0 if there is none."""
    gaps = np.diff(places)
    multiples = gaps / gaps.min()
    return float(gaps.min()) if np.allclose(multiples, multiples.round(), 0, 0.01) else 0.0


def described_periods(means: ValueMeans, lengths: list[float], rest: Array) -> list[Period]:
    """`rest` is the means' components, less their slow change. A doubtful period that is part of
    a longer lookup table belongs to that."""
    periods = [_described(means, length, lengths, rest) for length in lengths]
    tables = [one.base for one in periods if one.motion is Motion.LOOKUP and one.base]
    return [
        replace(period, motion=Motion.LOOKUP)
        if period.motion in DOUBTFUL
        and any(divides(period.length, base, means.places) for base in tables)
        else period
        for period in periods
    ]


def repeat_of(means: ValueMeans, periods: list[Period]) -> float | None:
    """After how long the lookup tables among the `periods` repeat, if there is one. A table of ten
    shows as periods of 2, 5 and more: this is the shortest span that brings them into step."""
    if not any(one.motion is Motion.LOOKUP and one.base for one in periods):
        return None
    places = means.places
    step = _lattice_step(places)
    parts = [one for one in periods if one.base and one.motion in (Motion.LOOKUP, *DOUBTFUL)]
    energies = np.array([_energy(means, one.length, periods) for one in parts])
    counts = [round(one.base / step) for one in parts if one.base]
    most = max(*counts, min(_LARGEST_TABLE, len(places) // 2))
    spans = np.unique(np.lcm.outer(counts, counts))
    spans = spans[spans <= most]
    turns = np.outer(step * spans, [1 / one.length for one in parts])
    likeness = np.cos(2 * np.pi * turns) @ energies
    return float(step * spans[(likeness >= _NEARLY_AS_ALIKE * likeness.max()).argmax()])


def _energy(means: ValueMeans, length: float, periods: list[Period]) -> float:
    """What one period adds to the trend and the other periods."""
    lengths = [one.length for one in periods]
    others = [other for other in lengths if other != length]
    without, with_it = (
        np.sum(residual(means.components, with_trend(means.places, fitted)) ** 2)
        for fitted in (others, lengths)
    )
    return float(without - with_it)


def _described(means: ValueMeans, period: float, periods: list[float], rest: Array) -> Period:
    places = means.places
    others = [other for other in periods if other != period]
    base = _base(places, period)
    if base is not None:
        others = [other for other in others if not divides(other, base, places)]
    rest = residual(rest, with_trend(places, others))
    is_flat = _is_flat(rest, places, period)
    if base is None:
        return Period(period, Motion.WAVE if is_flat else Motion.CIRCLE)
    step = _lattice_step(places)
    count = round(base / step)
    remainders = np.round((places - places[0]) / step).astype(int) % count
    present, codes = np.unique(remainders, return_inverse=True)
    if len(present) <= 3:  # any three points lie on a circle, and any two on a line
        return Period(period, Motion.LOOKUP if is_flat else Motion.CIRCLE_OR_LOOKUP, base)
    table = Likelihood(averaged(rest, codes), _across(present, count), means.quiet.shape[1])
    fit = table.fit([circle(present * step, period, float(np.log(count // 2)))])
    margin = lead_over_no_order(fit)
    standing = float(fit.weights[0] / (fit.weights[0] + 2 * fit.offset))
    if margin > MARGIN:
        return Period(period, Motion.WAVE if is_flat else Motion.CIRCLE, base, standing)
    if margin < 0 and standing < 1 - FLAT:
        return Period(period, Motion.LOOKUP, base, standing)
    motion = Motion.WAVE_OR_LOOKUP if is_flat else Motion.CIRCLE_OR_LOOKUP
    return Period(period, motion, base, standing)


def _across(remainders: Array, count: int) -> Array:
    """The contrasts between remainders. Odd against even is left out where there are enough
    others, since it is often strong and says nothing of their order."""
    contrasts = centring(np.eye(len(remainders)))
    if count % 2 or len(remainders) <= 4:
        return contrasts
    parity = contrasts @ (remainders % 2)
    return np.linalg.svd(parity[None])[2][1:] @ contrasts


def _base(places: Array, period: float) -> float | None:
    step = _lattice_step(places)
    most = min(_LARGEST_TABLE, int(np.ptp(places) / step + 1) // 2) if step else 0
    bases = (count * step for count in range(2, most + 1))
    return next((base for base in bases if divides(period, base, places)), None)


def divides(period: float, base: float, places: Array) -> bool:
    """Whether the nearest harmonic of `base` stays in step with it over all the places."""
    turns = base / period
    return bool(round(turns) and abs(turns - round(turns)) * np.ptp(places) / base < 0.25)


def _is_flat(rest: Array, places: Array, period: float) -> bool:
    """Whether the period's ellipse is so thin that the way back is the way out."""
    waves = wave(places, period)
    basis, sizes, _ = np.linalg.svd(waves - waves.mean(0), full_matrices=False)
    if sizes[1] < SLIGHT * sizes[0]:
        return True
    loadings = basis.T @ rest
    by_chance = (np.sum(rest**2) - np.sum(loadings**2)) / max(1, len(rest) - 4)
    minor, major = np.linalg.eigvalsh(loadings @ loadings.T)
    return bool(minor - min(by_chance, minor / 2) < FLAT * major)
