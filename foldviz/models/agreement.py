"""Whether two runs of a model gave the same numbers."""

from typing import Any

import numpy as np

from foldviz.io.arrays.stored import as_array

SAME_RUN = 1e-3  # relative error; two ways to the same float32 result differ by about 1e-6
SAME_MODEL = 1e-2  # relative error; a model on another device or library version may differ more
UNAFFECTED = 1e-5  # relative error; states that a change of the input cannot reach differ by less
_NEAR_ZERO = 1e-6  # absolute error, since no relative one can be met where zeros are expected
_ROUNDINGS = 8  # in machine epsilons, since rounding errors add up over a model's steps


def agree(found: Any, expected: Any, tolerance: float = SAME_RUN) -> bool:
    """Whether two arrays or tensors are equal within a relative error. NaN agrees with nothing."""
    found = as_array(found)
    expected = as_array(expected)
    if found.shape != expected.shape:
        return False
    allowed = tolerance * np.linalg.norm(expected) + _NEAR_ZERO
    return bool(np.linalg.norm(found - expected) <= allowed)


def tolerance_for(model: Any, tolerance: float = SAME_RUN) -> float:
    """The `tolerance`, widened for a model that computes in low precision.

    In half precision, another batch or kernel alone changes the last digits of each step. So it
    does in a convolution on an NVIDIA GPU, where cuDNN rounds float32 to half's ten bits (TF32).
    """
    import torch

    weights = next(model.parameters(), torch.zeros(()))
    if not weights.is_floating_point():
        return tolerance
    rounding = torch.finfo(weights.dtype).eps
    if weights.is_cuda and any(isinstance(part, _by_cudnn()) for part in model.modules()):
        rounding = max(rounding, torch.finfo(torch.float16).eps)
    return max(tolerance, _ROUNDINGS * rounding)


def _by_cudnn() -> tuple[type, ...]:
    from torch import nn

    return nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.ConvTranspose2d, nn.RNNBase
