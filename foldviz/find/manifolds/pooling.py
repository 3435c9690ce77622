"""Bringing very many values down to as many as a fit can take, without hiding a short period."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import BY_CHANCE
from foldviz.find.manifolds.rows import (
    MOST_VALUES,
    averaged,
    effective_rank,
    equal_bins,
    sketched,
)

_POOLED_VALUES = 256  # bins for a number with more values than can be fitted one by one
_SLOW_BINS = 32  # what so many bins can follow is no short period, and pooling would keep it
_FINEST_GRID = 2**17  # points, on which the spectrum of all the rows is taken
_SKETCH_WIDTH = 16  # directions; a period that matters stands far out of so many rows
_BAND = 128  # neighbouring frequencies, whose median power is the level that a peak must beat
_MOST_PEAKS = 8  # as many periods as a fit takes


@dataclass(frozen=True)
class Pooling:
    """The `rows` to use, each one's slot, and each slot's place. `short_periods` showed in the
    spectrum of all the rows, and may be too short for a search over the places to reach."""

    rows: Array
    slots: Array
    places: Array
    short_periods: tuple[float, ...] = ()


def pooling_of(x: Array, values: Array, may_pool: bool) -> Pooling:
    """Neighbours share a mean if they are very many. Where that would average a period away,
    some of the values are taken instead."""
    axis = 0 if values.ndim > 1 else None
    places, slots = np.unique(values, axis=axis, return_inverse=True)
    every_row = np.arange(len(values))
    if not may_pool or len(places) <= 2 * _SLOW_BINS:
        return Pooling(every_row, slots, places)
    if values.ndim > 1:
        is_few = len(places) <= MOST_VALUES
        return Pooling(every_row, slots, places) if is_few else _pooled(values, MOST_VALUES - 100)
    steps = np.diff(places)
    is_even = bool(np.isclose(np.median(steps), steps.min(), 0.01, 0))
    if is_even and len(places) <= MOST_VALUES:
        return Pooling(every_row, slots, places)
    periods = _short_periods(x, values, float(steps.min()))
    if not periods and len(places) > _POOLED_VALUES:
        return _pooled(values, _POOLED_VALUES)
    luck = np.random.default_rng(0).random(len(places)) / np.bincount(slots)
    luck[[0, -1]] = -1  # so that the shape still spans the whole range
    kept = np.sort(luck.argsort()[:MOST_VALUES])
    rows = np.flatnonzero(np.isin(slots, kept))
    return Pooling(rows, np.searchsorted(kept, slots[rows]), places[kept], periods)


def _pooled(values: Array, count: int) -> Pooling:
    slots = equal_bins(values, count)
    places = averaged(values.reshape(len(values), -1), slots).reshape(-1, *values.shape[1:])
    return Pooling(np.arange(len(values)), slots, places)


def _short_periods(x: Array, values: Array, least_step: float) -> tuple[float, ...]:
    from scipy.fft import rfft
    from scipy.special import chdtri

    x = sketched(x, _SKETCH_WIDTH)
    bins = equal_bins(values, _SLOW_BINS)
    middles = averaged(values[:, None], bins)[:, 0]
    x = x - np.column_stack([np.interp(values, middles, own) for own in averaged(x, bins).T])
    span = float(np.ptp(values))
    step = least_step if span / least_step < _FINEST_GRID else span / (8 * len(values))
    step = max(step, span / _FINEST_GRID)
    cells = np.round((values - values.min()) / step).astype(int)
    size = 2 * _BAND * (1 + int(cells.max()) // _BAND)  # padded, so that no peak is straddled
    sums = np.array([np.bincount(cells, column, size) for column in x.T], np.float32)
    power = np.sum(np.abs(rfft(sums)[:, 1:]) ** 2, axis=0)
    periods = size * step / np.arange(1, len(power) + 1)
    bands = power.reshape(-1, _BAND)
    ratios = (bands / (np.median(bands, axis=1, keepdims=True) + 1e-30)).ravel()
    ratios[periods > span / _SLOW_BINS] = 0
    # Rows that are unevenly spread leave fewer independent directions than they seem to fill.
    freedom = effective_rank(x)
    by_luck = chdtri(freedom, BY_CHANCE / len(power)) / chdtri(freedom, 0.5)
    peaks = np.flatnonzero((ratios > by_luck) & (power >= np.roll(power, 1)))
    return tuple(periods[peaks[np.argsort(-power[peaks])][:_MOST_PEAKS]].tolist())
