"""A shape that hides a feature: plain data that reads, writes, describes and draws itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from foldviz.core import palette
from foldviz.core.intervention import AXIS
from foldviz.core.values import Array, value
from foldviz.find.shape import Placing
from foldviz.numerics.frames import Subspace, project
from foldviz.numerics.meshes import Mesh, tube
from foldviz.numerics.probes.sample import Sample

TUBE_RADIUS = 0.012  # in scene units: thin, so that an outline does not hide the points


@value("Relations")
class Relations:
    """How other labels lie in a shape. `side` gives a fold's sign, with its AUC. `harmonics`
    holds each feature's AUC at harmonics 1 to 12 in a plane."""

    side: tuple[str, float] | None = None
    harmonics: dict[str, Array] | None = None
    shares_plane_with: dict[str, int] | None = None


@dataclass(frozen=True, kw_only=True)
class HiddenShape(ABC):
    """Two shapes are equal if they are described alike.

    `score` takes coordinates as they were fitted. Once the shape is placed in a layer, `space`
    gives coordinates of about unit spread, which are `scale` times smaller.
    """

    name: ClassVar[str]
    precedence: ClassVar[float] = 10  # of two that pass, the lower is named
    is_named: ClassVar[bool] = True
    is_pattern: ClassVar[bool] = True  # if not, it is what remains when no pattern is found
    must_match_free_probe: ClassVar[bool] = True
    can_be_a_shadow: ClassVar[bool] = True  # of a shape with more axes
    patch_kind: ClassVar[str] = AXIS
    figures: ClassVar[tuple[str, ...]] = ()  # the kinds of figure that are about it
    is_stretched: ClassVar[bool] = False  # whether each axis should fill the view

    space: Subspace | None = field(default=None, compare=False, repr=False)
    scale: float = field(default=1.0, compare=False, repr=False)

    @abstractmethod
    def score(self, coordinates: Array) -> Array:
        """From (rows, axes); higher where the feature is present."""

    def placed(self, space: Subspace, scale: float) -> Self:
        return replace(self, space=space, scale=scale)

    @property
    def subspace(self) -> Subspace:
        assert self.space is not None, "only a placed shape lies in a layer"
        return self.space

    def read(self, x: Array) -> Array:
        """The coordinates of a layer's rows."""
        return project(x, self.subspace)

    def written(self, x: Array, coordinates: Array) -> Array:
        """The rows, moved to these coordinates."""
        return x + (coordinates - self.read(x)).astype(np.float32) @ self.subspace.write

    def predict(self, x: Array) -> Array:
        """The shape's own score for a layer's rows, new ones included."""
        return self.score(self.read(x) * self.scale)

    def __str__(self) -> str:
        return self.name

    @property
    def phrase(self) -> str:
        return f"a {self.name}"

    @property
    def harmonic(self) -> int | None:
        return None

    @property
    def linking_number(self) -> int | None:
        return None

    @property
    def outliers(self) -> Array:
        """The rows that hide it."""
        return np.zeros(0, int)

    def remarks(self) -> list[str]:
        return []

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "harmonic": self.harmonic, "linking_number": self.linking_number}

    def relations(self, sample: Sample, names: Sequence[str]) -> Relations:
        """`sample` holds its coordinates, and the labels of `names`, its own first."""
        return Relations()

    def axis_names(self, feature: str) -> tuple[str, ...]:
        if self.subspace.size == 1:
            return (f"{feature} {self.name} axis",)
        return tuple(f"{feature} {self.name} {at + 1}" for at in range(self.subspace.size))

    def spare_axes(self, sample: Sample) -> Array | None:
        """Whitened axes to fill its view up with, if not the widest that are left."""
        return None

    @property
    def depth(self) -> float:
        """How deep to draw the third axis, which would smear a flat shape seen at a slant."""
        return 1.0

    def curves(self) -> list[Array]:
        """Lines that outline it, each (points, axes)."""
        return []

    def meshes(self, place: Placing) -> tuple[Mesh, ...]:
        return tuple(
            tube(place(curve), TUBE_RADIUS, palette.GREY, False) for curve in self.curves()
        )


def circle(radius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 97)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])
