"""A variable's map by layer and position, and what it says."""

from itertools import groupby

import numpy as np

from foldviz.core.results import Result
from foldviz.core.values import Array, value
from foldviz.intervene.shape_use import MOST

STEER_MAPS = ("changed", "random", "effect", "effect_low", "effect_high", "random_effect")


@value("PositionMap")
class PositionMap(Result):
    """Each map is (layers, positions), with NaN where it could not be measured. `read` is a linear
    read-out's held-out R².

    `effect` is the share of the real effect that a steer of that one place recovers, on `steered`
    held-out rows. Its 95% interval runs from `effect_low` to `effect_high`, and a random change as
    large gives `random_effect`. It `is_lower_bound` if rows differ from their donors by chance too.
    `changed` and `random` are the shares of those rows whose answer changes. A map saved by release
    0.3 has only these two.
    """

    feature: str
    layers: tuple[str, ...]
    positions: tuple[str, ...]
    read: Array
    changed: Array
    random: Array
    steered: int
    effect: Array | None = None
    effect_low: Array | None = None
    effect_high: Array | None = None
    random_effect: Array | None = None
    is_lower_bound: bool = False

    @property
    def steering(self) -> tuple[str, Array, Array]:
        """The measure to show, with its maps for the steer and for a random change."""
        if self.effect is None or self.random_effect is None or np.isnan(self.effect).all():
            return "share of answers changed", self.changed, self.random
        return "share of the effect recovered", self.effect, self.random_effect


def positions_sentence(found: PositionMap) -> str:
    """For each position, the layers at which a steer clearly recovers most of the real effect."""
    name = found.feature
    if not found.steered:
        return f"Where {name} can be read. There is no model to steer."
    if found.effect_low is None or found.random_effect is None:
        if where := _places(found, found.changed - found.random >= MOST):
            return f"Steering {name} changes most answers {where}."
        return f"At no one place does steering {name} change most answers."
    if np.isnan(found.effect_low).all():
        return (
            f"The model's answer was not seen to follow {name} in {found.steered} held-out rows, "
            "so there is no effect for a steer to recover."
        )
    if where := _places(found, found.effect_low > np.maximum(MOST, found.random_effect)):
        said = f"Steering {name} recovers over half of its real effect {where}."
    else:
        said = f"At no one place was steering {name} seen to recover half of its real effect."
    if found.is_lower_bound:
        said += " The rows compared differ in other ways too, so the shares may be too low."
    return said


def _places(found: PositionMap, holds: Array) -> str:
    return "; ".join(
        f"at “{position}” in {_runs(found.layers, column)}"
        for position, column in zip(found.positions, holds.T, strict=True)
        if column.any()
    )


def _runs(layers: tuple[str, ...], holds: Array) -> str:
    """As in "block0 to block3, block5 and block6": a range never spans a gap."""
    named = []
    for is_held, run in groupby(range(len(layers)), holds.__getitem__):
        names = [layers[at] for at in run]
        if is_held:
            named += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    *earlier, last = named
    return f"{', '.join(earlier)} and {last}" if earlier else last
