"""Animations as sequences of charts, written as GIF or MP4."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from foldviz.core.errors import InputError, needing
from foldviz.core.values import Array
from foldviz.figures.canvas import Canvas, Chart
from foldviz.figures.kinds import ANIMATED, PICTURES
from foldviz.figures.lab_charts import history_of, training_chart
from foldviz.figures.patch_charts import draw_curve, relu_chart
from foldviz.figures.pictures import as_shown, as_steer, view_chart
from foldviz.figures.scene_drawing import draw_scene, draw_scenes, show_legend
from foldviz.figures.sweep_panels import draw_probabilities
from foldviz.questions.answers import answer_sweep
from foldviz.questions.moves import (
    tau_axis,
    value_axis_for,
)
from foldviz.questions.views import sweep_of, swept_in
from foldviz.scene.aligning import aligned, glided
from foldviz.scene.build import build_scene
from foldviz.scene.scene import Scene
from foldviz.study import Study
from foldviz.view import Camera, Patch, View

FRAMES_PER_SECOND = 12  # motion looks continuous, yet there are few frames to draw and store
_MOST_FRAMES = 60  # of a steer: five seconds
_DEGREES_PER_FRAME = 7.5  # so a full turn takes four seconds
_PATCH_FRAMES = 37  # about three seconds; an odd count puts a frame at the middle of the sweep
_GLIDE_STEPS = 6  # from one layer to the next: half a second
_PAUSE_FRAMES = 6  # at each layer: half a second
type FrameMaker = Callable[[], Chart]


def animation_frames(study: Study, view: View, kind: str, other: Study | None) -> list[FrameMaker]:
    if kind in PICTURES:
        view = as_shown(study, kind, view)
        chart = view_chart(study, view, other)
        turns = np.arange(0, 360, _DEGREES_PER_FRAME)
        return [partial(_turned, chart, view.camera, turn) for turn in turns]
    if kind in ("patch", "relu"):
        sweep = sweep_of(study, view)
        taus = np.linspace(sweep.tau.min(), sweep.tau.max(), _PATCH_FRAMES).tolist()
        if tau_axis(study, swept_in(study, view)).is_discrete:
            taus = sweep.tau.tolist()
        views = [replace(view, patch=Patch(sweep.kind, (tau,), view.patch.scope)) for tau in taus]
        make_frame = _patch_frame if kind == "patch" else relu_chart
        return [partial(make_frame, study, patched) for patched in views]
    if kind == "steering":
        view = as_steer(study, view)
        tau = answer_sweep(study, swept_in(study, view)).tau
        stops = tau[:: 1 + len(tau) // _MOST_FRAMES].tolist()
        return [partial(_steer_frame, study, view.with_patch(setting=(stop,))) for stop in stops]
    if kind == "layers":
        return list(_passage(study, replace(view, patch=Patch(), overlay=None)))
    if kind == "training":
        history = history_of(study)
        return [
            partial(training_chart, history[: at + 1], history[-1].step)
            for at in range(len(history))
        ]
    raise InputError(f"{kind} is a still figure. These move: {', '.join(ANIMATED)}.")


def _turned(chart: Chart, camera: Camera, degrees: float) -> Chart:
    looks = {"camera": replace(camera, azimuth=camera.azimuth + degrees), "turning": True}
    return replace(chart, draw=partial(chart.draw, **looks))


def _patch_frame(study: Study, view: View) -> Chart:
    scene = build_scene(study, view)
    sweep = sweep_of(study, view)
    tau = view.patch.setting[0]

    def draw(canvas: Canvas) -> None:
        cloud, curve = canvas.figure.subplots(1, 2, width_ratios=(3, 2))
        draw_scene(canvas, cloud, scene, view.camera, 5 / 3)
        show_legend(canvas, [cloud], scene.legend)
        draw_curve(canvas, curve, sweep)
        curve.plot(tau, np.interp(tau, sweep.tau, sweep.curve), "o", color=canvas.theme.ink)
        curve.set_xlabel("τ")

    return Chart(f"Patching {view.subject} at {view.layer}", scene.caption, draw, {})


def _steer_frame(study: Study, view: View) -> Chart:
    steer = swept_in(study, view)
    scene = build_scene(study, view)
    sweep = answer_sweep(study, steer)
    value_axis = value_axis_for(study, steer)

    def draw(canvas: Canvas) -> None:
        cloud, curves = canvas.figure.subplots(1, 2)
        draw_scene(canvas, cloud, scene, view.camera, 2)
        show_legend(canvas, [cloud], scene.legend)
        canvas.columns /= 2
        draw_probabilities(canvas, curves, sweep, steer, value_axis)
        canvas.columns *= 2
        canvas.level(curves, view.patch.setting[0], across=False)

    return Chart(f"Steering {steer.feature} at {view.layer}", scene.caption, draw, {})


def _passage(study: Study, view: View) -> Iterator[FrameMaker]:
    """Frames in which the points glide from each layer to the next, and pause there."""

    def frame(scene: Scene, layer: str) -> Chart:
        return Chart(
            layer,
            scene.caption,
            lambda canvas: draw_scenes(canvas, [scene], view.camera, turning=True),
            {},
        )

    previous = None
    for layer in study.layers:
        here = replace(view, layer=layer)
        scene = build_scene(study, here if previous is None else aligned(study, here, previous))
        if previous is not None:
            shares = (step / _GLIDE_STEPS for step in range(1, _GLIDE_STEPS))
            between = (glided(previous, scene, share) for share in shares)
            # The shape and the names belong to where the points will come to rest.
            bare = replace(scene, names=(), beads=None, meshes=(), has_faint_rows=False)
            yield from (partial(frame, replace(bare, points=points), layer) for points in between)
        yield from [partial(frame, scene, layer)] * _PAUSE_FRAMES
        previous = scene


def write_frames(path: Path, frames: Sequence[Array]) -> None:
    if path.suffix.lower() == ".gif":
        from PIL import Image

        first, *rest = (
            Image.fromarray(frame).quantize(128, Image.Quantize.FASTOCTREE) for frame in frames
        )
        first.save(
            path, save_all=True, append_images=rest, duration=1000 // FRAMES_PER_SECOND, loop=0
        )
        return
    with needing("imageio-ffmpeg", "An MP4"):
        import imageio_ffmpeg

    height, width = frames[0].shape[:2]
    has_odd_side = width % 2 or height % 2  # the more widely played yuv420p needs even sides
    writer = imageio_ffmpeg.write_frames(
        str(path),
        (width, height),
        fps=FRAMES_PER_SECOND,
        quality=7,
        macro_block_size=1,
        pix_fmt_out="yuv444p" if has_odd_side else "yuv420p",
        ffmpeg_log_level="error",
    )
    writer.send(None)
    for frame in frames:
        writer.send(np.ascontiguousarray(frame))
    writer.close()
