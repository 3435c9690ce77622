"""A fold as a surface: the second axis lies down, and the height is the model's own read-out."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.meshes import Mesh, sheet_where, tube
from foldviz.questions.cells import CellKey
from foldviz.questions.patches import logit_to_show, surface_at
from foldviz.questions.store import recent
from foldviz.questions.views import address_of, patched_outputs
from foldviz.scene.layout import fit_box, lay_out, without_looks
from foldviz.scene.scene import Box, Mark
from foldviz.study import Study
from foldviz.view import SELECTED, TYPED, View

_PROPORTIONS, _OPACITY, _RIM = (1.35, 0.72, 0.7), 0.3, 0.005


@dataclass(frozen=True)
class ReadOutSurface:
    """It lifts points from the box `flat` into `box`. `sign` turns the crease into the floor."""

    flat: Box
    box: Box
    followed: TargetLogit
    sign: int
    relief: float
    meshes: tuple[Mesh, ...] = ()

    @property
    def notice(self) -> str:
        side = "below" if self.sign < 0 else "above"
        height = "minus " * (self.sign < 0) + "the model's own logit"
        return f"Height is {height}: it says “{self.followed.name}” {side} 0."

    def with_heights(self, points: Array, outputs: Array) -> Array:
        across, along, _ = self.flat.coordinates(points).T
        return np.column_stack([across, self.sign * self.followed.score(outputs), along])

    def placed(self, coordinates: Array) -> Array:
        points, floor = self.box.place(coordinates).astype(np.float32), self.box.half[1]
        points[..., 1] = (points[..., 1] + floor) * self.relief - floor
        return points

    def lifted(self, points: Array, outputs: Array) -> Array:
        return self.placed(self.with_heights(points, outputs))


def surface_of(study: Study, view: View) -> ReadOutSurface:
    plain = without_looks(view)  # hiding a class must not move the rest
    plain = replace(plain, filter=replace(plain.filter, hidden=(), hidden_by=None))
    return _surface(study, plain, address_of(study, view), view.relief)


@recent(costly=False)
def _surface(study: Study, view: View, cell_key: CellKey, relief: float) -> ReadOutSurface:
    layout, found = lay_out(study, view), surface_at(study, cell_key, view.output)
    followed, heights = logit_to_show(study, cell_key, view.output), found.heights
    sign = -1 if heights[len(heights) // 2].mean() > heights.mean() else 1
    across, along = np.meshgrid(found.across, found.along, indexing="ij")
    grid, (first, second, _) = np.stack([across, sign * heights, along], -1), layout.box.names
    names = (first, f"{'−' * (sign < 0)}{palette.shortened(followed.title)}", second)
    surface = ReadOutSurface(layout.box, layout.box, followed, sign, relief)
    some = np.s_[:: 1 + len(layout.rows) // 5000]
    rows = surface.with_heights(layout.points[some], study.network.outputs()[layout.rows[some]])
    box = fit_box(names, np.vstack([grid.reshape(-1, 3), rows]), True).squeezed(_PROPORTIONS)
    surface = replace(surface, box=box)
    grid, sides = surface.placed(grid), ((-1, palette.BLUE), (1, palette.ORANGE))
    sheets = (sheet_where(grid, side * heights, colour, _OPACITY) for side, colour in sides)
    rim = np.vstack([grid[:, 0], grid[-1, 1:], grid[-2::-1, -1], grid[0, -2:0:-1]])
    meshes = (tube(rim, _RIM, palette.GREY), *(one for one in sheets if len(one.faces)))
    return replace(surface, meshes=meshes)


def lifted_mark(study: Study, view: View, surface: ReadOutSurface, mark: Mark) -> Mark:
    setting = () if view.patch.scope == SELECTED else view.patch.setting
    patch = replace(view.patch, scope=TYPED, setting=setting)
    outputs = patched_outputs(study, replace(view, patch=patch)).after
    return replace(mark, point=surface.lifted(mark.point[None], outputs)[0])
