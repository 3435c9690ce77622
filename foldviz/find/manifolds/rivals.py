"""The rival explanations of means whose values are known to be in order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds import terms
from foldviz.find.manifolds.criteria import MARGIN, NEGLIGIBLE, SLIGHT
from foldviz.find.manifolds.curve import (
    MOST_TERMS,
    CurveFit,
    Terms,
    fit_curve,
    residual,
    wave,
)
from foldviz.find.manifolds.likelihood import (
    GROUPS,
    OFFSETS,
    PERIOD,
    TREND,
    Fit,
    Likelihood,
    Term,
    best_of,
    lead,
    likelihood_of,
)
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.periods import Motion, Period, described_periods, with_circles
from foldviz.find.manifolds.shares import Shares, period_name, shares_of


@dataclass(frozen=True)
class Rivals:
    """`length` runs from the first value to one step past the last. If the variable `is_cycle`,
    that is its own period. Classes whose order was searched for may not repeat."""

    means: ValueMeans
    length: float
    may_repeat: bool
    is_cycle: bool

    @cached_property
    def variances(self) -> Array:
        """How far each mean strays from any shape. Its distance from the middle of its neighbours
        shows the usual size of an offset."""
        means = self.means
        strays = np.sum(np.diff(means.quiet, 2, axis=0) ** 2, axis=1) / 6
        offset = max(0.0, float(np.median(strays - means.noise[1:-1])))
        floor = NEGLIGIBLE * means.unordered_variances
        return np.maximum(offset + means.noise, floor) * means.outlying

    @cached_property
    def likelihood(self) -> Likelihood:
        return likelihood_of(self.means, self.variances)

    def along(self, length: float) -> Array:
        return (self.means.places - self.means.places[0]) / length

    @cached_property
    def _smooth(self) -> tuple[Fit, Array]:
        """The best smooth path with free ends, and the knots that it spaces evenly."""
        places = self.means.places
        fits: dict[Fit, Array] = {}
        for knots in terms.spacings(places, may_stretch=self.may_repeat and not self.is_cycle):
            along = np.interp(places, knots, np.arange(len(knots)) / len(knots))
            path = [terms.line(along), terms.bends(along, False)]
            fits[self.likelihood.fit(path, MARGIN if fits else 0)] = knots
        best = best_of(*fits)
        return best, fits[best]

    @cached_property
    def open(self) -> Fit:
        """With any periods."""
        fit, _ = self._smooth
        return with_circles(fit, self.means, self.length, False) if self.may_repeat else fit

    @cached_property
    def closed(self) -> tuple[Fit, float]:
        """A smooth loop, and its period. The last value may be the first again, as 360° is."""
        lengths = [self.length]
        if not self.is_cycle and self.may_repeat:
            lengths.append(float(np.ptp(self.means.places)))
        fits = {self._loop(length): length for length in lengths}
        best = best_of(*fits)
        length = fits[best]
        climbs = self.open.held(TREND) > SLIGHT and lead(self.open, best) > MARGIN
        if self.may_repeat and not (self.circles and climbs):
            best = with_circles(best, self.means, length, True)
        return best, length

    def _loop(self, length: float) -> Fit:
        """With the open path's periods, each rounded to a whole number of turns."""
        along = self.along(length)
        once = Term(TREND, wave(along, 1), np.ones((1, 2)))
        turns = dict.fromkeys(round(length / term.period) for term in self.circles)
        search = np.log(len(along) / 2)
        circles = (terms.circle(self.means.places, length / count, search) for count in turns)
        loop = [once, terms.bends(along, True), *circles]
        return self.likelihood.fit(loop, 0 if length == self.length else MARGIN)

    @cached_property
    def circles(self) -> list[Term]:
        """The open path's periods. On a cycle, each is rounded to a whole number of turns."""
        found = [term for term in self.open.terms if term.part == PERIOD]
        if not self.is_cycle:
            return found
        whole = {self.length / round(self.length / term.period): term.search for term in found}
        return [terms.circle(self.means.places, *one) for one in whole.items()]

    @cached_property
    def slow_part(self) -> Array:
        """The means' components, less their periods."""
        waves = (term.patterns for term in self.circles)
        trend = self.along(self.length)[:, None]
        design = np.column_stack([np.ones(len(self.means)), trend, wave(trend[:, 0], 1), *waves])
        weights = np.linalg.lstsq(design, self.means.components, rcond=1e-6)[0]
        return self.means.components - design[:, 4:] @ weights[4:]

    @cached_property
    def _splits(self) -> list[tuple[int, int, int]]:
        """Those between runs of values, for as long as each pays for its search."""
        weights = 1 / self.variances
        made = terms.splits(self.slow_part, weights)
        patterns = self.likelihood.whitening @ terms.runs(made, weights).patterns
        points = self.likelihood.whitening @ self.slow_part
        gains = np.sum((np.linalg.qr(patterns)[0].T @ points) ** 2, axis=1)
        gains += NEGLIGIBLE * np.mean(np.sum(points**2, axis=1))
        counts = np.arange(1, len(made) + 1)
        spare = len(points) - counts
        left = ((1 + NEGLIGIBLE) * np.sum(points**2) - np.cumsum(gains)) / spare
        values = -(np.cumsum(np.log(gains)) + spare * np.log(left.clip(1e-300))) / 2
        costs = [count * (1 + terms.runs(made[:count], weights).search) for count in counts]
        return made[: 1 + int(np.argmax(self.open.directions * values - costs))]

    @cached_property
    def _is_lone(self) -> Array:
        """Which values are a run by themselves. That is an offset, which any shape may have."""
        borders = np.isin(np.arange(len(self.means) + 1), np.ravel(self._splits))
        return borders[:-1] & borders[1:]

    @cached_property
    def _offsets(self) -> list[Term]:
        lone = np.flatnonzero(self._is_lone)
        return [terms.lone_values(lone, len(self.means))] if len(lone) else []

    @cached_property
    def splits(self) -> list[tuple[int, int, int]]:
        """Those with a real run on each side."""
        return [
            (start, cut, end)
            for start, cut, end in self._splits
            if not (self._is_lone[start:cut].all() or self._is_lone[cut:end].all())
        ]

    @cached_property
    def _runs(self) -> list[Term]:
        return [terms.runs(self.splits, 1 / self.variances)] if self.splits else []

    @cached_property
    def stepped(self) -> Fit:
        """Runs of like values in place of a path."""
        fit = self.likelihood.fit([*self._runs, *self.circles])
        return best_of(fit, fit.plus(*self._offsets))

    @cached_property
    def path(self) -> Fit:
        fit = best_of(self.open, self.closed[0])
        return best_of(fit, fit.plus(*self._offsets))

    @cached_property
    def path_and_steps(self) -> Fit:
        return self.path.plus(*self._runs)

    @cached_property
    def steps_lead(self) -> float:
        """By how much the means need steps, more than a path. If they need both, the one that
        holds more of the variance leads."""
        both = self.path_and_steps
        needs_steps = lead(best_of(self.stepped, both), self.path)
        needs_path = lead(best_of(self.path, both), self.stepped)
        if min(needs_steps, needs_path) > MARGIN:
            return needs_steps if both.held(GROUPS) > both.held(TREND) else -needs_path
        margin = lead(self.stepped, self.path)
        if margin > 0 and both.held(GROUPS) < both.held(TREND):
            return -max(0, needs_path)
        return margin

    @cached_property
    def explanation(self) -> Fit:
        return best_of(self.path, self.stepped, self.path_and_steps)

    @cached_property
    def periods(self) -> list[Period]:
        """Those of the best explanation, the strongest first."""
        energies = self.explanation.energies
        least = NEGLIGIBLE * sum(energies.values())
        circles = (term for term in energies if term.part == PERIOD and energies[term] > least)
        lengths = [term.period for term in sorted(circles, key=energies.__getitem__, reverse=True)]
        rest = self.means.components
        if self.explanation.held(TREND) > SLIGHT:
            rest = residual(rest, np.cos(np.pi * np.outer(self.along(self.length), np.arange(3))))
        return described_periods(self.means, lengths, rest)

    @cached_property
    def shares(self) -> Shares:
        return shares_of(self.explanation, self.means)

    def shares_round(self, periods: tuple[float, ...]) -> Shares:
        """For a loop, whose frequencies each have a share that no trend could claim."""
        circles = [terms.circle(self.means.places, period) for period in periods]
        own = [term for term in self.explanation.terms if term.part != PERIOD]
        return shares_of(self.likelihood.fit(terms.circles_first(own, circles)), self.means)

    def share_of(self, *motions: Motion) -> Array:
        """Of the periods that move so."""
        names = (period_name(one.length) for one in self.periods if one.motion in motions)
        return self.shares.of(*names)

    def winding(self, *motions: Motion) -> float:
        """The share of the shape in such periods, beyond what a lookup table would hold there."""
        held = sum(
            period.standing * self.shares.of(period_name(period.length))[0]
            for period in self.periods
            if period.motion in motions
        )
        return float(held / max(1 - self.shares.of(OFFSETS)[0], 1e-30))

    def fitted(self, shape: Terms, sizes: range) -> CurveFit:
        return fit_curve(self.means, shape, sizes, self.variances)

    @cached_property
    def open_fit(self) -> CurveFit:
        """The curve to draw and to steer along, if its ends are free."""
        periods = tuple(period.length for period in self.periods)
        even, *_ = terms.spacings(self.means.places, may_stretch=False)
        _, likeliest = self._smooth
        spacings = [even] if np.array_equal(even, likeliest) else [even, likeliest]
        fits = (self.fitted(Terms(one, None, periods), range(1, MOST_TERMS)) for one in spacings)
        return max(fits, key=lambda fit: fit.unseen)
