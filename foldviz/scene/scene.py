"""The scene: a value that the viewport, the exports and the report only draw."""

from dataclasses import dataclass

import numpy as np

from foldviz.geometry.meshes import Mesh
from foldviz.values import Array
from foldviz.variables.colouring import Legend


@dataclass(frozen=True, eq=False)
class Box:
    """Maps the axes' coordinates into the scene, where the data fills ±`half` on each axis."""

    names: tuple[str, ...]
    middle: Array
    scale: Array
    half: Array

    def place(self, coordinates: Array) -> Array:
        return (coordinates - self.middle) * self.scale

    def squeezed(self, factors: tuple[float, float, float]) -> "Box":
        by = np.array(factors, np.float32)
        return Box(self.names, self.middle, self.scale * by, self.half * by)

    def coordinates(self, points: Array) -> Array:
        return points / self.scale + self.middle


@dataclass(frozen=True)
class Mark:
    """A labelled place: the `typed` text, a class `mean`, or the patch's `handle`."""

    kind: str
    point: Array
    label: str = ""


@dataclass(frozen=True)
class Scene:
    """`points` (rows, 3), `colours` (rows, 3) bytes and `classes` describe the rows `rows`.

    `selected` indexes them. `base` holds the points before any patch, and `order` tells which of
    the axes, and with what sign, each direction of the scene shows. `thinned` indexes the points
    to draw while the view moves, and `handle_axes` counts the axes that a handle can move along.
    """

    rows: Array
    points: Array
    base: Array
    colours: Array
    classes: Array
    legend: Legend
    box: Box
    order: tuple[int, ...]
    selected: Array
    caption: str
    notice: str = ""
    meshes: tuple[Mesh, ...] = ()
    marks: tuple[Mark, ...] = ()
    thinned: Array | None = None
    handle_axes: int = 0
    handle_path: tuple[Array, Array] | None = None  # values of τ, and their places
