"""Many penalised linear models on one matrix, fitted together by conjugate gradients."""

from typing import Any

import numpy as np

from foldviz.core.devices import backend_for
from foldviz.core.progress import checkpoint
from foldviz.core.values import Array
from foldviz.numerics.probes.losses import Loss, logistic, squared


def fit_linear(
    x: Array,
    targets: Array,
    penalties: Array | float = 1.0,
    loss: Loss = logistic,
    tolerance: float = 1e-5,
    most_steps: int = 60,
    start: Array | None = None,
) -> tuple[Array, Array]:
    """Minimise the summed loss plus `penalty` * |w|² / 2, so a penalty is scikit-learn's 1 / C.

    `x` is (rows, columns), centred, and converges fastest when its columns are uncorrelated.
    `targets` is (models, rows), NaN where a model skips a row. `start` holds weights with the
    bias last. Returns weights (models, columns) and biases (models,).
    """
    backend = backend_for(x)
    xp = backend.xp
    put = backend.put
    known = ~np.isnan(targets)
    by_column = [*np.ones(x.shape[1]), 1e-6]  # the bias comes last, and is all but free
    penalty = put(np.outer(np.broadcast_to(penalties, len(targets)), by_column))
    design = xp.column_stack([put(x), put(np.ones(len(x)))])
    spread = xp.einsum("ij,ij->j", design, design) / len(x)
    mask = put(known)
    goal = put(np.where(known, targets, 0))
    weights, direction, last_gradient = (xp.zeros_like(penalty) for _ in range(3))
    weights = weights if start is None else put(start)
    scores = weights @ design.T
    last_size = xp.ones_like(goal[:, 0])

    def derivatives(at: Any) -> tuple[Any, Any]:
        slope, curvature = loss(xp, at, goal)
        return (slope, curvature) if known.all() else (slope * mask, curvature * mask)

    for _ in range(most_steps):
        checkpoint()
        slope, curvature = derivatives(scores)
        gradient = slope @ design + penalty * weights
        descent = gradient / ((curvature.sum(1)[:, None] + 1e-3) * spread + penalty)
        size = (gradient * descent).sum(1)
        if float(size.max()) < tolerance * len(x):
            break
        momentum = ((gradient - last_gradient) * descent).sum(1) / (last_size + 1e-30)
        direction = momentum.clip(min=0, max=4)[:, None] * direction - descent
        last_gradient = gradient
        last_size = size
        along = direction @ design.T
        along_squared = along * along
        stiffness = (penalty * direction * direction).sum(1)
        for newton_step in range(2):
            if newton_step:
                slope, curvature = derivatives(scores)
            rate = (slope * along).sum(1) + (penalty * weights * direction).sum(1)
            step = -rate / ((curvature * along_squared).sum(1) + stiffness + 1e-30)
            if loss is not squared:  # where the loss is flat, Newton's step is wild
                reach = 4 / (xp.sqrt(along_squared.mean(1)) + 1e-30)
                step = xp.minimum(xp.maximum(step, -reach), reach)
            weights += step[:, None] * direction
            scores += step[:, None] * along
    fitted = backend.get(weights)
    return fitted[:, :-1], fitted[:, -1]
