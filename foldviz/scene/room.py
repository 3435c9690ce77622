"""The room that a picture has for texts: what is taken, and which side of a point is free.

Lengths are in text heights.
"""

import unicodedata
from functools import lru_cache

import numpy as np

from foldviz.core.values import Array

_HALF_LINE = 0.62  # half the height of a label, with a little air above and below
_SIDE_AIR = 0.2  # kept free at each end of a label
_GAP = 0.12  # between a point's edge and its label
_PAST_A_THUMBNAIL = 1.2  # how much further off a label may stand among images
_ANGLES = np.radians(np.arange(0, 360, 30))
_SIDES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])  # where a label may stand
_CLEAR_OF_LINES = 1.2  # as a cosine: what it is worth to a side to cover no line
_NARROW = "ijlftrI.,:;'|!() “”"
_WIDE = "mwMW@%…—"


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """A little more than in any usual font, so that every medium can share one placement."""

    def width(letter: str) -> float:
        if letter in _WIDE or unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.42 if letter in _NARROW else 0.78 if letter.isupper() else 0.64

    return sum(map(width, text))


def half_size(text: str) -> Array:
    return np.array([text_width(text) / 2 + _SIDE_AIR, _HALF_LINE])


def _overlaps(middles: Array, halves: Array, boxes: Array) -> Array:
    """(middles, boxes). An axis at a time is several times as quick as both at once."""
    across, up = (
        np.abs(middles[:, [axis]] - boxes[:, axis]) < halves[:, [axis]] + boxes[:, 2 + axis]
        for axis in (0, 1)
    )
    return across & up


class Room:
    """The area from `low` to `high`, and the boxes in it that are taken. A text would rather not
    cover the places `avoided`. Where it `has_thumbnails`, a text may stand further off."""

    def __init__(
        self, low: Array, high: Array, avoided: Array, has_thumbnails: bool = False
    ) -> None:
        self.low = low
        self.high = high
        self.taken = np.zeros((0, 4))  # each box's middle and half size
        self._avoided = np.pad(avoided, ((0, 0), (0, 2)))  # as boxes of no size
        self._has_thumbnails = has_thumbnails

    def block_text(self, text: str, middle: Array, degrees: float) -> None:
        along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        reach = text_width(text) / 2
        steps = np.linspace(-reach, reach, int(2 * reach) + 2)
        self.block(middle + np.outer(steps, along), _HALF_LINE)

    def block(self, places: Array, radius: float) -> None:
        boxes = np.column_stack([places, np.full((len(places), 2), radius)])
        self.taken = np.vstack([self.taken, boxes])

    def holds(self, places: Array) -> Array:
        return ((places >= self.low) & (places <= self.high)).all(-1)

    def _are_free(self, middles: Array, halves: Array) -> Array:
        is_inside = self.holds(middles - halves) & self.holds(middles + halves)
        return is_inside & ~_overlaps(middles, halves, self.taken).any(1)

    def take_all(self, middles: Array, halves: Array) -> Array:
        """Which of these boxes are free, and clear of all those before them."""
        boxes = np.hstack([middles, halves])
        is_free = self._are_free(middles, halves)
        is_free &= ~np.tril(_overlaps(middles, halves, boxes), -1).any(1)
        self.taken = np.vstack([self.taken, boxes[is_free]])
        return is_free

    def take(self, text: str, place: Array, radius: float, toward: Array) -> Array | None:
        """The offset of the free side that points most nearly `toward`, if there is one."""
        half = half_size(text)
        clearance = half + radius + _GAP
        offsets = _SIDES / np.abs(_SIDES).max(1, keepdims=True) * clearance
        if self._has_thumbnails:  # one may lie on the point itself
            offsets = np.vstack([offsets, offsets + _PAST_A_THUMBNAIL * _SIDES])
        middles = place + offsets
        is_free = self._are_free(middles, half[None])
        if not is_free.any():
            return None
        facing = _SIDES @ toward / (np.linalg.norm(toward) + 1e-9)
        preference = np.append(facing, facing - 1)[: len(offsets)]
        covered = _overlaps(middles, half[None], self._avoided).sum(1)
        preference -= _CLEAR_OF_LINES * np.sqrt(covered)
        side = int(np.where(is_free, preference, -np.inf).argmax())
        self.taken = np.vstack([self.taken, [*middles[side], *half]])
        return offsets[side]
