"""The scene: a value that the viewport, the exports and the report only draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.core.variables.colouring import Legend
from foldviz.numerics.meshes import Mesh
from foldviz.view import Look

OVERFLOW = 0.3  # in scene units, how far beyond the box a figure widens its frame to show a point
REFERENCE_SIDE = 600  # pixels; sizes are given for a picture of this side, and scaled to any other
_PLAIN_BEAD = "#6b7077"
_ROW_BESIDE_BEAD = 0.55  # the largest that a row may be, as a share of a mean's diameter


@dataclass(frozen=True, eq=False)
class Box:
    """Maps the axes' coordinates into the scene, where the data fills ±`half` on each axis."""

    names: tuple[str, ...]
    middle: Array
    scale: Array
    half: Array
    has_ticks: bool = True
    is_drawn: bool = True

    def place(self, coordinates: Array) -> Array:
        return (coordinates - self.middle) * self.scale

    def squeezed(self, factors: tuple[float, float, float]) -> Box:
        by = np.array(factors, np.float32)
        return replace(self, scale=self.scale * by, half=self.half * by)

    def coordinates(self, points: Array) -> Array:
        return points / self.scale + self.middle


@dataclass(frozen=True)
class Mark:
    """The `typed` text, its `origin` before a patch, the patch's `handle`, or a `token` of the
    typed text. Clicking a token makes `text` the typed one. A `trail` (points, 3) leads to it."""

    kind: str
    point: Array
    label: str = ""
    text: str = ""
    trail: Array | None = None


@dataclass(frozen=True)
class Names:
    """Points that are named where there is room, those of the lowest `ranks` first, unless more
    than `most_in_view` show. Their `texts` are those at the indices `among`, if given. If they
    `are_values`, those of one rank are named together or not at all."""

    points: Array
    texts: Sequence[str] | Array
    ranks: Array
    among: Array | None = None
    most_in_view: float = np.inf
    are_values: bool = False
    are_ticks: bool = False  # places on a curve, where nothing else is drawn

    def of_rows(self, chosen: Array) -> Names:
        """If these are the rows' names, only those at the `chosen` indices of the scene."""
        if self.among is None:
            return self
        return replace(
            self, points=self.points[chosen], ranks=self.ranks[chosen], among=self.among[chosen]
        )

    def text(self, at: int) -> str:
        """A token's leading space is left out, unless it has nothing else to show."""
        text = str(self.texts[at if self.among is None else self.among[at]])
        return text.strip() or repr(text)


@dataclass(frozen=True)
class Beads:
    """The means of a variable's values or classes. They are grey unless they have `colours`."""

    points: Array
    colours: Array | None = None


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
    beads: Beads | None = None
    names: tuple[Names, ...] = ()
    has_faint_rows: bool = False  # whether the rows are only a backdrop to the beads

    @property
    def is_outside(self) -> Array:
        """Which points lie so far beyond the box that a figure leaves them out."""
        return (np.abs(self.points) > self.box.half + OVERFLOW).any(1)

    @property
    def row_opacity(self) -> float:
        if not self.has_faint_rows:
            return self.look.opacity
        return self.look.opacity * float(np.clip(6 / max(1, len(self.rows)) ** 0.42, 0.1, 0.45))

    @property
    def bead_colours(self) -> Array:
        assert self.beads is not None
        if self.beads.colours is None:
            return palette.rgb((_PLAIN_BEAD,)).repeat(len(self.beads.points), axis=0)
        return self.beads.colours

    @property
    def bead_size(self) -> float:
        """In pixels, like `point_size`."""
        assert self.beads is not None
        return float(np.clip(48 / len(self.beads.points) ** 0.35, 6, 20)) * self.look.point_size

    @property
    def named_size(self) -> float:
        """The diameter of the points that names must stand clear of."""
        return self.point_size if self.beads is None else self.bead_size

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
        if self.beads is not None:
            usual = min(usual, _ROW_BESIDE_BEAD * self.bead_size / self.look.point_size)
        return float(usual) * self.look.point_size
