"""Where a layer's mean lies at any value of a variable. A steer adds its place at the target,
less its place at the row's own value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.values import Array
from foldviz.find.manifolds.curve import Curve, Terms, fit_curve, wave
from foldviz.find.manifolds.means import ValueMeans
from foldviz.numerics.probes.distances import squared_distances

CURVE, STRAIGHT = PATHS = ("curve", "straight")


@dataclass(frozen=True)
class Track:
    """The smooth `curve`, plus the `quirks` of each known value: a model often needs those too.
    `slope` (1 or 2, units) is the best straight line, which also leads on past the ends."""

    means: ValueMeans
    curve: Curve
    quirks: Array
    slope: Array

    def at(self, places: Array) -> Array:
        known, period, points = self.means.places, self.curve.terms.period, self.curve.at(places)
        if known.ndim > 1:
            return points
        count = len(known)
        if period:
            places = known[0] + (places - known[0]) % period
            known = np.append(known, known[0] + period)
        index = np.interp(places, known, np.arange(len(known)))
        below, past = index.astype(int), (index % 1)[:, None]
        points += (1 - past) * self.quirks[below % count] + past * self.quirks[(below + 1) % count]
        return points + (places - places.clip(known[0], known[-1]))[:, None] * self.slope

    def changes(
        self, own: Array, targets: Array, path: str = CURVE, periods: Sequence[float] = ()
    ) -> Array:
        """(rows, units). With `periods`, only along the circles that have them."""
        if path not in PATHS:
            raise unknown("path", path, PATHS)
        if periods and (path == STRAIGHT or own.ndim > 1):
            raise InputError("Frequencies belong to a curve or a loop, not to a line or a sheet.")
        if path == STRAIGHT:
            change = (targets - own).reshape(len(own), -1) @ self.slope
        elif periods:
            known, end, start = (
                np.hstack([wave(places, one) for one in periods])
                for places in (self.means.places, targets, own)
            )
            change = (end - start) @ np.linalg.pinv(known - known.mean(0), 1e-3) @ self.means.means
        else:
            places, which = np.unique(np.concatenate([targets, own]), axis=0, return_inverse=True)
            points = self.at(places).astype(np.float32)
            change = points[which[: len(own)]] - points[which[len(own) :]]
        return change.astype(np.float32)

    def seen_in(self, read: Array) -> Track:
        """In a few coordinates, which is all that moving the points of a picture needs."""
        curve = Curve(self.curve.terms, self.curve.weights @ read)
        return Track(self.means, curve, self.quirks @ read, self.slope @ read)

    def nearest(self, x: Array) -> Array:
        """The known value at which the track passes closest to each row."""
        places = self.means.places
        return places[squared_distances(x, self.at(places).astype(np.float32)).argmin(1)]


def fit_track(means: ValueMeans, terms: Terms) -> Track:
    curve = fit_curve(means, terms, [terms.smooth]).curve
    quirks = means.means + means.centre - curve.at(means.places)
    # What is left over is kept as far as it is more than the noise of its rows.
    trust = (1 - means.noise / (np.sum(quirks**2, axis=1).mean() + 1e-30)).clip(0, 1)
    places = means.places.reshape(len(means), -1)
    slope = np.linalg.pinv(places - places.mean(0)) @ means.means
    return Track(means, curve, trust[:, None] * quirks, slope)
