"""Where the camera puts things. Picture coordinates run from -1 to 1 across the shorter side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from foldviz.core import palette
from foldviz.core.ticks import ticks
from foldviz.core.values import Array
from foldviz.scene.scene import Box
from foldviz.view import Camera

_SHORTEST_NAMED = 0.2  # in picture units at zoom 1; a shorter axis points almost at the viewer
_SHORTEST_WITH_TICKS = 0.4  # in picture units; on a shorter axis the numbers would collide
# (12, 2, 3): the two ends of each edge of the cube from -1 to 1, four edges along each axis.
_CUBE_EDGES = np.array(
    [
        [np.insert(signs, axis, end) for end in (-1, 1)]
        for axis in range(3)
        for signs in product((-1, 1), repeat=2)
    ]
)


@dataclass(frozen=True)
class Label:
    """Text at `place`, pushed `gap` text heights in the `outward` direction."""

    text: str
    place: Array
    outward: Array
    gap: float
    angle: float = 0.0
    is_title: bool = False


@lru_cache(maxsize=4)
def orientation(camera: Camera) -> Array:
    """Rows: the directions right, up and toward the viewer."""
    turn, tilt = np.radians([camera.azimuth, camera.elevation])
    right = np.array([np.cos(turn), 0, -np.sin(turn)])
    toward = np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)])
    return np.array([right, np.cross(toward, right), toward], np.float32)


def magnification(camera: Camera, box: Box) -> float:
    """Picture units to a scene unit: at zoom 1 the box fits, with room for labels at its sides."""
    diagonal = np.linalg.norm(box.half)
    across = np.linalg.norm(box.half[::2])
    return camera.zoom / float(max(1.35, diagonal / 1.04, across / 0.79))


def to_picture(points: Array, camera: Camera, box: Box) -> Array:
    """(points, 3): right, up, and nearness to the viewer."""
    projection = orientation(camera).T * magnification(camera, box)
    return points @ projection + np.array([*camera.pan, 0], np.float32)


def box_edges(box: Box) -> Array:
    """(12, 2, 3): four edges along each axis."""
    return (_CUBE_EDGES * box.half).astype(np.float32)


@lru_cache(maxsize=4)
def axis_labels(box: Box, camera: Camera) -> list[Label]:
    """Each axis is labelled on its lowest or leftmost edge, unless it points at the viewer."""
    labels: list[Label] = []
    if not box.is_drawn:
        return labels
    edges = to_picture(box_edges(box), camera, box)[..., :2].reshape(3, 4, 2, 2)
    for axis, (name, parallel) in enumerate(zip(box.names, edges, strict=True)):
        along = parallel[0, 1] - parallel[0, 0]
        length = float(np.linalg.norm(along))
        if not name or length < _SHORTEST_NAMED * camera.zoom:
            continue
        outward = np.array([along[1], -along[0]]) / length
        wanted_side = [-1, -0.3] if axis == 1 else [0.01, -1]  # left if upright, otherwise below
        if outward @ wanted_side < 0:
            outward *= -1
        start, end = parallel[(parallel.mean(1) @ outward).argmax()]
        has_ticks = box.has_ticks and length > _SHORTEST_WITH_TICKS
        low, high = box.coordinates(np.array([-box.half, box.half]))[:, axis]
        for tick in ticks(low, high, 2 + int(4 * min(length, 1))) if has_ticks else ():
            labels.append(
                Label(
                    palette.number_text(tick, high - low),
                    start + (end - start) * (tick - low) / (high - low),
                    outward,
                    1.1,
                )
            )
        # Within a quarter turn of level, so that the name is never upside down.
        angle = (np.degrees(np.arctan2(along[1], along[0])) + 89) % 180 - 89
        gap = 3.0 if has_ticks else 1.3
        labels.append(Label(name, (start + end) / 2, outward, gap, float(angle), is_title=True))
    return labels


def back_edges(box: Box, camera: Camera) -> Array:
    """(9, 2, 3): the box's edges, except the three that meet at the corner nearest the viewer."""
    nearest = np.where(orientation(camera)[2] >= 0, 1, -1)
    return box_edges(box)[~(nearest == _CUBE_EDGES).all(2).any(1)]


def framing(
    box: Box, cameras: Sequence[Camera], room: Array, text_height: float
) -> tuple[Array, float, Array]:
    """Fit the box and its labels into `room` (width, height), as seen from each of the cameras.

    Returns the middle of the picture, the length of a picture unit, and the width and height that
    they then take. Zoom and pan are ignored.
    """
    anchors = []
    offsets = []
    for camera in (Camera(given.azimuth, given.elevation) for given in cameras):
        anchors.append(to_picture(box_edges(box), camera, box)[..., :2].reshape(-1, 2))
        offsets.append(np.zeros_like(anchors[-1]))
        for label in axis_labels(box, camera):
            along = np.array([np.cos(np.radians(label.angle)), np.sin(np.radians(label.angle))])
            ends = np.outer([-1, 1], along) * 0.3 * len(label.text)
            anchors.append(np.tile(label.place, (2, 1)))
            offsets.append((label.outward * label.gap + ends) * text_height)
    place = np.vstack(anchors)
    offset = np.vstack(offsets)
    unit = float(room.min())
    for _ in range(8):  # text does not shrink with the rest, so the unit is found by iteration
        spread = np.ptp(place * unit + offset, axis=0) + 2 * text_height
        unit = float(np.clip(unit * (room / spread).min(), room.min() / 6, room.max()))
    reached = place + offset / unit
    return (reached.min(0) + reached.max(0)) / 2, unit, spread
