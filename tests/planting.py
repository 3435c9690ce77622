"""Layers with a known answer, for tests and benchmarks."""

import numpy as np

import foldviz
from foldviz.find.hidden.sought import SHAPES


def planted_points(name, rng, rows, turns=0):
    """(points, labels), with a little noise."""
    labels, noise = rng.integers(2, size=rows), 0.1
    if name == "spiral":
        along = rng.uniform(0.5, 3 * np.pi, rows)
        turn = along + np.pi * labels
        points = np.column_stack([np.cos(turn), np.sin(turn)]) * along[:, None] / 4
    elif name == "stripes":
        points = rng.uniform(-1.8, 1.8, (rows, 1))
        labels, noise = np.floor(points[:, 0] / 0.6) % 2, 0.03
    elif name == "vee":
        up = rng.exponential(1, rows)
        across = rng.choice([-1, 1], rows) * (0.1 + 0.6 * up)
        points = np.column_stack(
            [across * np.where(labels, 0.4, 2), up * np.where(labels, 0.4, 2) + 1.2 * labels]
        )
    elif name == "parity":
        points, noise = rng.choice([-1.0, 1.0], (rows, turns)), 0.2
        labels = (points.prod(1) > 0).astype(int)
    elif name == "linear":
        points = 2.0 * labels[:, None]
    elif name == "noise":
        points = rng.standard_normal((rows, 1))
    else:
        points = next(one for one in SHAPES if one.name == name).planted(labels, rng, turns)
    return points + noise * rng.standard_normal(points.shape), labels


def planted(name, seed, width=64, rows=6000, turns=0):
    """A shape, rotated among noise: (layer, labels)."""
    rng = np.random.default_rng(seed)
    points, labels = planted_points(name, rng, rows, turns)
    layer = rng.standard_normal((rows, width))
    layer[:, : points.shape[1]] = points
    rotation = np.linalg.qr(rng.standard_normal((width, width)))[0]
    return (layer @ rotation).astype(np.float32), labels


def study_of(layer, labels, **options):
    return foldviz.from_arrays({"layer": layer}, {"y": labels}, device="cpu", **options)


def cell_of(layer, labels, **options):
    return study_of(layer, labels, **options).audit().cells[0]


def two_clouds(name, seed, rows=1500, noise=0.06):
    """Points in 3-D with labels; a number names a torus link with that linking number."""
    rng = np.random.default_rng(seed)
    labels, angle = rng.integers(2, size=rows), rng.uniform(0, 2 * np.pi, rows)
    side, zero = labels[:, None] == 1, np.zeros(rows)
    angle *= rng.uniform(0.5, 0.88) if name == "arcs" else 1
    twist = (name if isinstance(name, int) else 2) * angle + np.pi * labels
    radius = 2 + 0.8 * np.cos(twist)
    points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle), 0.8 * np.sin(twist)])
    if name == "shuffled":
        labels = rng.permutation(labels)
    elif name == "blobs":
        points = rng.standard_normal((rows, 3)) * rng.uniform(0.3, 2, 3) + 3 * side
    elif name == "shells":
        points = rng.standard_normal((rows, 3))
        points *= (1 + 1.5 * side) / np.linalg.norm(points, axis=1, keepdims=True)
    elif name == "touching":
        x, y = np.cos(angle), np.sin(angle)
        points = np.where(
            side, np.column_stack([x - 1, y, zero]), np.column_stack([x + 1, zero, y])
        )
    points = points + noise * rng.standard_normal(points.shape)
    return points @ np.linalg.qr(rng.standard_normal((3, 3)))[0], labels
