"""What another value does to the answers of real rows: the yardstick of a steer.

A donor differs from its row by chance as well as by its value. Were the measure's weights taken
from the pair itself, that chance would count as an effect which no steer could recover. So they
come from the pair's twins, which share the values and not the chance.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array
from foldviz.find.manifolds.rows import effective_rank
from foldviz.intervene.answers import strengths
from foldviz.intervene.effect import gains, is_positive, share_recovered
from foldviz.intervene.pairs import Matching, Pairs
from foldviz.models.description import Description

# From outputs (rows, outputs), and the row number of each one's donor, to a number for each row.
type AnswerMetric = Callable[[Array, Array], Array]

# Shares of what the answers of any two rows differ by.
_FAINTEST = 0.005  # less may be left of another label's effect, since a number is matched by bins
_PLAIN = 0.1  # pairs that were chosen in the layer echo the errors of the fit, up to this size
_FEWEST_NATS = 1e-3  # between competing answers: their probabilities then differ by a point or two
_FEWEST_GROUPS = 5  # the spread of fewer says too little about the sampling error


@dataclass(frozen=True)
class RealEffect:
    """The answers (pairs, outputs) of the rows and of their donors, and the `weights` of what a
    `metric`, if any, makes of them. Pairs of one of `groups` err together."""

    pairs: Pairs
    base: Array
    source: Array
    weights: Array
    groups: Array
    metric: AnswerMetric | None

    def gains(self, answers: Array) -> Array:
        """(pairs,): how far each answer has moved from its row's toward its donor's."""
        return gains(self.weights, self.read(self.base), self.read(answers))

    def read(self, answers: Array) -> Array:
        """(pairs, any): the answers themselves, or what the metric makes of them."""
        return _read(answers, self.pairs, self.metric)

    @cached_property
    def real(self) -> Array:
        return self.gains(self.source)

    def share(self, gained: Array) -> Estimate:
        return share_recovered(gained, self.real, self.groups)

    @property
    def rank(self) -> float:
        """The number of directions that the answers effectively differ in."""
        return effective_rank(self.weights if self.metric is None else self.source - self.base)


@dataclass(frozen=True)
class Comparison:
    """Looks for the real effect on held-out `rows`. `answers` gives any rows' own outputs."""

    matching: Matching
    rows: Array
    twin_count: int
    answers: Callable[[Array], Array]
    description: Description
    metric: AnswerMetric | None = None
    known_answers: dict[int, Array] = field(default_factory=dict)

    def matched(self) -> RealEffect | None:
        """Among rows that match on the other labels; None if the answer is not seen to follow."""
        near = self._effect(self.near_pairs, by_twins=not self.near_pairs.are_exact)
        return self._if_seen(near, _PLAIN) or self._if_seen(self._by_labels, _FAINTEST)

    def unmatched(self) -> RealEffect | None:
        """With the other labels free to change as well."""
        if not self.matching.labels:
            return None
        free = replace(self, matching=replace(self.matching, labels={}))
        return self._if_seen(free._by_labels, _FAINTEST)

    def is_left_over(self, matched: RealEffect) -> bool:
        """Whether matching took so much of the effect that the rest may be its imperfection."""
        if matched.real.mean() > self._floor(matched, _PLAIN):
            return False
        whole = self.unmatched()
        return whole is not None and bool(matched.real.mean() < _PLAIN * whole.real.mean())

    def within(self, labels: dict[str, Array]) -> RealEffect | None:
        """Among rows that also match on these, which leave the variable less room to change."""
        return replace(self, matching=replace(self.matching, strict=labels)).matched()

    def with_chance(self) -> RealEffect | None:
        """All that differs within the pairs, for a table that has no true twins. A steer's share
        of this is only a lower bound."""
        return self._if_seen(self._effect(self.near_pairs, by_twins=False), _PLAIN)

    def could_miss_an_effect(self) -> bool:
        """Whether the rows are too few, or too noisy, to rule out a plain one."""
        effect = self._by_labels
        shortfall = self._floor(effect, _PLAIN) - effect.real
        return bool(effect.real.any()) and not is_positive(shortfall, effect.groups)

    @cached_property
    def near_pairs(self) -> Pairs:
        return self.matching.pairs(self.rows, self.twin_count)

    def answers_of(self, rows: Array) -> Array:
        """Each row is run once, however many pairs it serves."""
        known = self.known_answers
        if missing := sorted(set(rows.tolist()) - known.keys()):
            known.update(zip(missing, self.answers(np.array(missing)), strict=True))
        return np.array([known[row] for row in rows.tolist()])

    @cached_property
    def _by_labels(self) -> RealEffect:
        pairs = replace(self.matching, remainder=None).pairs(self.rows, self.twin_count)
        return self._effect(pairs, by_twins=True)

    def _effect(self, pairs: Pairs, by_twins: bool) -> RealEffect:
        base = self.answers_of(pairs.rows)
        source = self.answers_of(pairs.donors)
        if by_twins:
            starts, ends = (map(self.answers_of, side.T) for side in pairs.twins)
            changes = (self._change(pairs, *both) for both in zip(starts, ends, strict=True))
            change = sum(changes, np.zeros((), np.float32)) / self.twin_count
        else:
            change = self._change(pairs, base, source)
        return RealEffect(pairs, base, source, self._weights(change), self._units, self.metric)

    def _if_seen(self, effect: RealEffect, least: float) -> RealEffect | None:
        is_large = effect.real.mean() > self._floor(effect, least)
        return effect if is_large and is_positive(effect.real, effect.groups) else None

    def _floor(self, effect: RealEffect, share: float) -> float:
        """That share of the gain that would turn a row's answer into any other row's."""
        strangers = np.random.default_rng(0).permutation(effect.base)
        weights = self._weights(self._change(effect.pairs, effect.base, strangers))
        floor = share * float(replace(effect, weights=weights).gains(strangers).mean())
        compete = self.description.exclusive and self.metric is None
        return max(floor, _FEWEST_NATS) if compete else floor

    def _change(self, pairs: Pairs, start: Array, end: Array) -> Array:
        if self.metric is None:
            return strengths(self.description, end) - strengths(self.description, start)
        return _read(end, pairs, self.metric) - _read(start, pairs, self.metric)

    def _weights(self, change: Array) -> Array:
        """A user's metric keeps its own scale, and is only turned to rise toward the donor."""
        return change if self.metric is None else np.sign(change)

    @cached_property
    def _units(self) -> Array:
        groups = np.unique(self.matching.groups[self.rows], return_inverse=True)[1]
        return groups if groups.max() + 1 >= _FEWEST_GROUPS else np.arange(len(groups))


def _read(answers: Array, pairs: Pairs, metric: AnswerMetric | None) -> Array:
    if metric is None:
        return answers
    scores = np.asarray(metric(answers, pairs.donors), float)
    if scores.shape != (len(answers),):
        raise InputError(
            f"A metric must give one number for each row. For outputs of shape {answers.shape}, "
            f"it gave shape {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise InputError("The metric gave a number that is not finite.")
    return scores[:, None]
