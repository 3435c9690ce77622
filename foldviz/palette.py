"""Colours that stay apart under colour blindness, in hue and in lightness."""

import colorsys
from dataclasses import dataclass

import numpy as np

from foldviz.values import Array

BLUE, ORANGE, GREY, GREEN, RED, PURPLE = (
    "#2b78c2",
    "#f2a01f",
    "#a3a8ae",
    "#009e73",
    "#d5451b",
    "#b565a7",
)
CATEGORIES = (
    BLUE,
    ORANGE,
    GREEN,
    RED,
    PURPLE,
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


LIGHT = Theme("#ffffff", "#f4f5f7", "#1d232a", "#5b6570", "#d3d7dc")
DARK = Theme("#16191d", "#22262c", "#e8eaed", "#a3abb5", "#3c424b")


def rgb(colours: tuple[str, ...]) -> Array:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)


def categories(count: int) -> tuple[str, ...]:
    if count <= len(CATEGORIES):
        return CATEGORIES[:count]
    spread = (
        colorsys.hls_to_rgb(at * 0.618 % 1, 0.38 + 0.12 * (at % 3), 0.7) for at in range(count)
    )
    return hexes(255 * np.array(list(spread)))


def hexes(colours: Array) -> tuple[str, ...]:
    return tuple("#" + bytes(colour).hex() for colour in colours.astype(np.uint8))


def ramp_colours(ramp: tuple[str, ...], steps: int) -> Array:
    places, stops = np.linspace(0, len(ramp) - 1, steps), rgb(ramp)
    return np.column_stack(
        [np.interp(places, range(len(ramp)), channel) for channel in stops.T]
    ).astype(np.uint8)


def shortened(text: str, length: int = 32) -> str:
    """One printable line of a user's text."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: length + 1])
    return line if len(line) <= length else line[: length - 1] + "…"
