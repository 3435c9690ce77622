"""The ways to overwrite a feature's coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.models.protocol import Edit
from foldviz.numerics.frames import Subspace, project

AXIS, RAW, MAGNITUDE, ANGLE, RADIUS, POINT = "axis", "raw", "magnitude", "angle", "radius", "point"


@dataclass(frozen=True)
class EditKind:
    """`measure` reads τ off coordinates (rows, size); `move` gives them the value τ."""

    title: str
    unit: str
    limits: tuple[float, float]
    fewest_axes: int
    measure: Callable[[Array, Subspace], Array]
    move: Callable[[Array, Subspace, float], Array]


def _set_first(along: Array, value: Array | float) -> Array:
    moved = along.copy()
    moved[:, 0] = value
    return moved


def _set_angle(along: Array, _: Subspace, angle: float) -> Array:
    moved = along.copy()
    moved[:, :2] = np.hypot(along[:, :1], along[:, 1:2]) * [np.cos(angle), np.sin(angle)]
    return moved


def _radii(along: Array, space: Subspace) -> Array:
    return np.linalg.norm(along, axis=1) / (np.linalg.norm(space.spread) + 1e-12)


def _first(along: Array, space: Subspace) -> Array:
    return along[:, 0] / (space.spread[0] + 1e-12)


def _along_first(title: str) -> EditKind:
    return EditKind(
        title,
        "standard deviations from the centre",
        (-3, 3),
        1,
        _first,
        lambda along, space, tau: _set_first(along, tau * space.spread[0]),
    )


KINDS = {
    AXIS: _along_first("Along the axis"),
    RAW: _along_first("Along the raw eigenvector"),
    MAGNITUDE: EditKind(
        "Magnitude, sign kept",
        "standard deviations, sign kept",
        (0, 3),
        1,
        lambda along, space: np.abs(_first(along, space)),
        lambda along, space, tau: _set_first(
            along, np.copysign(tau * space.spread[0], along[:, 0])
        ),
    ),
    ANGLE: EditKind(
        "Angle",
        "angle in radians",
        (-np.pi, np.pi),
        2,
        lambda along, _: np.arctan2(along[:, 1], along[:, 0]),
        _set_angle,
    ),
    RADIUS: EditKind(
        "Radius",
        "radius, where 1 is typical",
        (0, 2),
        2,
        _radii,
        lambda along, space, tau: along * (tau / (_radii(along, space) + 1e-12))[:, None],
    ),
}


def displacement(kind: str, space: Subspace, along: Array, setting: Sequence[float]) -> Array:
    """How far each row's coordinates move. `setting` is (τ,), or for `POINT` the coordinates."""
    if kind == POINT:
        if len(setting) > space.size:
            raise InputError(f"The subspace has {space.size} axes, not {len(setting)}.")
        moved = along.copy()
        moved[:, : len(setting)] = setting
    else:
        moved = KINDS[kind].move(along, space, setting[0])
    return (moved - along).astype(np.float32)


def make_edit(
    kind: str, space: Subspace, settings: Sequence[Sequence[float]], write: Array | None = None
) -> Edit:
    """One version for each setting. Another `write` sends the same moves elsewhere, as a
    control."""

    def edit(x: Array) -> Array:
        along = project(x, space)
        moves = np.array([displacement(kind, space, along, setting) for setting in settings])
        directions = space.write if write is None else write
        # NumPy's matrix product is slow when its inner side is 1.
        change = moves * directions if len(directions) == 1 else moves @ directions
        return np.add(change, x, out=change if change.dtype == x.dtype else None)

    return edit


def random_writes(x: Array, space: Subspace, count: int) -> Array:
    """(count, size, units): directions as long as the real ones, in which the data varies,
    that leave the feature's coordinates alone."""
    centred = x - x.mean(0)
    rest = centred - centred @ space.read @ space.write
    if np.abs(rest).max() < 1e-4 * np.abs(centred).max():  # the subspace is the whole layer
        rest = 0 * rest
    mixed = np.random.default_rng(0).standard_normal((count, space.size, len(x)), np.float32) @ rest
    lengths = np.linalg.norm(space.write, axis=1, keepdims=True)
    return mixed * lengths / (np.linalg.norm(mixed, axis=2, keepdims=True) + 1e-20)
