"""The link: each class is a closed loop, and the nearer loop tells the label."""

from dataclasses import replace

import numpy as np

from foldviz.geometry.linking import link_score, measure_link
from foldviz.geometry.loops import fit_loop, nearest, smoothed
from foldviz.geometry.readout import Readout, readout
from foldviz.probes.sample import Sample
from foldviz.values import Array


def fit_link(
    sample: Sample, axes: Array, names: tuple[str, str] = ("absent", "present")
) -> Readout:
    """Turn `axes` until the loops are thinnest, then measure the link on unseen rows.

    The held-out rows play no part here; they only confirm it later.
    """
    z, y = sample.x[sample.train], sample.y[sample.train]
    padding = ((0, 0), (0, 3 - axes.shape[1]))
    points = np.pad(z @ axes, padding)
    loops = [fit_loop(points[y == side]) for side in (0, 1)]
    if all(
        loop.length > 20 * loop.thickness and loop.opening > 3 * loop.thickness for loop in loops
    ):
        inverse = np.linalg.inv(z.T @ z + 1e-3 * len(z) * np.eye(z.shape[1])).astype(np.float32)
        for _ in range(5):
            on_loop, miss = np.empty_like(points), np.empty(len(points))
            for side, loop in enumerate(loops):
                index, miss[y == side] = nearest(points[y == side], loop.vertices)
                on_loop[y == side] = loop.vertices[index]
            goal = np.where(miss[:, None] < 3 * np.median(miss), on_loop, points)  # strays stay put
            axes = inverse @ (z.T @ goal[:, : axes.shape[1]].astype(np.float32))
            points = np.pad(z @ axes, padding)
            loops = [smoothed(loops[side].vertices, points[y == side], 12, 2) for side in (0, 1)]
    # Axes fitted on few rows flatter those rows, so wide layers are judged on the others.
    judged = sample.seen if len(z) > 20 * z.shape[1] else sample.validation
    linking = measure_link(sample.x[judged] @ axes, sample.y[judged], names)
    traced, centre = linking.loops or tuple(loops), np.zeros(axes.shape[1], np.float32)
    link = readout("link", sample, axes, centre, lambda x: link_score(x @ axes, traced))
    return replace(link, linking=linking, objection=linking.reason)
