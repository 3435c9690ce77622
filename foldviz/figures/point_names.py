"""A scene's marks and names in matplotlib, placed once the panel has its final size."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist

from foldviz.figures.canvas import Canvas
from foldviz.scene.labels import RING, TICK, Labelling, Name, PlacedMark, arrowhead, label_scene
from foldviz.scene.scene import Scene
from foldviz.scene.sight import Sight
from foldviz.view import Camera

# For each kind of mark, its marker, its width in font sizes, and whether it is hollow.
_MARKERS = {
    "typed": ("D", 0.95, False),
    "origin": ("D", 0.85, True),
    "token": ("o", 0.55, True),
}


class PointNames(Artist):
    """`unit` is a guess at the points to a picture unit, and `diameter` a named point's size.

    The names are chosen at once, so that fonts can be found for them. They are placed again on
    drawing, since the layout may since have shrunk the panel."""

    def __init__(
        self, canvas: Canvas, axes: Any, scene: Scene, camera: Camera, diameter: float, unit: float
    ) -> None:
        super().__init__()
        self._canvas = canvas
        self._panel = axes
        # A handle is a control, and means nothing on paper.
        marks = tuple(mark for mark in scene.marks if mark.kind != "handle")
        self._scene = replace(scene, marks=marks)
        self._camera = camera
        self._diameter = diameter
        chosen = label_scene(self._scene, self._sight(unit))
        self._names = chosen.names
        looks = {
            "ha": "center",
            "va": "center_baseline",
            "bbox": canvas.backing,
            "in_layout": False,
        }
        texts = {one.text for one in chosen.names} | {one.text for one in chosen.marks}
        self._texts = {text: axes.text(0, 0, text, visible=False, **looks) for text in texts}
        self.set_in_layout(False)

    def _sight(self, unit: float) -> Sight:
        low, high = np.transpose([self._panel.get_xlim(), self._panel.get_ylim()])
        return Sight(
            self._camera, low, high, self._canvas.font_size / unit, self._diameter / 2 / unit
        )

    def draw(self, renderer: Any) -> None:
        start, end = self._panel.transData.transform([(0, 0), (1, 0)])
        sight = self._sight((end[0] - start[0]) * 72 / self._canvas.figure.dpi)
        labelling = label_scene(self._scene, sight, self._names)
        for artist in self._outlines(labelling, sight.text_height):
            artist.set(figure=self._canvas.figure, transform=self._panel.transData)
            artist.set_clip_box(self._panel.bbox)
            artist.draw(renderer)
        labels: list[Name | PlacedMark] = [*labelling.names, *labelling.marks]
        for one in labels:
            if one.offset is not None and one.text in self._texts:
                text = self._texts[one.text]
                text.set(position=one.place + one.offset * sight.text_height, visible=True)
                text.draw(renderer)
                text.set_visible(False)

    def _outlines(self, labelling: Labelling, text_height: float) -> list[Any]:
        from matplotlib.lines import Line2D
        from matplotlib.patches import Polygon

        theme = self._canvas.theme
        size = self._canvas.font_size
        pins: dict[str, Any] = {
            RING: {"ms": max(self._diameter, size / 3), "mfc": "none", "mec": theme.ink},
            TICK: {"ms": size / 2, "mfc": theme.ink, "mec": theme.background},
        }
        artists: list[Any] = []
        for pin, looks in pins.items():
            places = np.reshape(
                [name.place for name in labelling.names if name.pin == pin], (-1, 2)
            )
            artists.append(Line2D(*places.T, marker="o", ls="", mew=size / 12, **looks))
        for placed in labelling.marks:
            if placed.trail is not None:
                has_head = placed.mark.kind == "typed"
                width = size / (6 if has_head else 14)
                artists.append(Line2D(*placed.trail.T, color=theme.ink, lw=width))
                if has_head and len(head := arrowhead(placed.trail, text_height)):
                    artists.append(Polygon(head, color=theme.ink))
        for placed in reversed(labelling.marks):
            marker, width, is_hollow = _MARKERS[placed.mark.kind]
            face, edge = (
                (theme.background, theme.ink) if is_hollow else (theme.ink, theme.background)
            )
            x, y = placed.place
            artists.append(
                Line2D([x], [y], marker=marker, ms=width * size, mfc=face, mec=edge, mew=size / 9)
            )
        return artists
