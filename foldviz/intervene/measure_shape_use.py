"""A shape's use test: how much of what a real change of value does can a steer recover?"""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.intervention import STRAIGHT
from foldviz.core.values import Array
from foldviz.intervene.answers import whole_logits
from foldviz.intervene.arrivals import Arrivals, arrivals_of
from foldviz.intervene.controls import Interchange, scrambled
from foldviz.intervene.correlates import steady_part
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.real_effect import Comparison, RealEffect
from foldviz.intervene.shape_use import (
    CONFOUNDED,
    INCONCLUSIVE,
    LINE,
    MOST,
    OFFSETS,
    PARTLY_USED,
    RANDOM,
    SHAPE,
    SMOOTH,
    STEADY,
    SWAP,
    UNFOLLOWED,
    USED,
    ShapeUse,
    verdict_of,
)
from foldviz.intervene.steering import Steering

_RANDOM_SHAPES = 3  # the median counts, since in a narrow layer one may hit the unit that is read
_MOST_CIRCLES = 3  # to try without the rest: the strongest, then two, then three
_DIMENSIONS_TRIED = (1, 2, 4, 8)  # to show how much of the shape a picture of it leaves out


@dataclass(frozen=True)
class ShapeTest:
    """`own` holds every row's value, and `periods` names the circles to try by themselves.
    `noise` holds training rows less the shape, unless correlates are judged another way.
    A variable of two values has a `border` between the two answers."""

    point: PatchPoint
    feature: str
    steering: Steering
    own: Array
    periods: dict[str, float]
    noise: Array | None
    border: float | None = None

    def run(self, comparison: Comparison, coarse: dict[str, Array]) -> ShapeUse:
        """The variable fixes any `coarse` label, so every steer moves that too."""
        labels = tuple(comparison.matching.labels)
        if real := comparison.matched():
            use = self._measured(real, labels)
            if use.verdict in (USED, PARTLY_USED) and coarse and not comparison.within(coarse):
                return replace(use, verdict=CONFOUNDED, rivals=tuple(coarse))
            if use.verdict != USED and comparison.is_left_over(real):
                return replace(use, verdict=CONFOUNDED, rivals=labels)
            return use
        real = comparison.with_chance()
        if real and self._is_mostly_recovered(real):
            return self._measured(real, labels)
        if real := comparison.unmatched():
            return replace(self._measured(real, ()), verdict=CONFOUNDED, rivals=labels)
        return ShapeUse(
            self.point.layer,
            self.feature,
            INCONCLUSIVE if comparison.could_miss_an_effect() else UNFOLLOWED,
            tried=len(comparison.rows),
            rows=0,
            rates={},
            effects={},
            matched=labels,
        )

    def _is_mostly_recovered(self, real: RealEffect) -> bool:
        change = self.steering.changes(*self._ends(real))
        (answers,) = whole_logits(self.point, real.pairs.rows, change[None])
        return real.share(real.gains(answers)).low > MOST

    def _measured(self, real: RealEffect, matched: tuple[str, ...]) -> ShapeUse:
        arrivals = arrivals_of(real, self.point.network.description, self.border)
        scores = self._scores(real, arrivals)
        effects = {name: real.share(score[:, 0]) for name, score in scores.items()}
        rates = {name: arrivals.rate(score[:, 1]) for name, score in scores.items()}
        luck = self.steering.lookup_luck(real.rank) if SMOOTH in scores else 0.0
        return ShapeUse(
            self.point.layer,
            self.feature,
            verdict_of(effects, luck),
            tried=len(real.pairs.rows),
            rows=arrivals.count,
            rates=rates if arrivals.count else {},
            effect=effects[SHAPE].value,
            effects=effects,
            matched=matched,
            lookup_luck=luck,
        )

    def _scores(self, real: RealEffect, arrivals: Arrivals) -> dict[str, Array]:
        """For each way to move the rows, (pairs, 2): its gains, and whether it arrived."""

        def scored(rows: Array, changes: Array) -> Array:
            versions = whole_logits(self.point, rows, changes)
            return np.array([np.c_[real.gains(one), arrivals.arrived(one)] for one in versions])

        rng = np.random.default_rng(0)
        ways = self._ways(real)
        random = (scrambled(ways[SHAPE], rng) for _ in range(_RANDOM_SHAPES))
        interchange = Interchange(self.point, real.pairs.rows, real.pairs.donors)
        outcome = interchange.run(list(ways.values()), random, scored)
        steered = dict(zip(ways, outcome.changed, strict=True))
        by_gain = sorted(outcome.random, key=lambda score: abs(score[:, 0].sum()))
        leading = {
            name: steered[name] for name in (SHAPE, SMOOTH, OFFSETS, STEADY, LINE) if name in ways
        }
        return leading | {RANDOM: by_gain[_RANDOM_SHAPES // 2], SWAP: outcome.swapped} | steered

    def _ends(self, real: RealEffect) -> tuple[Array, Array, Array]:
        return real.pairs.rows, self.own[real.pairs.rows], self.own[real.pairs.donors]

    def _ways(self, real: RealEffect) -> dict[str, Array]:
        """The whole shape, the best line, and parts of the shape."""
        steering = self.steering
        ends = self._ends(real)
        whole = steering.changes(*ends)
        ways = {SHAPE: whole, LINE: steering.changes(*ends, STRAIGHT)}
        if smooth := steering.smooth_part():
            ways[SMOOTH] = smooth.changes(*ends)
            ways[OFFSETS] = whole - ways[SMOOTH]
        # Where rows differ in nothing but the value, nothing else can go with it.
        if self.noise is not None and not real.pairs.are_exact:
            rows, own, _ = ends
            x = np.asarray(self.point.network.activations(self.point.layer)[rows], np.float32)
            misses = steering.remainder(x, own)
            ways[STEADY] = steady_part(whole, self.noise, x - misses, misses)
        for count in range(1, 1 + min(len(self.periods), _MOST_CIRCLES)):
            names = ", ".join(list(self.periods)[:count])
            names = names.replace(", frequency", ",").replace(", period", ",")
            periods = list(self.periods.values())[:count]
            ways[f"only {names}"] = steering.changes(*ends, periods=periods)
        most = max(_DIMENSIONS_TRIED)
        axes = steering.widest_axes(most)
        for count in _DIMENSIONS_TRIED:
            if count < axes.shape[1] or count == axes.shape[1] == most:
                name = f"its {count} widest dimensions" if count > 1 else "its widest dimension"
                ways[name] = whole @ axes[:, :count] @ axes[:, :count].T
        return ways
