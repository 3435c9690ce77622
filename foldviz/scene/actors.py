"""The things that PyVista draws. Each is updated in place: no actor is rebuilt for a frame."""

from typing import Any

import numpy as np
import pyvista

from foldviz.core import palette
from foldviz.core.palette import LIGHT, Theme
from foldviz.core.values import Array
from foldviz.numerics.meshes import Mesh
from foldviz.scene.camera import back_edges
from foldviz.scene.lighting import SHADOW_CELLS, floor_colours, floor_corners, shadow
from foldviz.scene.scene import Box
from foldviz.scene.shaders import MESH, POINTS, shade
from foldviz.view import Camera

_QUIETLY = {"reset_camera": False, "render": False}


class Cloud:
    """One actor of points."""

    def __init__(self, plotter: Any) -> None:
        self._mesh = pyvista.PolyData(np.zeros((1, 3), np.float32))
        self._mesh["colours"] = np.zeros((1, 3), np.uint8)
        self.actor = plotter.add_mesh(
            self._mesh,
            scalars="colours",
            rgb=True,
            style="points",
            lighting=False,
            **_QUIETLY,
        )
        self.actor.mapper.SetInputData(self._mesh)
        self.actor.visibility = False
        shade(self.actor, POINTS)
        self.count = 0
        self._colours = np.zeros((0, 3), np.uint8)

    def update(self, points: Array, colours: Array) -> None:
        self.count = len(points)
        if not self.count:
            return
        if self.count != self._mesh.n_points:
            fresh = pyvista.PolyData()
            fresh.points = np.array(points, np.float32)
            # One cell for all the points: VTK draws it much faster than a cell for each.
            fresh.verts = np.append(self.count, np.arange(self.count))
            fresh["colours"] = np.array(colours)
            self._mesh.shallow_copy(fresh)
            self._colours = colours
            return
        self._mesh.points[:] = points
        if not np.array_equal(colours, self._colours):  # any write makes VTK upload them again
            self._mesh.point_data["colours"][:] = self._colours = colours


class Floor:
    """The floor of the box with the points' shadow on it, and the box's edges behind the points."""

    def __init__(self, plotter: Any) -> None:
        self._plane = pyvista.PolyData(np.zeros((4, 3), np.float32), [4, 0, 1, 2, 3])
        self._plane.active_texture_coordinates = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], "f")
        self._image = pyvista.ImageData(dimensions=(SHADOW_CELLS, SHADOW_CELLS, 1))
        self._image["colours"] = np.zeros((SHADOW_CELLS**2, 3), np.uint8)
        texture = pyvista.Texture(self._image)
        texture.interpolate = True
        texture.repeat = False
        self.actor = plotter.add_mesh(self._plane, texture=texture, lighting=False, **_QUIETLY)
        lines = np.column_stack([np.full(9, 2), np.arange(18).reshape(9, 2)])
        self._edges = pyvista.PolyData(np.zeros((18, 3), np.float32), lines=lines)
        self.edges = plotter.add_mesh(self._edges, lighting=False, **_QUIETLY)
        self.set_theme(LIGHT)

    def set_theme(self, theme: Theme) -> None:
        self.edges.prop.color = theme.rule
        self._shades = palette.ramp_colours(floor_colours(theme), 256)

    def cast(self, points: Array, box: Box) -> None:
        darkness = (255 * shadow(points, box)).astype(int).ravel()
        self._image.point_data["colours"][:] = self._shades[darkness]

    def aim(self, box: Box, camera: Camera) -> None:
        for mesh, points in (
            (self._plane, floor_corners(box)),
            (self._edges, back_edges(box, camera).reshape(-1, 3)),
        ):
            if not np.array_equal(mesh.points, points):
                mesh.points[:] = points


def mesh_actor(plotter: Any, mesh: Mesh) -> Any:
    surface = pyvista.PolyData.from_regular_faces(mesh.vertices, mesh.faces)
    surface["colours"] = palette.rgb((mesh.colour,)).repeat(len(mesh.vertices), axis=0)
    looks = {"scalars": "colours", "rgb": True, "opacity": mesh.opacity, "smooth_shading": True}
    actor = plotter.add_mesh(surface, **looks, **_QUIETLY)
    shade(actor, MESH)
    return actor
