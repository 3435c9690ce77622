"""What every finder returns, whether it searched for a hidden bit or fitted a variable's values."""

from collections.abc import Callable
from typing import Protocol

from foldviz.core.values import Array
from foldviz.numerics.meshes import Mesh

# From coordinates on a shape's own axes (points, axes) to places in a scene.
type Placing = Callable[[Array], Array]


class Shape(Protocol):
    """A shape that lies in a layer. It can be read, moved along, drawn and described."""

    @property
    def name(self) -> str:
        """One word for its kind, such as "fold" or "loop"."""

    @property
    def phrase(self) -> str:
        """As in "a fold"."""

    def read(self, x: Array) -> Array:
        """Where a layer's rows lie on it: (rows, coordinates)."""

    def written(self, x: Array, coordinates: Array) -> Array:
        """The rows, moved to these coordinates."""

    def meshes(self, place: Placing) -> tuple[Mesh, ...]:
        """Its outline."""
