"""Known shapes, for measuring what the search can find."""

import numpy as np

from foldviz.values import Array

PLANTED = ("fold", "xor", "shell", "ring", "link")


def planted_shape(name: str, labels: Array, chance: np.random.Generator, turns: int = 0) -> Array:
    """Noise-free points (rows, dimensions) of about unit spread that encode `labels`.

    `turns` is a ring's harmonic (4 by default) or a link's winding number (3).
    """
    count = len(labels)
    signs = chance.choice([-1.0, 1.0], (count, 2))
    angle = chance.uniform(0, 2 * np.pi, count)
    if name == "fold":
        return signs[:, :1] * np.where(labels == 1, chance.uniform(0, 0.4, count), 1.4)[:, None]
    if name == "xor":
        signs[:, 1] = signs[:, 0] * (2 * labels - 1)
        return signs * chance.uniform(0.5, 1.5, (count, 2))
    if name == "shell":
        sphere = chance.standard_normal((count, 3))
        radius = np.where(labels == 1, 1.0, 2.2) / np.linalg.norm(sphere, axis=1)
        return sphere * radius[:, None]
    if name == "ring":
        harmonic = turns or 4
        angle = (2 * chance.integers(harmonic, size=count) + labels) * np.pi / harmonic
        return 1.4 * np.column_stack([np.cos(angle), np.sin(angle)])
    twist = (turns or 3) * angle + np.pi * labels
    radius = 1.3 + 0.55 * np.cos(twist)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), 0.8 * np.sin(twist)])
