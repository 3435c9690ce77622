"""PyVista drawing a scene. Points and colours are updated in place; no actor is rebuilt
for them."""

from typing import Any

import numpy as np
import pyvista

from foldviz.geometry.meshes import Mesh
from foldviz.palette import Theme
from foldviz.scene.camera import box_edges, magnification, orientation, point_size
from foldviz.scene.scene import Box, Scene
from foldviz.values import Array
from foldviz.view import Camera

_DEPTH = 200.0
_INSTALMENT = 110_000  # points that software OpenGL uploads and draws in about 50 ms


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


class Drawing:
    """A large cloud is drawn thinned. At rest, `fill_in` adds the rest of it a frame at a time,
    over what is already there, so that no one frame holds the window up."""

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
        self._first, self._instalments = Cloud(plotter), list[Cloud]()
        self._mesh_actors: list[Any] = []
        self._box: Box | None = None
        self._rest: list[tuple[Array, Array]] = []
        self._count = self._added = 0
        self._is_drawn = False
        self._renderer = plotter.renderer
        self._observer = self._renderer.AddObserver("EndEvent", self._note_drawn)

    @property
    def is_whole(self) -> bool:
        return self._added == len(self._rest)

    def close(self) -> None:
        self._renderer.RemoveObserver(self._observer)
        self._is_drawn = False  # so nothing more is filled in

    def set_theme(self, theme: Theme) -> None:
        self._plotter.set_background(theme.background)
        self._frame.prop.color = theme.rule

    def set_scene(self, scene: Scene | None) -> None:
        if scene is None:
            self._box = None
            self.set_points(np.zeros((0, 3)), np.zeros((0, 3)), None)
        elif scene.box is not self._box:
            self._box, self._edges.points[:] = scene.box, box_edges(scene.box).reshape(-1, 3)
        for actor in self._mesh_actors:
            self._plotter.remove_actor(actor, render=False, reset_camera=False)
        self._mesh_actors = [self._add(mesh) for mesh in (scene.meshes if scene else ())]
        self._start_afresh()

    def set_points(self, points: Array, colours: Array, thinned: Array | None) -> None:
        self._count, self._rest = len(points), []
        if thinned is not None:
            parts = -(-len(points) // _INSTALMENT)
            self._rest = [(points[at::parts], colours[at::parts]) for at in range(parts)]
            points, colours = points[thinned], colours[thinned]
        self._first.update(points, colours)

    def fill_in(self) -> bool:
        """Make the next frame add an instalment. False if none is left, or the last frame has not
        been drawn yet."""
        if self.is_whole or not self._is_drawn:
            return False
        if self._added == len(self._instalments):
            self._instalments.append(Cloud(self._plotter))
        cloud = self._instalments[self._added]
        cloud.update(*self._rest[self._added])
        cloud.actor.prop.point_size = self._first.actor.prop.point_size
        self._show_only([cloud.actor], over_last_frame=True)
        self._added += 1
        return True

    def _start_afresh(self) -> None:
        shown = [self._frame] * (self._box is not None) + [self._first.actor] * (self._count > 0)
        self._show_only(shown + self._mesh_actors, over_last_frame=False)
        self._added = 0

    def _show_only(self, shown: list[Any], over_last_frame: bool) -> None:
        clouds = (cloud.actor for cloud in (self._first, *self._instalments))
        for actor in (self._frame, *self._mesh_actors, *clouds):
            actor.SetVisibility(any(actor is one for one in shown))
        self._renderer.SetPreserveColorBuffer(over_last_frame)
        self._renderer.SetPreserveDepthBuffer(over_last_frame)
        self._is_drawn = False

    def _note_drawn(self, *_: Any) -> None:
        self._is_drawn = True

    def aim(self, camera: Camera, box: Box, height: float, unit: float) -> None:
        """The picture's `height`, and the length of its `unit`, are in device pixels."""
        self._start_afresh()
        diameter = point_size(self._count, bool(self._mesh_actors)) * unit / 300
        self._first.actor.prop.point_size = max(1.0, diameter)
        right, up, toward = orientation(camera)
        scale = magnification(camera, box)
        focus = -(camera.pan[0] * right + camera.pan[1] * up) / scale
        lens = self._renderer.GetActiveCamera()
        lens.SetFocalPoint(*focus)
        lens.SetPosition(*(focus + _DEPTH * toward))
        lens.SetViewUp(*up)
        lens.SetParallelScale(height / 2 / unit / scale)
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
