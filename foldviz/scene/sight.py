"""How a scene is seen, and the room for texts that this leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.scene.camera import axis_labels, to_picture
from foldviz.scene.room import Room
from foldviz.scene.scene import Scene
from foldviz.view import Camera

_MOST_ON_LINES = 240  # points along the curves: about one to a text height


@dataclass(frozen=True)
class Sight:
    """How a scene is seen. `low` and `high` are the corners of the visible area, and like the
    `text_height` and a point's `radius` they are in picture units. `blocked` (count, 4) holds the
    middle and half size of whatever else covers the picture, such as a legend."""

    camera: Camera
    low: Array
    high: Array
    text_height: float
    radius: float = 0.0
    blocked: Sequence[Array] = ()


class SceneRoom(Room):
    """The axes' own texts are already in it."""

    def __init__(self, scene: Scene, sight: Sight) -> None:
        self._box = scene.box
        self._camera = sight.camera
        self.text_height = sight.text_height
        low, high = np.array([sight.low, sight.high]) / sight.text_height
        super().__init__(low, high, self.places(_along_the_lines(scene)), bool(scene.thumbnails))
        self.taken = np.reshape(sight.blocked, (-1, 4)) / sight.text_height
        for label in axis_labels(scene.box, sight.camera):
            middle = label.place / sight.text_height + label.outward * label.gap
            self.block_text(label.text, middle, label.angle)

    def places(self, points: Array) -> Array:
        """From the scene into the picture, in text heights."""
        return to_picture(points, self._camera, self._box)[..., :2] / self.text_height


def _along_the_lines(scene: Scene) -> Array:
    """The means, and points on the curves and trails, which a label would rather not cover."""
    lines = [mesh.vertices for mesh in scene.meshes if mesh.opacity == 1]
    curves = np.vstack([np.zeros((0, 3)), *lines])
    trails = [mark.trail for mark in scene.marks if mark.trail is not None]
    parts = [curves] if scene.beads is None else [curves, scene.beads.points]
    return np.vstack([*(part[:: 1 + len(part) // _MOST_ON_LINES] for part in parts), *trails])
