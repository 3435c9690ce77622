"""Turning a shape's axes, so that its values read as on a dial or along a line of text."""

from dataclasses import replace

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.curve import wave
from foldviz.numerics.frames import Frame


def as_dial(frame: Frame, points: Array, values: Array, period: float) -> Frame:
    """The circle of this period faces the viewer, and runs clockwise from 0 at the top."""
    return _facing(frame, points, wave(values, period)[:, ::-1], 2)


def as_arch(frame: Frame, points: Array, values: Array) -> Frame:
    """The values rise from left to right, and the middle ones lie highest."""
    along = np.linspace(-1, 1, len(values))[values.argsort().argsort()]
    return _facing(frame, points, np.column_stack([along, -(along**2)]), 2)


def as_map(frame: Frame, points: Array, pairs: Array) -> Frame:
    """The number with the wider range, such as longitude, rises to the right; the other upward."""
    wider_first = pairs[:, np.argsort(-np.ptp(pairs, axis=0), kind="stable")]
    return _facing(frame, points, wider_first / wider_first.std(0), 3)


def as_clock_face(plane: Frame) -> Frame:
    """From a period's cosine, sine and trend: its circle runs clockwise from the top."""
    return _reordered(plane, [1, 0, 2])


def as_spring(plane: Frame) -> Frame:
    """From the same: the trend runs from left to right, through the circle."""
    return _reordered(plane, [2, 0, 1])


def _reordered(frame: Frame, order: list[int]) -> Frame:
    order = [axis for axis in order if axis < len(frame.names)]
    return replace(frame, read=frame.read[:, order], names=tuple(frame.names[at] for at in order))


def _facing(frame: Frame, points: Array, wanted: Array, most_axes: int) -> Frame:
    """The rotation or reflection that brings the first two coordinates of the `points` closest to
    `wanted`. It changes no distance, and mixes only the first of the shape's own axes."""
    first_word = frame.names[0].split()[0]
    count = sum(name.startswith(first_word) for name in frame.names[:most_axes])
    own = points[:, :count] - points[:, :count].mean(0)
    left, _, right = np.linalg.svd(own.T @ (wanted - wanted.mean(0))[:, :count])
    turn = np.eye(len(frame.names))
    turn[:count, :count] = left
    turn[:count, : len(right)] = left[:, : len(right)] @ right
    if count == 3 and np.linalg.det(turn) < 0:  # a fixed sign, so that the picture repeats
        turn[:, 2] *= -1
    return replace(frame, read=(frame.read @ turn).astype(np.float32))
