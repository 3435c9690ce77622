"""Label-free properties of the inputs, which decide where on a shape each row goes."""

import numpy as np

from foldviz.core.values import Array
from foldviz.lab.recipes import Nuisance
from foldviz.numerics.probes.basis import principal_axes


def find_nuisance(
    inputs: Array, labels: Array, pressed: Array, templates: Array | None
) -> Nuisance:
    """Ranks along the two widest directions that neither the labels nor the templates move."""
    known = [np.nan_to_num(labels, nan=0.5)]
    if templates is not None:
        known.append(np.eye(templates.max() + 1)[templates])
    design = np.column_stack([*known, np.ones(len(inputs))])
    effects = np.linalg.lstsq(design, inputs, rcond=None)[0]
    residual = (inputs - design @ effects).astype(np.float32)
    # Many directions blended give a smooth bell; one alone may be a few clumps of words.
    variances, axes = principal_axes(residual)
    count = min(6, len(variances))
    blend = np.stack([np.arange(count) % 2 == side for side in (0, 1)], axis=1)
    along = (residual @ axes[:, :count] / np.sqrt(variances[:count])) @ blend
    ranks = np.empty_like(along)
    classes = np.unique(np.nan_to_num(pressed, nan=-1), axis=0, return_inverse=True)[1].ravel()
    for members in (classes == code for code in np.unique(classes)):
        ranks[members] = (along[members].argsort(0).argsort(0) + 0.5) / members.sum()
    return Nuisance(ranks[:, 0], ranks[:, 1], templates)
