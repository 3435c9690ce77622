"""Reading and steering a variable at each layer and position."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.values import Array
from foldviz.core.variables.variable import Variable
from foldviz.intervene.controls import scrambled
from foldviz.intervene.effect import share_recovered
from foldviz.intervene.pairs import Matching, Pairs
from foldviz.intervene.place import Place
from foldviz.intervene.positions import STEER_MAPS, PositionMap
from foldviz.intervene.real_effect import AnswerMetric, Comparison, RealEffect
from foldviz.io.splits import TEST, subsample
from foldviz.models.description import Description
from foldviz.models.network import Positions

_MOVED = 0.5  # standard deviations of outputs that do not compete


@dataclass(frozen=True)
class _Yardstick:
    """`pairs` of inputs, their answers `before` a steer, and any `real` effect."""

    pairs: Pairs
    before: Array
    real: RealEffect | None
    is_lower_bound: bool


@dataclass(frozen=True)
class PositionTest:
    """`places` describes each of the `positions`. If a value `is_per_input`, so is the answer, and
    every input has the last place. Up to `row_count` held-out inputs are steered."""

    positions: Positions
    description: Description
    places: list[Place]
    is_per_input: bool
    row_count: int
    twin_count: int
    metric: AnswerMetric | None

    def run(self, shown: Variable) -> PositionMap:
        layers = tuple(self.description.layers)
        mapped = [at for at, place in enumerate(self.places) if place.has_enough_rows]
        if not mapped:
            raise InputError(f"No position has enough rows with a value of {shown.name} for a map.")
        shape = len(layers), len(self.places)
        maps = {name: np.full(shape, np.nan) for name in ("read", *STEER_MAPS)}
        yardsticks = self._yardsticks(mapped)
        for depth, layer in enumerate(tracked(layers, f"Mapping {shown.name}")):
            states = self.positions.states(layer)
            for at in mapped:
                maps["read"][depth, at] = self.places[at].read(states[at], shown)
            if not yardsticks:
                continue
            changes = self._changes(states, yardsticks)
            answers = self.positions.answers(layer, self._steered, changes)
            for at, yardstick in yardsticks.items():
                for name, score in self._scores(at, yardstick, answers[at]).items():
                    maps[name][depth, at] = score
        return PositionMap(
            shown.name,
            layers,
            tuple(self.positions.names),
            steered=len(self._steered),
            is_lower_bound=any(yardstick.is_lower_bound for yardstick in yardsticks.values()),
            **maps,
        )

    @cached_property
    def _steered(self) -> Array:
        held_out = np.flatnonzero(self.places[0].parts == TEST)
        return subsample(held_out, self.row_count if self.description.is_runnable else 0)

    def _yardsticks(self, mapped: list[int]) -> dict[int, _Yardstick]:
        steerable = [at for at in mapped if self.places[at].known[self._steered].any()]
        if self.is_per_input and steerable:
            return dict.fromkeys(steerable, self._yardstick(len(self.places) - 1))
        return {at: self._yardstick(at) for at in steerable}

    def _yardstick(self, at: int) -> _Yardstick:
        place = self.places[at]
        layers = list(self.description.layers)
        x = self.positions.states(layers[len(layers) // 2])[at]  # by then it holds its context

        def remainder(inputs: Array) -> Array:
            return x[inputs] - place.means(x, place.values[inputs])

        metric = self.metric
        comparison = Comparison(
            Matching(place.values, place.groups, place.labels, remainder),
            self._steered[place.known[self._steered]],
            self.twin_count,
            partial(self.positions.unchanged, at),
            self.description,
            None if metric is None else lambda outputs, donors: metric(outputs, place.rows[donors]),
        )
        matched = comparison.matched()
        real = matched or comparison.with_chance()
        pairs = real.pairs if real else comparison.near_pairs
        return _Yardstick(pairs, comparison.answers_of(pairs.rows), real, real is not matched)

    def _changes(self, states: Array, yardsticks: dict[int, _Yardstick]) -> Array:
        """(places, 2, steered, units): to each donor's value, and a random change as large."""
        rng = np.random.default_rng(0)
        changes = np.zeros((len(states), 2, len(self._steered), states.shape[2]), np.float32)
        for at, yardstick in yardsticks.items():
            pairs = yardstick.pairs
            place = self.places[at]
            values = self.places[-1 if self.is_per_input else at].values
            start = place.means(states[at], values[pairs.rows])
            end = place.means(states[at], values[pairs.donors])
            change = (end - start) * place.known[pairs.rows, None]
            changes[at][:, np.isin(self._steered, pairs.rows)] = change, scrambled(change, rng)
        return changes

    def _scores(self, at: int, yardstick: _Yardstick, answers: Array) -> dict[str, float]:
        """From the answers (2, steered, outputs) to a steer and to its control."""
        rows = yardstick.pairs.rows
        answers = answers[:, np.isin(self._steered, rows)]
        has = self.places[at].known[rows]
        changed, random = _differs(self.description, yardstick.before, answers)[:, has].mean(1)
        scores = {"changed": changed, "random": random}
        if real := yardstick.real:
            effect, control = (
                share_recovered(real.gains(one)[has], real.real[has], real.groups[has])
                for one in answers
            )
            scores |= {"effect": effect.value, "effect_low": effect.low, "effect_high": effect.high}
            scores["random_effect"] = control.value
        return scores


def _differs(description: Description, before: Array, after: Array) -> Array:
    if description.exclusive:
        return after.argmax(-1) != before.argmax(-1)
    return (np.abs(after - before) > _MOVED * before.std(-2, keepdims=True) + 1e-6).any(-1)
