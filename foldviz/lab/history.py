"""Snapshots of a head in training: the cloud as it takes its shape, and what probes read."""

from dataclasses import replace

import numpy as np

from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array, value
from foldviz.models.mlp import Mlp
from foldviz.numerics.moments import gradient_axes
from foldviz.numerics.probes.grid import probe_layer
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.whitened import whiten

HISTORY = "training.zip"
_MOST_POINTS = 900  # in each snapshot: enough to show a shape, in a file that holds dozens
_MOST_GRADIENTS = 500  # rows; a sample is enough to find three axes, and this runs in training


@value("Snapshot")
class Snapshot:
    step: int
    feature: str
    points: Array
    labels: Array
    linear: float
    nonlinear: float
    accuracy: float


@np.errstate(over="ignore", invalid="ignore")  # a run that diverges says so at its next step
def take_snapshot(
    mlp: Mlp,
    depth: int,
    output: int,
    inputs: Sample,
    step: int,
    feature: str,
    previous: Snapshot | None,
) -> Snapshot:
    """`inputs` has one feature. The axes follow the model's gradients, and are signed to match
    `previous`, so that the cloud does not flip between frames."""
    sample = replace(inputs, x=mlp.run(inputs.x, 0, depth))
    probes = probe_layer(sample)[0]
    layer = whiten(sample)
    labels = sample.y[sample.test]
    x, z = sample.x[sample.train], layer.z[sample.train]
    output_weights = np.eye(len(mlp.biases[-1]))[[output]]
    gradients = mlp.gradients(x[:_MOST_GRADIENTS], depth, output_weights)
    if layer.dimensions:
        whitened_gradients = np.atleast_2d(gradients) @ (x - layer.mean).T @ z
        axes = gradient_axes(whitened_gradients, 3)
    else:  # a constant layer has no axes
        axes = z[:0].T
    points = layer.z[sample.test][:_MOST_POINTS] @ axes
    points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
    if previous is not None:
        points *= np.where((points * previous.points).sum(0) < 0, -1, 1)
    logits = mlp.run(sample.x[sample.test], depth)[:, output]
    return Snapshot(
        step,
        feature,
        points.clip(-4, 4).astype(np.float16),
        labels[:_MOST_POINTS].astype(np.int8),
        auc(probes.linear, labels),
        auc(probes.nonlinear, labels),
        float(np.mean((logits > 0) == labels)),
    )
