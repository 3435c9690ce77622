"""Harder forms of each hidden shape, and their impostors. Each gives (points, labels)."""

import numpy as np


def _coins(rng, rows):
    return rng.random(rows) < 0.5


def _circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _blurred(points, rng, noise):
    return points + noise * rng.standard_normal(points.shape)


def _sphere(rng, rows):
    points = rng.standard_normal((rows, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _hopf(rng, labels, angles, noise):
    x, y = _circle(angles).T
    flat = np.column_stack([x, y, 0 * x])
    upright = np.column_stack([1 + x, 0 * x, y])
    return _blurred(np.where(labels[:, None], flat, upright), rng, noise), labels


def hopf_link(rng, rows):
    """Two round loops at right angles. From one side they are an XOR."""
    return _hopf(rng, _coins(rng, rows), rng.uniform(0, 2 * np.pi, rows), 0.08)


def open_hooks(rng, rows):
    """The same with the far quarter of each loop cut away, so nothing is linked."""
    labels = _coins(rng, rows)
    angles = rng.uniform(-0.75 * np.pi, 0.75 * np.pi, rows) + np.pi * ~labels
    return _hopf(rng, labels, angles, 0.06)


def steep_vee(rng, rows):
    """A V cut through a plain bell. Any steeper, and a linear probe would leave no gap."""
    across, up = rng.standard_normal((2, rows))
    slant = rng.uniform(0.4, 0.6)
    return np.column_stack([across, up]), np.abs(across) - slant * up > 0.75


def lopsided_fold(rng, rows):
    labels = _coins(rng, rows)
    wall = np.where(rng.random(rows) < 0.25, -2.1, 0.7)
    return _blurred(np.where(labels, 0, wall)[:, None], rng, 0.15), labels


def smooth_xor(rng, rows):
    points = rng.standard_normal((rows, 2))
    return points, points.prod(1) > 0


def xor_with_offsets(rng, rows):
    """Four corners that also differ along a third axis, as trained ones do."""
    signs = rng.choice([-1.0, 1.0], (rows, 2))
    third = signs @ rng.standard_normal(2) + 0.5 * rng.standard_normal(rows)
    return np.column_stack([_blurred(signs, rng, 0.25), third]), signs.prod(1) > 0


def smooth_shell(rng, rows):
    points = rng.standard_normal((rows, rng.integers(2, 5)))
    radius = np.linalg.norm(points, axis=1)
    return points, radius < np.median(radius)


def nested_circles(rng, rows):
    """Two loops in one plane: a shell, and no link."""
    labels = _coins(rng, rows)
    points = _circle(rng.uniform(0, 2 * np.pi, rows)) * np.where(labels, 1, 2)[:, None]
    return _blurred(points, rng, 0.1), labels


def ten_clusters(rng, rows):
    places = rng.integers(10, size=rows)
    return _blurred(_circle(places * np.pi / 5), rng, 0.05), places % 2 == 1


def smooth_ring(rng, rows):
    angles = rng.uniform(0, 2 * np.pi, rows)
    return _blurred(_circle(angles), rng, 0.05), np.cos(3 * angles) > 0


def striped_arc(rng, rows):
    """Labels that alternate along two thirds of a circle."""
    angles = rng.uniform(0, 4 * np.pi / 3, rows)
    return _blurred(_circle(angles), rng, 0.05), np.sin(4.5 * angles) > 0


def chequered_sphere(rng, rows):
    """Eight octants with no gap between them."""
    points = _sphere(rng, rows)
    return _blurred(points, rng, 0.03), points.prod(1) > 0


def quartered_sphere(rng, rows):
    points = _sphere(rng, rows)
    return _blurred(points, rng, 0.03), points[:, 0] * points[:, 1] > 0


def banded_sphere(rng, rows):
    """Four bands of latitude."""
    points = _sphere(rng, rows)
    return _blurred(points, rng, 0.03), np.floor(2 * points[:, 2]) % 2 == 1


def chessboard(rng, rows):
    """Four squares a side."""
    points = rng.uniform(0, 4, (rows, 2))
    return points, np.floor(points).sum(1) % 2 == 1


def bullseye(rng, rows):
    """Three circles, of which the middle one has the feature."""
    circles = rng.choice([1, 2, 2, 3], rows)
    points = _circle(rng.uniform(0, 2 * np.pi, rows)) * circles[:, None]
    return _blurred(points, rng, 0.1), circles == 2
