"""A scatter of very many points. Vector files get each one; bitmaps get them stamped at once."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform
from PIL import Image

from foldviz.values import Array

_FEWEST_STAMPED = 20_000
_MOST_PIXELS = 8_000_000
_FINENESS = 2  # samples along a pixel's side


class Dots(PathCollection):
    """`places` come back to front, `colours` are bytes, and `diameter` is in points."""

    def __init__(self, axes: Any, places: Array, colours: Array, diameter: float) -> None:
        super().__init__(
            [Path.circle(radius=0.5)],
            [diameter**2],
            facecolors=colours / np.float32(255),
            linewidths=0,
            offsets=places,
            offset_transform=axes.transData,
            transform=IdentityTransform(),
        )
        self._panel, self._places, self._colours, self._diameter = axes, places, colours, diameter

    def draw(self, renderer: Any) -> None:
        stamped = isinstance(renderer, RendererAgg) and len(self._places) >= _FEWEST_STAMPED
        if not stamped or renderer.width * renderer.height > _MOST_PIXELS:
            super().draw(renderer)
            return
        pixels, area = self._panel.transData.transform(self._places), self._panel.bbox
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
    foremost, numbers = np.zeros(height * width, np.int32), np.arange(1, len(x) + 1, dtype=np.int32)
    for offset in disc:
        np.maximum.at(foremost, centres + offset, numbers)
    table = np.zeros((len(x) + 1, 4), np.uint8)
    table[1:, :3], table[1:, 3] = colours, 255
    fine = table.take(foremost, axis=0).reshape(height, width, 4)
    return np.array(Image.fromarray(fine).reduce(_FINENESS))
