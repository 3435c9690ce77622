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
from foldviz.view import TYPED, View

_PROPORTIONS = (1.35, 0.72, 0.7)  # of the box's sides: widest across the fold, to show both walls
_OPACITY = 0.3  # of the surface, so that the points behind it stay visible
_RIM = 0.005  # in scene units, the radius of the thin tube that outlines the faint surface
_MOST_FITTED = 5000  # rows; a sample is enough for the quantiles that size the box


@dataclass(frozen=True)
class ReadOutSurface:
    """It lifts points from the box `flat` into `box`."""

    flat: Box
    box: Box
    followed: TargetLogit
    relief: float
    meshes: tuple[Mesh, ...] = ()

    @property
    def notice(self) -> str:
        if self.relief < 1:
            return f"Flattened. The model says “{self.followed.name}” where the sheet is orange."
        return (
            f"Height is the model's own logit: it says “{self.followed.name}” if that is positive."
        )

    def with_heights(self, points: Array, outputs: Array) -> Array:
        across, along, _ = self.flat.coordinates(points).T
        return np.column_stack([across, self.followed.score(outputs), along])

    def placed(self, coordinates: Array) -> Array:
        points = self.box.place(coordinates).astype(np.float32)
        floor = self.box.half[1]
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
    layout = lay_out(study, view)
    measured = surface_at(study, cell_key, view.output)
    followed = logit_to_show(study, cell_key, view.output)
    heights = measured.heights
    across, along = np.meshgrid(measured.across, measured.along, indexing="ij")
    grid = np.stack([across, heights, along], -1)
    first, second, _ = layout.box.names
    height = palette.shortened(followed.title) if relief == 1 else ""  # no scale holds otherwise
    names = (first, height, second)
    surface = ReadOutSurface(layout.box, layout.box, followed, relief)
    some = np.s_[:: 1 + len(layout.rows) // _MOST_FITTED]
    rows = surface.with_heights(layout.points[some], study.network.outputs()[layout.rows[some]])
    box = fit_box(names, np.vstack([grid.reshape(-1, 3), rows]), True).squeezed(_PROPORTIONS)
    surface = replace(surface, box=box)
    grid = surface.placed(grid)
    sides = ((-1, palette.BLUE), (1, palette.ORANGE))
    sheets = (sheet_where(grid, side * heights, colour, _OPACITY) for side, colour in sides)
    rim = np.vstack([grid[:, 0], grid[-1, 1:], grid[-2::-1, -1], grid[0, -2:0:-1]])
    meshes = (tube(rim, _RIM, palette.GREY), *(sheet for sheet in sheets if len(sheet.faces)))
    return replace(surface, meshes=meshes)


def lifted_mark(study: Study, view: View, surface: ReadOutSurface, mark: Mark) -> Mark:
    setting = () if mark.trail is None else view.patch.setting
    patch = replace(view.patch, scope=TYPED, setting=setting)
    patched = patched_outputs(study, replace(view, patch=patch))
    point = surface.lifted(mark.point[None], patched.after)
    if mark.trail is None:
        return replace(mark, point=point[0])
    origin = surface.lifted(mark.trail[:1], patched.before)
    return replace(mark, point=point[0], trail=np.vstack([origin, point]))
