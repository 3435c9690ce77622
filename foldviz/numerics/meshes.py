"""Meshes for a loop's tube and a fold's surface."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.values import Array

_THIN = 0.01  # the radius, in scene units, below which a tube's facets hardly show
_SIDES = 12  # enough for a tube to look round
_THIN_SIDES = 5  # a thin tube looks round with fewer, and is cheaper to draw


@dataclass(frozen=True)
class Mesh:
    """Quadrilaterals: `faces` is (count, 4) indices into `vertices`. A tube also has the `spine`
    and `radius` that it was made from, which a web page draws far more quickly."""

    vertices: Array
    faces: Array
    colour: str
    opacity: float = 1.0
    spine: Array | None = None
    radius: float = 0.0


def sheet(grid: Array, colour: str, opacity: float = 1.0) -> Mesh:
    """From points on a grid (rows, columns, 3)."""
    index = np.arange(grid.shape[0] * grid.shape[1]).reshape(grid.shape[:2])
    corners = (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:])
    return Mesh(
        grid.reshape(-1, 3).astype(np.float32),
        np.stack(corners, -1).reshape(-1, 4),
        colour,
        opacity,
    )


def tube(curve: Array, radius: float, colour: str, is_closed: bool = True) -> Mesh:
    # PyVista's tubes would cost each exported figure 0.3 s to import, and they are triangle strips.
    closed = np.vstack([curve, curve[:1]]) if is_closed else curve
    tangents = np.gradient(closed, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12
    normal = np.array([0.53, 0.6, 0.6])  # oblique, so that no curve along an axis is parallel to it
    rings = []
    sides = _THIN_SIDES if radius < _THIN else _SIDES
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    for point, tangent in zip(closed, tangents, strict=True):
        normal = normal - tangent * (normal @ tangent)  # carried along, so the tube does not twist
        normal /= np.linalg.norm(normal) + 1e-12
        rings.append(
            point + radius * (np.cos(angles) * normal + np.sin(angles) * np.cross(tangent, normal))
        )
    return replace(sheet(np.array(rings), colour), spine=closed, radius=radius)


def sheet_where(grid: Array, levels: Array, colour: str, opacity: float) -> Mesh:
    """The part of a sheet on which `levels` (rows, columns) are positive, cut between its rows."""
    start = grid[:-1]
    end = grid[1:]
    low = levels[:-1, :, None]
    high = levels[1:, :, None]
    crossing = start + (end - start) * np.clip(low / (low - high + 1e-20), 0, 1)
    start = np.where(low > 0, start, crossing)
    end = np.where(high > 0, end, crossing)
    corners = np.stack([start[:, :-1], end[:, :-1], end[:, 1:], start[:, 1:]], axis=2)
    touched = ((low > 0) | (high > 0))[..., 0]
    vertices = corners[touched[:, :-1] | touched[:, 1:]].reshape(-1, 3).astype(np.float32)
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 4), colour, opacity)
