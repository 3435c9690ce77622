"""Whether two runs of a model gave the same numbers."""

from typing import Any

import numpy as np

from foldviz.io.arrays.stored import as_array

# Relative errors. Two ways to the same float32 result differ by about 1e-6; a model that has
# travelled to another device or library version may differ by more.
SAME_RUN, SAME_MODEL = 1e-3, 1e-2


def agree(found: Any, expected: Any, tolerance: float = SAME_RUN) -> bool:
    """Of arrays or tensors. NaN agrees with nothing."""
    found, expected = as_array(found), as_array(expected)
    return found.shape == expected.shape and bool(
        np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected) + 1e-6
    )


def tolerance_for(model: Any, tolerance: float = SAME_RUN) -> float:
    """In half precision, another batch or kernel alone changes the last digits of each step. So it
    does in a convolution on an NVIDIA GPU, where cuDNN rounds float32 to half's ten bits (TF32)."""
    import torch

    weights = next(model.parameters(), torch.zeros(()))
    if not weights.is_floating_point():
        return tolerance
    rounding = torch.finfo(weights.dtype).eps
    if weights.is_cuda and any(isinstance(part, _by_cudnn()) for part in model.modules()):
        rounding = max(rounding, torch.finfo(torch.float16).eps)
    return max(tolerance, 8 * rounding)


def _by_cudnn() -> tuple[type, ...]:
    from torch import nn

    return nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.ConvTranspose2d, nn.RNNBase
