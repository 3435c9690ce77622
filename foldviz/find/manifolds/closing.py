"""Fitting a closed curve to ordered means, and judging it against the open one."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.find.manifolds.closure import closure, seams
from foldviz.find.manifolds.curve import (
    AS_GOOD,
    FAR_BETTER,
    MOST_TERMS,
    CurveFit,
    Terms,
    fit_curve,
    residual,
    wave,
)
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.spectrum import standing_harmonics

_FEW_VALUES = 24  # with so few, R² on unseen values is too noisy to choose between two fits
_WHOLE_TURN = 0.25  # of a turn: a period that is off by less still fits whole into the loop
_TWO_WAYS = 0.1  # of a loop's variance tells the way out from the way back
_SLIGHT = 0.01  # of the variance: too little to hold a gap between the ends


@dataclass(frozen=True)
class Closing:
    """`loop` is the closed fit, if it holds, and `turns` are its frequencies that stand out.
    Otherwise `is_undecided` says that the rows cannot settle whether the ends meet, and
    `doubles_back` that the path returns along itself."""

    loop: CurveFit | None = None
    turns: tuple[int, ...] = ()
    is_undecided: bool = False
    doubles_back: bool = False


def try_closing(
    means: ValueMeans, open_fit: CurveFit, length: float, may_repeat: bool, is_cycle: bool
) -> Closing:
    ends_meet = closure(seams(means.components, means), is_cycle)
    repeats = open_fit.curve.terms.periods
    if may_repeat and not repeats and len(means) < _FEW_VALUES:  # too few for a local level
        harmonics = standing_harmonics(means.places, means.components, length)
        if harmonics and harmonics[0] > 1:
            repeats = tuple(length / harmonic for harmonic in harmonics)

    returns = False
    for fit, turns in _loops(means, repeats, length, is_cycle, bool(ends_meet)):
        spans_all = fit.curve.terms.period == length
        if fit.dimensions == 1 or ((not repeats or spans_all) and _doubles_back(fit)):
            returns = True
        elif fit.unseen > open_fit.unseen - AS_GOOD or (not repeats and len(means) <= _FEW_VALUES):
            return Closing(fit, turns)
        elif not repeats:
            ends_meet = None
        elif ends_meet and spans_all and fit.unseen > 0:
            return Closing(fit, turns)  # its ends meet with and without the periods
    if not open_fit.curve.terms.periods:
        returns = returns or _doubles_back(open_fit)
    return Closing(is_undecided=ends_meet is None, doubles_back=returns)


def _loops(
    means: ValueMeans, repeats: tuple[float, ...], length: float, is_cycle: bool, ends_meet: bool
) -> list[tuple[CurveFit, tuple[int, ...]]]:
    """The closed fits that are worth judging, the likeliest first."""
    if repeats:
        periods = (length, max(repeats))
        return [_loop(means, period) for period in periods if _closes(means, repeats, period)]
    if not ends_meet:
        return []
    whole = _loop(means, length)
    if is_cycle:
        return [whole]
    shorter = _loop(means, float(np.ptp(means.places)))  # the last may be the first, as 360° is
    is_shorter = shorter[0].error < FAR_BETTER * whole[0].error
    return [shorter, whole] if is_shorter else [whole, shorter]


def _closes(means: ValueMeans, periods: tuple[float, ...], length: float) -> bool:
    """Whether the periods fit whole into `length`, and what they leave does not stay open."""
    turns = length / np.array(periods)
    if abs(turns[0] - round(turns[0])) > _WHOLE_TURN:
        return False
    waves = (wave(means.places, length / count) for count in turns.round().clip(1))
    rest = residual(means.components, np.column_stack([np.ones(len(means)), *waves]))
    is_slight = np.sum(rest**2) < _SLIGHT * np.sum(means.components**2)
    # A drift that could hide a gap is no sign that there is none.
    plain = seams(rest, replace(means, repeats=None))
    return bool(is_slight or closure(plain) is not False)


def _loop(means: ValueMeans, period: float) -> tuple[CurveFit, tuple[int, ...]]:
    turns = standing_harmonics(means.places, means.components, period)
    terms = Terms(means.places, period, tuple(period / count for count in turns))
    return fit_curve(means, terms, range(0 if turns else 2, MOST_TERMS, 2)), turns


def _doubles_back(fit: CurveFit) -> bool:
    apart = np.sum((fit.points - fit.points[::-1]) ** 2)
    return bool(apart < 4 * _TWO_WAYS * np.sum(fit.points**2))
