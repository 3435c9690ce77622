"""The scene: a value that the viewport, the exports and the report only draw."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.core.variables.colouring import Legend
from foldviz.numerics.meshes import Mesh
from foldviz.view import Look

OVERFLOW = 0.3  # in scene units, how far beyond the box a figure widens its frame to show a point
REFERENCE_SIDE = 600  # pixels; sizes are given for a picture of this side, and scaled to any other


@dataclass(frozen=True, eq=False)
class Box:
    """Maps the axes' coordinates into the scene, where the data fills ±`half` on each axis."""

    names: tuple[str, ...]
    middle: Array
    scale: Array
    half: Array
    has_ticks: bool = True

    def place(self, coordinates: Array) -> Array:
        return (coordinates - self.middle) * self.scale

    def squeezed(self, factors: tuple[float, float, float]) -> Box:
        by = np.array(factors, np.float32)
        return Box(self.names, self.middle, self.scale * by, self.half * by)

    def coordinates(self, points: Array) -> Array:
        return points / self.scale + self.middle


@dataclass(frozen=True)
class Mark:
    """The `typed` text, a class `mean`, the patch's `handle`, a `token` of the typed text,
    or a bare `name`. Clicking a token makes `text` the typed one."""

    kind: str
    point: Array
    label: str = ""
    text: str = ""


@dataclass(frozen=True)
class Ghost:
    """Pale points behind the rest: where patched rows came from, or those that a search missed."""

    points: Array
    colours: Array

    @property
    def opacity(self) -> float:
        return float(np.clip(250 / len(self.points), 0.025, 0.3))


@dataclass(frozen=True)
class Thumbnails:
    """`pixels` (count, side, side, 3) stand in for the points `at`."""

    at: Array
    pixels: Array


@dataclass(frozen=True)
class Handle:
    """Where the handle can go: to `places[i]` for the setting `settings[i]`, or if there are no
    `settings`, from the first of `places` toward each of the others for one unit of an axis."""

    places: Array
    settings: Array | None = None

    def setting_at(self, place: Array, toward: Array) -> tuple[float, ...]:
        """`toward` points at the viewer, who cannot drag that way."""
        if self.settings is not None:
            apart = self.places - place
            seen = np.square(apart).sum(1) - 0.98 * np.square(apart @ toward)
            return (round(float(self.settings[seen.argmin()]), 6),)
        origin, *ends = self.places
        # An axis that hardly shows in this view would be sent far off by the least drag.
        setting = (place - origin) @ np.linalg.pinv(np.array(ends) - origin, 0.1)
        return tuple(setting.astype(float).round(3).tolist())


@dataclass(frozen=True)
class Scene:
    """`points` (rows, 3), `colours` (rows, 3) bytes and `classes` describe the rows `rows`.

    `selected` indexes them. `base` holds the points before any patch, and `subsample` indexes the
    points to draw while the view moves.
    """

    rows: Array
    points: Array
    base: Array
    colours: Array
    classes: Array
    legend: Legend
    box: Box
    selected: Array
    caption: str
    notice: str = ""
    meshes: tuple[Mesh, ...] = ()
    marks: tuple[Mark, ...] = ()
    subsample: Array | None = None
    ghost: Ghost | None = None
    handle: Handle | None = None
    thumbnails: Thumbnails | None = None
    look: Look = Look()
    stands_for: float = 1  # how many rows a point stands for, in a draft

    @property
    def outside(self) -> int:
        """How many points lie so far beyond the box that a figure leaves them out."""
        return int((np.abs(self.points) > self.box.half + OVERFLOW).any(1).sum())

    @property
    def thumbnail_size(self) -> float:
        """In pixels, like `point_size`."""
        return 30 * self.look.point_size

    @property
    def point_size(self) -> float:
        """A point's diameter in pixels, in a picture whose shorter side is `REFERENCE_SIDE`."""
        count = self.stands_for * len(self.rows)
        if self.ghost and self.points is self.base:  # the pale rows of a search also take room
            count += len(self.ghost.points) // 8
        usual = np.clip(95 / max(1, count) ** 0.31, 1.0, 12) * (0.75 if self.meshes else 1)
        return float(usual) * self.look.point_size
