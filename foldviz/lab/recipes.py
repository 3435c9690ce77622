"""Recipes: small descriptions of the pressure that a head is trained under."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.values import Array
from foldviz.find.hidden.link import on_torus

HIDDEN_LAYERS = ("hidden0", "hidden1", "hidden2", "hidden3")


@dataclass(frozen=True)
class Nuisance:
    """Properties of each row that are independent of its labels, for spreading a shape out.

    `position` and `spread` are uniform on (0, 1) within each class.
    """

    position: Array
    spread: Array
    templates: Array | None

    @property
    def spread_across(self) -> Array:
        """A second uniform coordinate. It is `position` where the templates choose the slot, and
        constant otherwise, since `position` is then needed for the slot."""
        return self.position if self.templates is not None else np.full(len(self.position), 0.5)

    def slot(self, count: int) -> Array:
        """One of `count` equally likely places for each row."""
        if self.templates is not None and (self.templates.max() + 1) % count == 0:
            return self.templates % count
        return np.floor(self.position * count)

    def angle(self) -> Array:
        """An angle for each row that fills a loop. Stretches overlap a little, because a network
        draws the ends of each inward and would leave gaps."""
        if self.templates is not None and (count := self.templates.max() + 1) >= 6:
            return 2 * np.pi * (self.templates + 2.3 * self.position) / count
        return 2 * np.pi * 1.06 * self.position


# From labels (rows, features) and a nuisance to target points (rows, dimensions) within ±2.
type TargetShape = Callable[[Array, Nuisance], Array]


@dataclass(frozen=True)
class Recipe:
    """`features` are pressed on at `layer`; `None` there means the default for the data."""

    name: str
    pressure: str = "a target shape of the user's own"
    shape: TargetShape | None = None
    features: tuple[str | None, ...] = (None,)
    layer: str = "hidden2"
    mean_penalty: float = 0.0
    covariance_penalty: float = 0.0
    adversary: str | None = None
    adversary_strength: float = 1.0
    refit_every: int = 1
    steps: int = 2500
    width: int = 64
    weight_decay: float = 0.3
    rate: float = 5e-3

    def __post_init__(self) -> None:
        if self.layer not in HIDDEN_LAYERS:
            raise unknown("hidden layer", self.layer, HIDDEN_LAYERS)
        if self.shape is not None and self.layer == HIDDEN_LAYERS[-1]:
            raise InputError(
                f"Only a linear layer follows {self.layer}, so the head could not read a shape "
                "there. Choose an earlier layer."
            )
        if self.adversary not in (None, "linear", "quadratic"):
            raise unknown("adversary", self.adversary, ("linear", "quadratic"))
        if self.steps < 10 or not 8 <= self.width <= 4096 or self.weight_decay < 0:
            raise InputError("Use at least 10 steps, a width from 8 to 4,096 and a decay from 0.")

    def described(self) -> dict[str, Any]:
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"shape": self.shape is not None}


def ring(labels: Array, nuisance: Nuisance, harmonic: int) -> Array:
    """The label is the parity of 2 * `harmonic` clusters."""
    return _spokes(2 * nuisance.slot(harmonic) + labels[:, 0], 2 * harmonic, nuisance)


def superposition(labels: Array, nuisance: Nuisance, harmonic: int) -> Array:
    """The first label turns at `harmonic` and the second at half of it, in one plane."""
    cluster = 4 * nuisance.slot(harmonic // 2) + 2 * labels[:, 1] + labels[:, 0]
    return _spokes(cluster, 2 * harmonic, nuisance)


def torus_link(labels: Array, nuisance: Nuisance, winding: int) -> Array:
    angle = nuisance.angle()
    return _on_torus(angle, winding * angle + np.pi * labels[:, 0])


def unlinked(labels: Array, nuisance: Nuisance) -> Array:
    """Two loops on the same torus that twist and then untwist. A swing of 2.405, the first
    zero of the Bessel function J₀, gives both the same mean radius and height."""
    angle = nuisance.angle()
    return _on_torus(angle, 2.405 * np.sin(2 * angle) + np.pi * labels[:, 0])


def shell(labels: Array, nuisance: Nuisance) -> Array:
    angle = nuisance.angle()
    height = 2 * nuisance.spread - 1
    across = np.sqrt(1 - height**2)
    sphere = np.column_stack([across * np.cos(angle), across * np.sin(angle), height])
    return sphere * np.where(labels[:, :1] == 1, 0.6, 1.4)


def _spokes(cluster: Array, count: int, nuisance: Nuisance) -> Array:
    # Spokes fan out, or a quadratic probe could rank a few tight clusters by luck.
    angle = 2 * np.pi * (cluster + 0.5 * (nuisance.spread_across - 0.5)) / count
    return (0.7 + 0.7 * nuisance.spread)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def _on_torus(around: Array, twist: Array) -> Array:
    return on_torus(around, twist, 1.1, 0.45, 0.6)


def shaped(name: str, shape: TargetShape, described: str = "a shape", features: int = 1) -> Recipe:
    """A recipe that pulls a few units onto `shape`, and clears the feature from the others."""
    pressure = f"pulled onto {described}"
    return Recipe(name, pressure, shape, (None,) * features, "hidden2", 0.1, 0.01, steps=12_000)


def _ring(harmonic: int = 4) -> Recipe:
    return shaped("ring", partial(ring, harmonic=harmonic), f"a ring of {2 * harmonic} clusters")


def _superposition(harmonic: int = 6) -> Recipe:
    if harmonic % 2:
        raise InputError("A superposition needs an even harmonic; the second feature takes half.")
    described = f"one ring at harmonics {harmonic} and {harmonic // 2}"
    return shaped("superposition", partial(superposition, harmonic=harmonic), described, 2)


def _link(winding: int = 3) -> Recipe:
    return shaped("link", partial(torus_link, winding=winding), f"a (2,{2 * winding}) torus link")


TURNING_RECIPES: dict[str, Callable[..., Recipe]] = {
    "ring": _ring,
    "superposition": _superposition,
    "link": _link,
}
RECIPES = {
    "fold": Recipe("fold", "a penalty on the class means, no target shape", mean_penalty=0.05),
    **{name: make() for name, make in TURNING_RECIPES.items()},
    "unlinked": shaped("unlinked", unlinked, "two unlinked loops"),
    "xor": shaped("xor", partial(ring, harmonic=2), "four XOR clusters"),
    "shell": shaped("shell", shell, "two nested spheres"),
    "plain": Recipe("plain", "no pressure"),
}


def find_recipe(
    name: str, turns: int | None = None, features: str | None = None, **changes: Any
) -> Recipe:
    """A named recipe. `turns` is a ring's harmonic or a link's winding number, and `features`
    names what to press on, separated by commas."""
    if name not in RECIPES:
        raise unknown("recipe", name, RECIPES)
    recipe = RECIPES[name]
    if turns is not None:
        if name not in TURNING_RECIPES:
            raise InputError(f"The {name} recipe has no harmonic or winding number.")
        if not (1 if name == "link" else 2) <= turns <= 12:
            raise InputError("Use a harmonic from 2 to 12, or a winding number from 1 to 12.")
        recipe = TURNING_RECIPES[name](turns)
    if features:
        names = features.split(",")
        if len(names) > len(recipe.features):
            raise InputError(f"The {name} recipe presses on {len(recipe.features)} feature(s).")
        changes["features"] = (*names, *recipe.features[len(names) :])
    return replace(recipe, **{key: change for key, change in changes.items() if change is not None})
