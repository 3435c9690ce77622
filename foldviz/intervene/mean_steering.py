"""Steering through a layer's mean at each value. A steer adds its point at the target, less its
point at the row's own value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldviz.core.scoring.intervals import Z_95
from foldviz.core.values import Array
from foldviz.find.manifolds.curve import Curve, Terms, fit_curve, wave
from foldviz.find.manifolds.means import ValueMeans
from foldviz.intervene.steering import Steering
from foldviz.numerics.probes.distances import squared_distances

_MOST_LEVERAGE = 0.9  # of a value on its own point; past this, the others say nothing of it
_LUCK = 0.01  # of lookup tables may pass for smooth: half of what unread shapes are allowed
_MOST_LUCK = 0.9  # or with few values, noise alone would keep an exact curve from passing


@dataclass(frozen=True)
class MeanSteering(Steering):
    """The smooth `curve`, plus each known value's own `offsets` from it: a model often needs those
    too. Past the ends, it leads on along the slope."""

    means: ValueMeans
    curve: Curve
    offsets: Array

    def at(self, values: Array) -> Array:
        known = self.means.places
        period = self.curve.terms.period
        points = self.curve.at(values)
        if known.ndim > 1:
            return points
        count = len(known)
        if period:
            values = known[0] + (values - known[0]) % period
            known = np.append(known, known[0] + period)
        index = np.interp(values, known, np.arange(len(known)))
        below = index.astype(int)
        past = (index % 1)[:, None]
        points += (1 - past) * self.offsets[below % count] + past * self.offsets[
            (below + 1) % count
        ]
        return points + (values - values.clip(known[0], known[-1]))[:, None] * self.slope

    def along_shape(self, rows: Array, own: Array, targets: Array) -> Array:
        values, which = np.unique(np.concatenate([targets, own]), axis=0, return_inverse=True)
        points = self.at(values).astype(np.float32)
        return points[which[: len(own)]] - points[which[len(own) :]]

    def round_circles(self, own: Array, targets: Array, periods: Sequence[float]) -> Array:
        known, end, start = (
            np.hstack([wave(values, period) for period in periods])
            for values in (self.means.places, targets, own)
        )
        return (end - start) @ np.linalg.pinv(known - known.mean(0), 1e-3) @ self.means.means

    def seen_in(self, read: Array) -> Self:
        return replace(
            self,
            slope=self.slope @ read,
            means=replace(self.means, means=self.means.means @ read),
            curve=Curve(self.curve.terms, self.curve.weights @ read),
            offsets=self.offsets @ read,
        )

    def nearest(self, x: Array) -> Array:
        values = self.means.places
        return values[squared_distances(x, self.at(values).astype(np.float32)).argmin(1)]

    def remainder(self, x: Array, own: Array) -> Array:
        return x - self.at(own)

    def smooth_part(self) -> Self | None:
        """A curve that was fitted to a value has taken up some of that value's own offset, enough
        to steer through a lookup table. So each value gets the point that the others predict."""
        places = self.means.places
        if places.ndim > 1 or not self.curve.weights[1:].any():
            return None
        leverage = np.diag(_smoother(self.means, self.curve)).clip(max=_MOST_LEVERAGE)
        misses = self.means.means + self.means.centre - self.curve.at(places)
        return replace(self, offsets=-(leverage / (1 - leverage))[:, None] * misses)

    def lookup_luck(self, rank: float) -> float:
        """The curve's R² on arbitrary answers has a beta distribution. Leaving each value out takes
        its usual level away."""
        from scipy.special import betaincinv

        terms = int(self.curve.weights[1:].any(1).sum())
        spare = max(1, len(self.means) - 1 - terms)
        usual = terms / (terms + spare)
        lucky = betaincinv(rank * terms / 2, rank * spare / 2, 1 - _LUCK)
        return min(float((lucky - usual) / (1 - usual)), _MOST_LUCK)

    def widest_axes(self, most: int) -> Array:
        return np.linalg.qr(self.means.means.T @ self.means.components[:, :most])[0]


def fit_mean_steering(means: ValueMeans, terms: Terms | None) -> MeanSteering:
    """With no `terms` the values lie on no curve, and each has only its own offset."""
    if terms is None:
        curve = Curve(Terms(means.places), means.centre[None])
    else:
        curve = fit_curve(means, terms, [terms.smooth]).curve
    # Of the quiet means, or the loudest noise in the layer would pass for offsets.
    offsets = means.quiet
    if terms is not None:
        offsets = offsets - _smoother(means, curve) @ offsets
    values = means.places.reshape(len(means), -1)
    slope = np.linalg.pinv(values - values.mean(0)) @ means.means
    return MeanSteering(slope, means, curve, _real_share(means, offsets)[:, None] * offsets)


def _smoother(means: ValueMeans, curve: Curve) -> Array:
    """(values, values): what takes the means to their points on the curve."""
    design = curve.terms.at(means.places)[:, curve.weights.any(1)]
    weights = means.unordered_variances**-0.5
    return design @ np.linalg.pinv(weights[:, None] * design) * weights


def _real_share(means: ValueMeans, offsets: Array) -> Array:
    """How much of each value's offset is more than the noise of its rows. Noise that is kept would
    move whatever else the layer holds."""
    noise = means.noise.mean()
    by_chance = Z_95 * noise * np.sqrt(2 / (len(means) * max(1, means.noise_rank)))
    real = max(0, np.sum(offsets**2, axis=1).mean() - noise - by_chance)
    # A few rows can agree by luck, so no value counts as less noisy than the average.
    return real / (real + np.maximum(means.noise, noise) + 1e-30)
