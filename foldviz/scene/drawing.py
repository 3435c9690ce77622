"""PyVista drawing a scene. Points and colours are updated in place; no actor is rebuilt
for them."""

from typing import Any

import numpy as np
import pyvista

from foldviz.scene.camera import box_edges, magnification, orientation, point_size
from foldviz.scene.palette import Theme
from foldviz.scene.scene import Box, Mesh, Scene
from foldviz.values import Array
from foldviz.view import Camera

_DEPTH = 200.0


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
            point_shape="circle",
            reset_camera=False,
            render=False,
        )
        self.actor.mapper.SetInputData(self._mesh)
        self.actor.visibility = False
        self.count, self._colours = 0, np.zeros((0, 3), np.uint8)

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

    def show(self, visible: bool, size: float) -> None:
        self.actor.visibility = visible and self.count > 0
        self.actor.prop.point_size = size


class Drawing:
    def __init__(self, plotter: Any) -> None:
        self._plotter = plotter
        plotter.enable_parallel_projection()
        self._edges = pyvista.PolyData(
            np.zeros((24, 3), np.float32),
            lines=np.column_stack([np.full(12, 2), np.arange(24).reshape(12, 2)]),
        )
        self._frame = plotter.add_mesh(
            self._edges, lighting=False, reset_camera=False, render=False
        )
        self._whole, self._thin = Cloud(plotter), Cloud(plotter)
        self._mesh_actors: list[Any] = []
        self._waiting: tuple[Array, Array] | None = None
        self._box: Box | None = None
        self._thinned = False
        self._count = 0

    def set_theme(self, theme: Theme) -> None:
        self._plotter.set_background(theme.background)
        self._frame.prop.color = theme.rule

    def set_scene(self, scene: Scene | None) -> None:
        self._frame.visibility, meshes = scene is not None, scene.meshes if scene else ()
        if scene is None:
            for cloud in (self._whole, self._thin):
                cloud.show(False, 1)
        elif scene.box is not self._box:
            self._box, self._edges.points[:] = scene.box, box_edges(scene.box).reshape(-1, 3)
        for actor in self._mesh_actors:
            self._plotter.remove_actor(actor, render=False, reset_camera=False)
        self._mesh_actors = [self._add(mesh) for mesh in meshes]

    def set_points(self, points: Array, colours: Array, thinned: Array | None) -> None:
        """With `thinned`, the whole cloud is uploaded only when it is next shown."""
        self._thinned, self._count, self._waiting = (
            thinned is not None,
            len(points),
            (points, colours),
        )
        if thinned is not None:
            self._thin.update(points[thinned], colours[thinned])

    def aim(self, camera: Camera, box: Box, size: tuple[int, int], moving: bool) -> None:
        """`size` is the picture's, in device pixels."""
        thin = moving and self._thinned
        if not thin and self._waiting is not None:
            self._whole.update(*self._waiting)
            self._waiting = None
        shown, hidden = (self._thin, self._whole) if thin else (self._whole, self._thin)
        shown.show(
            True,
            max(1.0, point_size(self._count) * min(size) / 600 * (0.7 if self._mesh_actors else 1)),
        )
        hidden.show(False, 1)
        right, up, toward = orientation(camera)
        scale = magnification(camera, box)
        focus = -(camera.pan[0] * right + camera.pan[1] * up) / scale
        lens = self._plotter.renderer.GetActiveCamera()
        lens.SetFocalPoint(*focus)
        lens.SetPosition(*(focus + _DEPTH * toward))
        lens.SetViewUp(*up)
        lens.SetParallelScale(size[1] / min(size) / scale)
        lens.SetClippingRange(1, 2 * _DEPTH)

    def _add(self, mesh: Mesh) -> Any:
        surface = pyvista.PolyData.from_regular_faces(mesh.vertices, mesh.faces)
        return self._plotter.add_mesh(
            surface,
            color=mesh.colour,
            opacity=mesh.opacity,
            smooth_shading=mesh.opacity == 1,
            ambient=0.35,
            diffuse=0.7,
            show_edges=mesh.opacity < 1,
            edge_color=mesh.colour,
            reset_camera=False,
            render=False,
        )
