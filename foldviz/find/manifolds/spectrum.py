"""How a variable's variation is spread over frequencies, and which of them stand out."""

import numpy as np

from foldviz.core.values import Array, value
from foldviz.find.manifolds.curve import residual, wave
from foldviz.find.manifolds.repeats import effective_rank

FEWEST_TURNS = 1.8  # with fewer, nothing is seen to repeat
_MOST_TURNS = 550  # half the most values: a faster wave would be an alias
_MOST_PEAKS = 8  # periods; each takes two terms from the fit
_FALSE_ALARM_RATE = 0.003  # for a whole spectrum of noise to show a peak
_LEAST_RATIO = 4.0  # of a peak's power to its neighbours', however many dimensions there are
_LEAST_SHARE = 0.005  # of the variance: a weaker period is not worth naming, even if real
_LEAST_SEEN = 0.3  # of the range
_NEARBY = 10  # turns on each side that set the local level


@value("VariableSpectrum")
class Spectrum:
    """`shares` of the variation between values, at each number of `turns` within `length`."""

    length: float
    turns: Array
    shares: Array


class Waves:
    """A unit cosine and sine at each number of turns, over some values."""

    def __init__(self, places: Array, length: float, turns: Array) -> None:
        self.turns = turns
        angles = (2 * np.pi * np.outer(turns, (places - places[0]) / length % 1e3)).astype("f")
        cosines = np.cos(angles)
        sines = np.sin(angles)
        cosines = _unit(cosines - cosines.mean(1, keepdims=True))
        sines -= sines.mean(1, keepdims=True) + cosines * np.sum(sines * cosines, 1, keepdims=True)
        self.rows = np.stack([cosines, _unit(sines)], axis=1).reshape(-1, len(places))

    def power(self, points: Array) -> Array:
        along = self.rows @ points.astype(np.float32)
        return np.sum(along**2, axis=1).reshape(-1, 2).sum(1)


def _unit(rows: Array) -> Array:
    """A sine at two values a turn is zero throughout, and stays so."""
    sizes = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(sizes > 0.02 * np.sqrt(rows.shape[1]), sizes, np.inf).astype("f")


def all_turns(places: Array, length: float, step: float = 1) -> Array:
    """Up to two values a turn."""
    most = min(length / np.median(np.diff(places)), 1.5 * len(places)) / 2
    return np.arange(1, min(max(most, 1), _MOST_TURNS) + 1e-6, step)


def spectrum_of(places: Array, means: Array, length: float, is_closed: bool) -> Spectrum:
    """An open shape's trend is taken out, since it would spill into every frequency."""
    waves = Waves(places, length, all_turns(places, length, 1 if is_closed else 0.25))
    points = means if is_closed else residual(means, _trend(places))
    return Spectrum(length, waves.turns, waves.power(points) / np.sum(means**2))


def _trend(places: Array) -> Array:
    return np.column_stack([np.ones(len(places)), (places - places.mean()) / places.std()])


def _needed_ratio(points: Array, tried: int) -> float:
    """How far over the median the highest of so many frequencies gets by luck."""
    from scipy.special import chdtri

    degrees = 2 * effective_rank(points)
    return float(chdtri(degrees, _FALSE_ALARM_RATE / tried) / chdtri(degrees, 0.5))


def standing_harmonics(places: Array, points: Array, period: float) -> tuple[int, ...]:
    """Whole turns per loop, strongest first."""
    waves = Waves(places, period, all_turns(places, period))
    total = np.sum(points**2)
    found: list[int] = []
    terms = np.ones((len(places), 1))
    left = points
    while len(found) < min(_MOST_PEAKS, len(waves.turns) // 2):
        power = waves.power(left)
        best = int(power.argmax())
        terms = np.column_stack([terms, wave(places, period / (best + 1))])
        left = residual(points, terms)
        level = np.median(np.delete(waves.power(left), [best, *(one - 1 for one in found)]))
        needed = np.clip(_needed_ratio(left, len(power)) * level / total, 2 * _LEAST_SHARE, 0.5)
        if power[best] < needed * total:
            break
        found.append(best + 1)
    return tuple(found)


def standing_periods(places: Array, points: Array, length: float) -> tuple[float, ...]:
    """Peaks over the local level on both sides, strongest first, in the variable's units."""
    waves = Waves(places, length, all_turns(places, length, 0.25))
    total = np.sum(points**2)
    turns = waves.turns
    terms = _trend(places)
    found = dict[float, float]()
    left = residual(points, terms)
    untried = turns >= FEWEST_TURNS - 0.1
    power = waves.power(left)
    while len(found) < min(_MOST_PEAKS, len(places) // 6):
        ratios = _prominence(turns, power) * untried * (power > _LEAST_SHARE * total)
        candidates = np.flatnonzero((ratios > 2) | (untried & (power == power.max())))
        if not len(candidates):
            break
        best = candidates[power[candidates].argmax()]
        untried &= np.abs(turns - turns[best]) >= 1
        period = _refined(places, left, terms, length, turns[best], turns[-1])
        more = np.column_stack([terms, wave(places, period)])
        rest = residual(points, more)
        after = waves.power(rest)
        gain = np.sum(left**2) - np.sum(rest**2)
        needed = max(_LEAST_RATIO, 1.3 * _needed_ratio(rest, len(turns)))
        gaps = np.diff(places)  # where they are too wide, any wave would fit
        is_seen = gaps[gaps <= 0.51 * period].sum() > max(1.5 * period, _LEAST_SEEN * length)
        if (
            is_seen
            and length / period >= FEWEST_TURNS
            and gain > needed * _level(turns, after, int(best))
        ):
            found = _refitted(places, points, found | {period: gain}, length, turns[-1])
            terms = np.column_stack([_trend(places), *(wave(places, one) for one in found)])
            left = residual(points, terms)
            power = waves.power(left)
    return tuple(sorted(found, key=found.__getitem__, reverse=True))


def _refitted(
    places: Array, points: Array, gains: dict[float, float], length: float, most: float
) -> dict[float, float]:
    """Each period again with the others taken out, since strong peaks pull on each other."""
    periods = list(gains)
    for at, period in enumerate(periods if len(periods) > 1 and len(places) < 200 else ()):
        others = (wave(places, one) for one in periods[:at] + periods[at + 1 :])
        terms = np.column_stack([_trend(places), *others])
        periods[at] = _refined(
            places, residual(points, terms), terms, length, length / period, most
        )
    return dict(zip(periods, gains.values(), strict=True))


def _level(turns: Array, power: Array, at: int) -> float:
    offsets = turns - turns[at]
    reach = min(_NEARBY, max(1.5, turns[at] / 2))
    sides = (power[(side >= 0.75) & (side <= reach)] for side in (offsets, -offsets))
    return max((float(np.median(side)) for side in sides if len(side)), default=np.inf)


def _prominence(turns: Array, power: Array) -> Array:
    """Each local maximum over the median around it, and 0 elsewhere."""
    padded = np.pad(power, 4 * _NEARBY, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 8 * _NEARBY + 1)
    is_peak = power >= windows[:, 4 * _NEARBY - 2 : 4 * _NEARBY + 3].max(1)
    return is_peak * power / (np.median(windows, axis=1) + 1e-30)


def _refined(
    places: Array, points: Array, terms: Array, length: float, near: float, most: float
) -> float:
    """The best period nearby, or a round one if that fits as well."""
    if length / near < 2.01 * np.median(np.diff(places)):  # alternate values: it can be no shorter
        return 2 * float(np.median(np.diff(places)))
    periods = length / np.linspace(near - 0.4, min(near + 0.4, most), 33)
    middle = length / near
    digits = -int(np.floor(np.log10(middle)))
    rounded = [round(2 * middle, digits) / 2, length / max(1, round(near))]
    periods = np.array([*rounded, *periods])
    apart = residual(np.hstack([wave(places, one) for one in periods]), terms)
    bases, sizes, _ = np.linalg.svd(apart.T.reshape(-1, 2, len(places)).mT, full_matrices=False)
    gains = np.sum(np.sum((bases.mT @ points) ** 2, axis=2) * (sizes > 0.2 * sizes[:, :1]), axis=1)
    is_round = gains[:2] >= 0.99 * gains.max()
    return float(periods[is_round.argmax() if is_round.any() else gains.argmax()])
