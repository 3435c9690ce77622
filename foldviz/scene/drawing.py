"""PyVista drawing a scene: cheaply while it moves, and then a frame at a time in full."""

import math
from typing import Any

import numpy as np

from foldviz.core.palette import LIGHT, Theme
from foldviz.core.values import Array
from foldviz.numerics.meshes import Mesh
from foldviz.scene.actors import Cloud, Floor, mesh_actor
from foldviz.scene.camera import magnification, orientation
from foldviz.scene.lighting import HAZE, casting, depth_reach, has_floor
from foldviz.scene.scene import REFERENCE_SIDE, Scene
from foldviz.scene.shaders import DISTANCE, HARD_EDGE, set_background, set_uniforms
from foldviz.view import Camera

_INSTALMENT = 110_000  # points that software OpenGL uploads and draws in about 50 ms
_LEAST_RELIEF = 1.5  # a diameter in pixels; smaller points show no roundness, so are drawn flat
_FULL_RELIEF = 4.0  # the diameter in pixels from which a point has room for its full shading


class Drawing:
    """A large cloud is first drawn as a sample. Each call of `fill_in` then adds a part of it over
    the last frame, so that no one frame holds the window up. For a small cloud, `fill_in` draws one
    more frame with smooth edges."""

    def __init__(self, plotter: Any) -> None:
        self._plotter = plotter
        self._renderer = plotter.renderer
        self._theme = LIGHT
        plotter.enable_parallel_projection()
        plotter.render_window.LineSmoothingOn()
        self._renderer.SetUseOIT(False)  # plain blending is several times as quick
        self._floor = Floor(plotter)
        self._ghost = Cloud(plotter)
        self._first = Cloud(plotter)
        self._beads = Cloud(plotter)
        self._instalments: list[Cloud] = []
        self._meshes: list[tuple[Mesh, Any]] = []
        self._scene: Scene | None = None
        self._points = self._colours = np.zeros((0, 3))
        self._rest: list[tuple[Array, Array]] = []
        self._camera = Camera()
        self._diameter = 1.0
        self._added = 0
        self._is_drawn = False
        self._observer = self._renderer.AddObserver("EndEvent", self._note_drawn)

    @property
    def is_whole(self) -> bool:
        return self._scene is None or self._added >= max(1, len(self._rest))

    def close(self) -> None:
        self._renderer.RemoveObserver(self._observer)
        self._is_drawn = False  # so nothing more is filled in

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._plotter.set_background(theme.background)
        self._floor.set_theme(theme)

    def set_scene(self, scene: Scene | None) -> None:
        self._scene = scene
        meshes = scene.meshes if scene else ()
        if list(map(id, meshes)) != [id(mesh) for mesh, _ in self._meshes]:
            for _, actor in self._meshes:
                self._plotter.remove_actor(actor, render=False, reset_camera=False)
            self._meshes = [(mesh, mesh_actor(self._plotter, mesh)) for mesh in meshes]
        if scene is None:
            self._show_only([], over_last_frame=False)
            return
        if scene.ghost is not None:
            self._ghost.update(scene.ghost.points, scene.ghost.colours)
        if scene.beads is not None:
            self._beads.update(scene.beads.points, scene.bead_colours)

    def set_points(self, points: Array, colours: Array) -> None:
        assert self._scene is not None
        self._rest = []
        subsample = self._scene.subsample
        self._floor.cast(casting(self._scene, points), self._scene.box)
        if subsample is not None:
            parts = math.ceil(len(points) / _INSTALMENT)
            self._rest = [(points[at::parts], colours[at::parts]) for at in range(parts)]
            points, colours = points[subsample], colours[subsample]
        self._points, self._colours = points, colours
        self._first.update(points, colours)

    def aim(self, camera: Camera, middle: Array, unit: float, height: float, side: float) -> None:
        """`middle` is the place in the picture to centre on. The length of a picture `unit`, its
        `height` and its shorter `side` are in device pixels."""
        scene = self._scene
        right, up, toward = orientation(camera)
        assert scene is not None
        self._camera = camera
        self._added = 0
        self._diameter = max(1.0, scene.point_size * side / REFERENCE_SIDE)
        scale = magnification(camera, scene.box)
        across, above = middle - camera.pan
        focus = (across * right + above * up) / scale
        lens = self._renderer.GetActiveCamera()
        lens.SetFocalPoint(*focus)
        lens.SetPosition(*(focus + DISTANCE * toward))
        lens.SetViewUp(*up)
        lens.SetParallelScale(height / 2 / unit / scale)
        lens.SetClippingRange(1, 2 * DISTANCE)
        self._floor.aim(scene.box, camera)
        # With no perspective, pushing these away puts them behind all else without moving them.
        for share, actor in enumerate((self._ghost.actor, self._floor.edges, self._floor.actor), 1):
            actor.SetPosition(*(-share * DISTANCE / 4 * toward))
        self._style_rows(self._first)
        self._style(self._ghost, self._diameter, scene.ghost.opacity if scene.ghost else 1)
        set_uniforms(self._ghost.actor, relief=0, haze=0)
        for mesh, actor in self._meshes:
            self._light(actor, 1 if mesh.opacity == 1 else 0.5)
        shown = [actor for _, actor in self._meshes]
        if scene.beads is not None:
            self._style(self._beads, scene.bead_size * side / REFERENCE_SIDE, 1)
            shown.append(self._beads.actor)
        if scene.box.is_drawn:
            shown.append(self._floor.edges)
        if has_floor(scene.box, camera):
            shown.append(self._floor.actor)
        if scene.ghost:
            shown.append(self._ghost.actor)
        if len(self._points):
            shown.append(self._first.actor)
        self._show_only(shown, over_last_frame=False)
        self._renderer.SetUseFXAA(False)

    def fill_in(self) -> bool:
        """Make the next frame add to the picture. False if nothing is left to add, or the last
        frame has not been drawn yet."""
        if self.is_whole or not self._is_drawn or self._scene is None:
            return False
        if self._rest:
            if self._added == len(self._instalments):
                self._instalments.append(Cloud(self._plotter))
            cloud = self._instalments[self._added]
            cloud.update(*self._rest[self._added])
            self._style_rows(cloud)
            self._show_only([cloud.actor], over_last_frame=True)
        else:
            order = np.argsort(self._points @ orientation(self._camera)[2])
            self._first.update(self._points[order], self._colours[order])
            for cloud in (self._first, self._ghost):
                cloud.actor.prop.point_size = self._diameter + 1
                set_uniforms(cloud.actor, sharpness=(self._diameter + 1) / 2)
            self._renderer.SetUseFXAA(bool(self._meshes))
        self._added += 1
        return True

    def _style_rows(self, cloud: Cloud) -> None:
        scene = self._scene
        assert scene is not None
        self._style(cloud, self._diameter, scene.row_opacity)
        behind = DISTANCE / 8 if scene.has_faint_rows else 0
        cloud.actor.SetPosition(*(-behind * orientation(self._camera)[2]))
        if scene.has_faint_rows:
            set_uniforms(cloud.actor, relief=0, haze=0)

    def _style(self, cloud: Cloud, diameter: float, opacity: float) -> None:
        cloud.actor.prop.SetPointSize(diameter)
        cloud.actor.prop.SetOpacity(opacity)
        self._light(cloud.actor, np.interp(diameter, (_LEAST_RELIEF, _FULL_RELIEF), (0, 1)))
        set_uniforms(cloud.actor, sharpness=HARD_EDGE)

    def _light(self, actor: Any, relief: float) -> None:
        assert self._scene is not None
        reach = depth_reach(self._scene.box, self._camera)
        if self._camera.flat:
            set_uniforms(actor, reach=reach, haze=0, relief=0)
        else:
            set_uniforms(actor, reach=reach, haze=HAZE, relief=relief)
        set_background(actor, self._theme)

    def _show_only(self, shown: list[Any], over_last_frame: bool) -> None:
        clouds = (self._first, self._ghost, self._beads, *self._instalments)
        meshes = (actor for _, actor in self._meshes)
        for actor in (
            self._floor.actor,
            self._floor.edges,
            *meshes,
            *(one.actor for one in clouds),
        ):
            actor.SetVisibility(any(actor is wanted for wanted in shown))
        self._renderer.SetPreserveColorBuffer(over_last_frame)
        self._renderer.SetPreserveDepthBuffer(over_last_frame)
        self._is_drawn = False

    def _note_drawn(self, *_: Any) -> None:
        self._is_drawn = True
