"""A scatter of very many points. Vector files get each one; bitmaps get them stamped at once."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform
from PIL import Image

from foldviz.core.values import Array
from foldviz.scene.lighting import LIGHT_FROM

_FEWEST_STAMPED = 8_000  # points; matplotlib draws fewer quickly enough, and with smoother edges
_MOST_PIXELS = 8_000_000  # stamping keeps several samples for each, so larger costs too much memory
_FINENESS = 2  # samples along a pixel's side, which are averaged to smooth the edges


def lit_discs(count: int) -> tuple[list[Path], Array]:
    """Nested discs that together look like a lit ball, and how squarely each faces the light."""
    radii = np.linspace(1, 0, count + 1)[:-1] ** 0.75
    paths = [
        Path.circle(tuple((1 - radius) * 0.5 * np.array(LIGHT_FROM[:2])), radius / 2)
        for radius in radii
    ]
    return paths, np.linspace(0.2 + 0.5 / count, 1 - 0.2 / count, count)


class Dots(PathCollection):
    """`centres` come back to front, and `diameter` is in points. `colours` (points, discs, 4) run
    from 0 to 1, for each of the `discs` that make up a point."""

    def __init__(
        self, axes: Any, centres: Array, colours: Array, diameter: float, discs: list[Path]
    ) -> None:
        super().__init__(
            discs,
            [diameter**2],
            facecolors=colours.reshape(-1, 4),
            linewidths=0,
            offsets=centres.repeat(len(discs), axis=0),
            offset_transform=axes.transData,
            transform=IdentityTransform(),
        )
        self._panel = axes
        self._centres = centres
        self._diameter = diameter
        self._is_plain = len(discs) == 1 and bool((colours[..., 3] == 1).all())
        self._colours = (255 * colours[:, 0, :3]).round().astype(np.uint8)

    def draw(self, renderer: Any) -> None:
        is_large_cloud = isinstance(renderer, RendererAgg) and len(self._centres) >= _FEWEST_STAMPED
        can_stamp = is_large_cloud and self._is_plain
        if not can_stamp or renderer.width * renderer.height > _MOST_PIXELS:
            super().draw(renderer)
            return
        pixels = self._panel.transData.transform(self._centres)
        area = self._panel.bbox
        x, y = pixels.T
        shown = np.flatnonzero((x > area.x0) & (x < area.x1) & (y > area.y0) & (y < area.y1))
        if not len(shown):
            return
        radius = renderer.points_to_pixels(self._diameter) / 2
        left, bottom = (int(axis[shown].min() - radius) - 2 for axis in (x, y))
        image = _stamped(x[shown] - left, y[shown] - bottom, self._colours[shown], radius)
        renderer.draw_image(renderer.new_gc(), left, bottom, image)


def _stamped(x: Array, y: Array, colours: Array, radius: float) -> Array:
    """RGBA rows from the bottom up, in which later discs cover earlier ones."""
    width, height = (_FINENESS * (int(axis.max() + radius) + 2) for axis in (x, y))
    centres = (_FINENESS * y).astype(np.intp) * width + (_FINENESS * x).astype(np.intp)
    reach = max(1.0, _FINENESS * radius)
    steps = np.arange(-int(reach), int(reach) + 1)
    disc = (steps[:, None] * width + steps)[np.hypot(steps[:, None], steps) <= reach]
    # Each sample holds the number of the last disc that covers it, counting from 1; 0 is empty.
    foremost = np.zeros(height * width, np.int32)
    numbers = np.arange(1, len(x) + 1, dtype=np.int32)
    for offset in disc:
        np.maximum.at(foremost, centres + offset, numbers)
    table = np.zeros((len(x) + 1, 4), np.uint8)
    table[1:, :3] = colours
    table[1:, 3] = 255
    fine = table.take(foremost, axis=0).reshape(height, width, 4)
    return np.array(Image.fromarray(fine).reduce(_FINENESS))
