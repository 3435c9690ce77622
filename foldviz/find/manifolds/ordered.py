"""The means of values that are known to be in order, and the fits that every kind compares with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.closing import Closing, try_closing
from foldviz.find.manifolds.curve import MOST_TERMS, CurveFit, Terms, fit_curve, wave
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.spectrum import standing_periods

_FEWEST_FOR_PERIODS = 12  # values; with fewer, a peak of the spectrum has no neighbours to beat
_CROWDED = 0.2  # of the range, between a value and where even spacing would put it
_MAY_BEND = (
    "Its bends are no larger than the texts or groups could cause by chance. With more of them it "
    "may prove to be a curve."
)
_MAY_WIND = (
    "It seems to wind with a period of {:.3g}, but the texts or groups could cause that by chance. "
    "With more of them it may prove to be a helix."
)


@dataclass(frozen=True)
class OrderedMeans:
    """`length` runs from the first value to one step past the last. If the variable `is_cycle`,
    that is its own period. Classes whose order was searched for may not repeat."""

    means: ValueMeans
    length: float
    may_repeat: bool
    is_cycle: bool

    @cached_property
    def peaks(self) -> tuple[float, ...]:
        """The periods that stand out of the spectrum, the strongest first."""
        if not self.may_repeat or len(self.means) < _FEWEST_FOR_PERIODS:
            return ()
        return standing_periods(self.means.places, self.means.components, self.length)

    @cached_property
    def periods(self) -> tuple[float, ...]:
        """The peaks that could not come from the groups that values share. On a cycle, each is
        rounded to a whole number of turns."""
        places = self.means.places
        waves = {period: wave(places, period) for period in self.peaks}
        trend = (places - places.mean()) / places.std()

        def beside(period: float) -> Array:
            others = (waves[other] for other in self.peaks if other != period)
            return np.column_stack([trend, *others])

        periods = [
            period
            for period in self.peaks
            if not self.means.could_be_chance(waves[period], beside(period))
        ]
        if self.is_cycle:
            periods = [self.length / round(self.length / period) for period in periods]
        return tuple(dict.fromkeys(periods))

    @cached_property
    def open_fit(self) -> CurveFit:
        """The best curve whose ends are free. Where values crowd together, as sizes and prices
        do, a layer may follow their ranks, so both spacings are tried."""
        places = self.means.places
        even = np.linspace(places[0], places[-1], len(places))
        is_crowded = np.abs(places - even).max() > _CROWDED * np.ptp(places)
        spacings = [even, places] if is_crowded else [even]
        fits = (
            fit_curve(self.means, Terms(knots, None, self.periods), range(1, MOST_TERMS))
            for knots in spacings
        )
        return min(fits, key=lambda fit: fit.error)

    @cached_property
    def closing(self) -> Closing:
        """Whether the path comes back to its start."""
        return try_closing(self.means, self.open_fit, self.length, self.may_repeat, self.is_cycle)

    @property
    def doubts(self) -> tuple[str, ...]:
        """What the open fit seems to show, but shared texts or groups could have caused."""
        fit = self.open_fit
        is_flattened = fit.dimensions < fit.apparent_dimensions
        if self.peaks and (is_flattened or not self.periods):
            return (_MAY_WIND.format(self.peaks[0]),)
        return (_MAY_BEND,) if is_flattened and fit.dimensions == 1 else ()
