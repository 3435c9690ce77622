"""The harness of every use test: an interchange intervention, with its controls.

Each row has a real donor with another value. A change that should turn the row into its donor is
run beside random changes of its size, which should not, and beside a swap of the whole layer,
which is the most that any change there could do.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain

import numpy as np

from foldviz.core.progress import report
from foldviz.core.values import Array
from foldviz.intervene.answers import rows_at_once
from foldviz.intervene.point import PatchPoint
from foldviz.numerics.frames import Subspace

_MOST_ALIKE = 0.5  # cosine: a control that does half of the real change tests nothing
# From rows and changes (versions, rows, units) to their answers (versions, rows, any).
type Answering = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Outcome:
    """The answers after each change (changes, rows, any), after each `random` one, and with the
    whole layer `swapped` (rows, any)."""

    changed: Array
    random: Array
    swapped: Array


@dataclass(frozen=True)
class Interchange:
    point: PatchPoint
    rows: Array
    donors: Array

    @cached_property
    def swap(self) -> Array:
        """(rows, units): what turns each row's layer into its donor's."""
        layer = self.point.network.activations(self.point.layer)
        return np.asarray(layer[self.donors], np.float32) - np.asarray(layer[self.rows], np.float32)

    def run(self, changes: list[Array], random: Iterable[Array], answering: Answering) -> Outcome:
        """Each change is (rows, units). Random ones are many, so each is made when needed."""
        size = max(1, rows_at_once(self.point) // len(self.rows))
        batches = batched(chain([self.swap], changes, random), size, strict=False)
        answers: list[Array] = []
        for batch in batches:
            report("Testing whether the model uses it")
            answers.extend(answering(self.rows, np.array(batch, np.float32)))
        first_random = 1 + len(changes)
        return Outcome(
            np.array(answers[1:first_random]), np.array(answers[first_random:]), answers[0]
        )


def random_writes(x: Array, space: Subspace, count: int) -> Array:
    """(count, size, units): directions as long as the real ones, in which the data varies,
    that leave the feature's coordinates alone."""
    centred = x - x.mean(0)
    rest = centred - centred @ space.read @ space.write
    if np.abs(rest).max() < 1e-4 * np.abs(centred).max():  # the subspace is the whole layer
        rest = 0 * rest
    mixed = np.random.default_rng(0).standard_normal((count, space.size, len(x)), np.float32) @ rest
    lengths = np.linalg.norm(space.write, axis=1, keepdims=True)
    return mixed * lengths / (np.linalg.norm(mixed, axis=2, keepdims=True) + 1e-20)


def scrambled(changes: Array, rng: np.random.Generator) -> Array:
    """As large, and as related to each other, but with the units and their signs shuffled.

    Where few units carry the change, a shuffle may leave it as it was. That would be no control,
    so it is drawn again. Shuffles average to nothing, so a fair one soon turns up.
    """
    units = changes.shape[-1]
    size = np.sum(np.square(changes, dtype=float))
    while True:
        order = rng.permutation(units)
        shuffled = changes[..., order] * rng.choice([-1, 1], units).astype(np.float32)
        if not np.sum(shuffled * changes, dtype=float) > _MOST_ALIKE * size:
            return shuffled
