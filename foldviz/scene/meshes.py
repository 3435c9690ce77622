"""Meshes for a loop's tube and a fold's surface."""

import numpy as np

from foldviz.scene.scene import Mesh
from foldviz.values import Array

_AROUND = 8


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


def tube(loop: Array, radius: float, colour: str) -> Mesh:
    closed = np.vstack([loop, loop[:1]])
    tangents = np.gradient(closed, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12
    normal, rings = np.array([0.53, 0.6, 0.6]), []
    angles = np.linspace(0, 2 * np.pi, _AROUND + 1)[:, None]
    for point, tangent in zip(closed, tangents, strict=True):
        normal = normal - tangent * (normal @ tangent)  # carried along, so the tube does not twist
        normal /= np.linalg.norm(normal) + 1e-12
        rings.append(
            point + radius * (np.cos(angles) * normal + np.sin(angles) * np.cross(tangent, normal))
        )
    return sheet(np.array(rings), colour)
