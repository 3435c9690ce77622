"""The terms that an explanation of ordered means is made of."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import CROWDED
from foldviz.find.manifolds.curve import residual, wave
from foldviz.find.manifolds.likelihood import GROUPS, OFFSETS, PERIOD, TREND, Term

_BELLS = (0.5, 1, 2, 4, 8)  # widths of spectra in turns: from one bend to some twenty
_BELL_REACH = 2.5  # widths, past which a bell has next to no weight
_MOST_RUNS = 32  # with more, a staircase is as good as a curve


def spacings(places: Array, may_stretch: bool) -> list[Array]:
    """Knots that a layer may space evenly: the values; their ranks, where they crowd together as
    prices do; and their logarithms, since small numbers are often told apart best."""
    count = len(places)
    even = np.linspace(places[0], places[-1], count)
    is_crowded = np.abs(places - even).max() > CROWDED * np.ptp(places)
    stretched = np.interp(np.geomspace(1, count, count), np.arange(1, count + 1), even)
    return [even, *([places] if is_crowded else [stretched] if may_stretch else [])]


def line(along: Array) -> Term:
    """`along` runs from 0 to 1, here and below."""
    return Term(TREND, along[:, None] - along.mean(), np.ones((1, 1)))


def circle(places: Array, period: float, search: float = 0.0) -> Term:
    return Term(PERIOD, wave(places, period), np.ones((1, 2)), search, period)


def bends(along: Array, is_closed: bool, finest: float | None = None) -> Term:
    """Smooth paths of every scale that the values can show. An open one has half turns too."""
    finest = finest or len(along) / 4
    bells = np.array([width for width in _BELLS if width <= max(1, finest)])
    step = 1 if is_closed else 0.5
    turns = np.arange(step, _BELL_REACH * bells[-1] + 0.01, step)
    patterns = np.hstack([wave(along, 1 / count) for count in turns])
    return Term(TREND, patterns, np.exp(-0.5 * (turns.repeat(2) / bells[:, None]) ** 2))


def circles_first(terms: Sequence[Term], circles: Sequence[Term]) -> list[Term]:
    """The `circles`, with bends that leave to them whatever both could explain. Any other periods
    among the `terms` stay."""
    taken = np.hstack([np.ones((len(circles[0].patterns), 1)), *(one.patterns for one in circles)])
    periods = {one.period for one in circles}
    return [
        replace(term, patterns=residual(term.patterns, taken))
        if term.part == TREND and term.patterns.shape[1] > 1
        else term
        for term in terms
        if term.period not in periods
    ] + list(circles)


def classes(part: str, codes: Array, search: float) -> Term:
    """A vector of its own for each code, in no order."""
    members = codes[:, None] == np.unique(codes)
    return Term(part, members.astype(float), np.ones((1, members.shape[1])), search)


def lone_values(indices: Array, count: int) -> Term:
    """An offset of its own for each, however large."""
    patterns = (np.arange(count)[:, None] == indices).astype(float)
    return Term(OFFSETS, patterns, np.eye(len(indices)), float(np.log(count)))


def splits(points: Array, weights: Array) -> list[tuple[int, int, int]]:
    """Runs of neighbours, cut again and again where they differ most: (start, cut, end)."""
    sums = np.cumsum(np.vstack([0 * points[:1], weights[:, None] * points]), axis=0)
    held = np.append(0, np.cumsum(weights))

    def best_cut(start: int, end: int) -> tuple[float, int, int, int]:
        before = held[start + 1 : end] - held[start]
        after = held[end] - held[start + 1 : end]
        first = (sums[start + 1 : end] - sums[start]) / before[:, None]
        second = (sums[end] - sums[start + 1 : end]) / after[:, None]
        gains = np.sum((first - second) ** 2, axis=1) * before * after / (before + after)
        return float(gains.max()), start, start + 1 + int(gains.argmax()), end

    offered = [best_cut(0, len(points))]
    made: list[tuple[int, int, int]] = []
    while offered and len(made) < min(_MOST_RUNS, (len(points) + 1) // 2) - 1:
        offered.sort()
        _, start, cut, end = offered.pop()
        made.append((start, cut, end))
        offered += [best_cut(*run) for run in ((start, cut), (cut, end)) if run[1] - run[0] > 1]
    return made


def runs(made: list[tuple[int, int, int]], weights: Array) -> Term:
    """Each split parts its two runs in a direction of its own, so groups may be nested."""
    from scipy.special import betaln

    patterns = np.zeros((len(weights), len(made)))
    for pattern, (start, cut, end) in zip(patterns.T, made, strict=True):
        pattern[start:cut] = 1 / weights[start:cut].sum()
        pattern[cut:end] = -1 / weights[cut:end].sum()
    log_choices = -np.log(len(weights)) - betaln(len(weights) - len(made), len(made) + 1)
    return Term(GROUPS, patterns, np.eye(len(made)), float(log_choices) / max(1, len(made)))
