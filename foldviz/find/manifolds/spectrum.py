"""How a variable's variation is spread over frequencies."""

import numpy as np

from foldviz.core.values import Array, value
from foldviz.find.manifolds.curve import residual, wave
from foldviz.find.manifolds.means import ValueMeans

_MOST_TURNS = 550  # half the most values: a faster wave would be an alias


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
        angles = (2 * np.pi * np.outer(turns, (places - places[0]) / length)).astype("f")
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


def all_turns(means: ValueMeans, length: float, step: float = 1) -> Array:
    """Up to two values a turn, and then around each short period that the rows showed."""
    places = means.places
    most = min(length / np.median(np.diff(places)), 1.5 * len(places)) / 2
    usual = np.arange(1, min(max(most, 1), _MOST_TURNS) + 1e-6, step)
    around = np.arange(-1, 1 + step, step)
    short = [around + round(length / period) for period in means.short_periods]
    return np.unique(np.concatenate([usual, *short]))


def spectrum_of(means: ValueMeans, length: float, is_closed: bool) -> Spectrum:
    """An open shape's trend is taken out, since it would spill into every frequency."""
    waves = Waves(means.places, length, all_turns(means, length, 1 if is_closed else 0.25))
    points = means.quiet if is_closed else residual(means.quiet, with_trend(means.places, []))
    return Spectrum(length, waves.turns, waves.power(points) / means.total)


def with_trend(places: Array, periods: list[float]) -> Array:
    """(values, terms): a constant, a line, and a wave of each period."""
    trend = (places - places.mean()) / places.std()
    return np.column_stack([np.ones(len(places)), trend, *(wave(places, one) for one in periods)])
