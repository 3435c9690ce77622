"""The example for models of images: arrows that turn and change colour, drawn when first needed."""

import colorsys
from itertools import product
from pathlib import Path

import numpy as np

from foldviz.core.errors import reading
from foldviz.core.locations import cache_folder, replacing
from foldviz.core.progress import tracked

IMAGE_EXAMPLE = "example:shapes"
# The arrow's corners, as complex numbers, so that multiplying turns it.
_ARROW = np.array([-1 + 0.16j, 0.25 + 0.16j, 0.25 + 0.5j, 1, 0.25 - 0.5j, 0.25 - 0.16j, -1 - 0.16j])
_SIDE = 224  # pixels, the size that most models of images take
_FINENESS = 3  # drawn this many times larger and reduced, which smooths the edges
_STEP = 6  # degrees between angles; trades a smooth circle against images to run
_EACH = 4  # images at each angle, one in each colour
_COLOURS = {"red": 0.0, "yellow": 0.14, "green": 0.35, "blue": 0.6}


def example_images() -> Path:
    """The path of its table."""
    from PIL import Image, ImageDraw

    table = cache_folder() / "examples" / "shapes" / "shapes.csv"
    if table.is_file():
        return table
    with reading(table.parent, "a folder to write in"):
        table.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    lines = ["image,angle,colour"]
    side = _SIDE * _FINENESS
    for angle, copy in tracked(
        [*product(range(0, 360, _STEP), range(_EACH))], "Drawing the example"
    ):
        colour = list(_COLOURS)[copy % len(_COLOURS)]
        name = f"arrow-{angle}-{copy}.png"
        shade = colorsys.hsv_to_rgb(
            (_COLOURS[colour] + rng.normal(0, 0.015)) % 1, 0.85, rng.uniform(0.7, 0.95)
        )
        middle = (0.5 + rng.uniform(-0.05, 0.05, 2)) @ [1, 1j]
        size = rng.uniform(0.26, 0.36)
        corners = side * (middle + size * _ARROW * np.exp(-1j * np.radians(angle)))
        image = Image.new("RGB", (side, side), "white")
        fill = tuple(int(255 * channel) for channel in shade)
        ImageDraw.Draw(image).polygon([(corner.real, corner.imag) for corner in corners], fill)
        with replacing(table.parent / name) as scratch:
            image.reduce(_FINENESS).save(scratch)
        lines.append(f"{name},{angle},{colour}")
    with replacing(table) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return table
