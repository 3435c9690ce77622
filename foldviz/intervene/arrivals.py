"""How often a steered row gives its donor's very answer. This is reported, and decides nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldviz.core.scoring.intervals import Z_95
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array
from foldviz.intervene.real_effect import RealEffect
from foldviz.models.description import Description

# Outputs that do not compete may be any numbers.
_DIFFERENT = 0.5  # of their usual spread lies between two answers that differ
_NEAR = 1 / 3  # of the way to its donor is the most that a steered row may have left to go


@dataclass(frozen=True)
class Arrivals:
    """Only the pairs count whose real answer `differs`. `arrived` takes steered answers."""

    differs: Array
    arrived: Callable[[Array], Array]

    @property
    def count(self) -> int:
        return int(self.differs.sum())

    def rate(self, arrived: Array) -> Estimate:
        """With Wilson's interval."""
        count = max(1, self.count)
        share = float(arrived[self.differs].sum() / count)
        extra = Z_95**2 / count
        middle = (share + extra / 2) / (1 + extra)
        reach = np.sqrt(extra * share * (1 - share) + extra**2 / 4) / (1 + extra)
        return Estimate(share, max(0.0, float(middle - reach)), min(1.0, float(middle + reach)))


def arrivals_of(real: RealEffect, description: Description, border: float | None) -> Arrivals:
    """With a `border`, an answer is a side of it: how far past it a row lies is not a bit's."""
    if border is not None:
        return _of_choices(real, lambda answers: real.read(answers)[:, 0] > border)
    if description.exclusive and real.metric is None:
        return _of_choices(real, lambda answers: answers.argmax(1))
    base = real.read(real.base)
    source = real.read(real.source)
    distance = np.linalg.norm(source - base, axis=1)
    return Arrivals(
        distance > _DIFFERENT * np.linalg.norm(base.std(0)),
        lambda answers: np.linalg.norm(real.read(answers) - source, axis=1) <= _NEAR * distance,
    )


def _of_choices(real: RealEffect, choice: Callable[[Array], Array]) -> Arrivals:
    wanted = choice(real.source)
    return Arrivals(choice(real.base) != wanted, lambda answers: choice(answers) == wanted)
