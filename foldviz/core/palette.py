"""Colours that stay apart under colour blindness, in hue and in lightness."""

import colorsys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np

from foldviz.core.values import Array

BLUE = "#2b78c2"  # no, as a label or as the model's answer
ORANGE = "#f2a01f"  # yes
PURPLE = "#9a4cb5"  # what only a non-linear read-out finds
TEAL = "#0d9488"  # what the user does: a patch, a steer, a choice
GREY = "#a3a8ae"  # context and controls
RED = "#d5451b"  # a mistake
CATEGORIES = (
    BLUE,
    ORANGE,
    "#009e73",
    RED,
    "#b565a7",
    "#6cc5f0",
    "#8c6d31",
    "#d6cb2e",
    "#5a4fcf",
    "#f28fb0",
)
DIVERGING = ("#17518f", "#5fa0d8", "#c9c9c9", "#f4b453", "#c96a00")
SEQUENTIAL = ("#482878", "#31688e", "#21918c", "#5ec962", "#e8d921")
CYCLIC = ("#2b78c2", "#12a89d", "#8fbf2f", "#f2a01f", "#d5451b", "#b04fa6", "#2b78c2")


@dataclass(frozen=True)
class Theme:
    background: str
    panel: str
    ink: str
    muted: str
    rule: str
    series: tuple[str, ...]  # for the lines of a chart; blue and orange are kept for classes


_OTHER_SERIES = (TEAL, "#8c6d31", "#d1608a", "#6a8f1f", "#6f6ae0", RED)
LIGHT = Theme(
    "#ffffff", "#f4f5f7", "#1d232a", "#5b6570", "#d3d7dc", ("#56616d", PURPLE, *_OTHER_SERIES)
)
DARK = Theme(
    "#16191d", "#22262c", "#e8eaed", "#a3abb5", "#3c424b", ("#aab2bc", "#c77fdc", *_OTHER_SERIES)
)


def rgb(colours: tuple[str, ...]) -> Array:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)


def categories(count: int) -> tuple[str, ...]:
    if count <= len(CATEGORIES):
        return CATEGORIES[:count]
    # Steps of the golden ratio keep the hues apart however many there are.
    spread = (
        colorsys.hls_to_rgb(at * 0.618 % 1, 0.38 + 0.12 * (at % 3), 0.7) for at in range(count)
    )
    return hexes(255 * np.array(list(spread)))


def hexes(colours: Array) -> tuple[str, ...]:
    return tuple("#" + bytes(colour).hex() for colour in colours.astype(np.uint8))


def distinct_colours(colours: Array) -> tuple[Array, Array]:
    """Each colour of (count, 3) bytes once, and where each given one stands among those."""
    packed = colours @ [1 << 16, 1 << 8, 1]  # one number for each colour is quicker to sort
    _, first, which = np.unique(packed, return_index=True, return_inverse=True)
    return colours[first], which


def ramp_colours(ramp: tuple[str, ...], steps: int) -> Array:
    positions = np.linspace(0, len(ramp) - 1, steps)
    stops = rgb(ramp)
    return np.column_stack(
        [np.interp(positions, range(len(ramp)), channel) for channel in stops.T]
    ).astype(np.uint8)


def shortened(text: str, length: int = 32) -> str:
    """One printable line of a user's text."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: length + 1])
    return line if len(line) <= length else line[: length - 1] + "…"


def told_apart(names: Sequence[str], length: int = 32) -> list[str]:
    """Each shortened. Those that would then read alike keep the part where they first differ."""
    short = [shortened(name, length) for name in names]
    alike = defaultdict(list)
    for at, text in enumerate(short):
        alike[text].append(at)
    for group in (group for group in alike.values() if len(group) > 1):
        shared = commonprefix([names[at] for at in group])
        start = max(shared.rfind(" ") + 1, len(shared) - length // 4)
        rests = told_apart([names[at][start:] for at in group], length) if start else None
        for at, rest in zip(group, rests or (), strict=False):
            short[at] = shortened(names[at], length // 2) + rest
    return short


def abbreviated(names: Sequence[str]) -> list[str]:
    """Many words, such as the months, by their first three letters if those tell them apart."""
    short = [name[:3] for name in names]
    is_clear = len(set(short)) == len(short) > 6 and all(map(str.isalpha, short))
    return short if is_clear else [shortened(name, 16) for name in names]


def number_text(number: float, reach: float) -> str:
    """With the digits that matter on a scale of length `reach`, and no exponent for years."""
    if not 1e-4 < reach < 1e7:
        return f"{number:z.3g}".replace("-", "−")
    magnitude = int(np.log10(reach) // 1)
    decimals = max(0, 2 - magnitude)
    text = f"{number:z.{decimals}f}".replace("-", "−")
    return text.rstrip("0").rstrip(".") if "." in text else text
