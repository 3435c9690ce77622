"""Whether a model's weights are still those that a study was captured with.

Reading them all takes as long as a forward pass, too long for each step of a drag. So they are
read only when torch has counted a write. It does not count writes through `.data`; for those, one
number is compared in every row and every column of each matrix.
"""

from functools import cache

import torch
from torch import Tensor, nn

_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}  # by size in bytes
_NUMBERS_AT_ONCE = 1 << 22  # summing widens them to 8 bytes each, so this takes 32 MB


class WeightWatch:
    def __init__(self, model: nn.Module) -> None:
        self._model = model
        weights = list(model.parameters())
        self._addresses = _addresses(weights)
        self._writes = _writes(weights)
        self._samples = list(map(_sample, weights))
        self._checksums = list(map(_checksum, weights))

    def has_changed(self) -> bool:
        """Weights that were edited and then put back count as unchanged."""
        weights = list(self._model.parameters())
        if _addresses(weights) != self._addresses:
            return True
        if not all(map(torch.equal, map(_sample, weights), self._samples, strict=True)):
            return True
        writes = _writes(weights)
        for at, matrix in enumerate(weights):
            if writes[at] != self._writes[at] and _checksum(matrix) != self._checksums[at]:
                return True
        self._writes = writes
        return False


def _addresses(weights: list[Tensor]) -> list[int]:
    return [matrix.data_ptr() for matrix in weights]


def _writes(weights: list[Tensor]) -> list[int]:
    return [0 if matrix.is_inference() else matrix._version for matrix in weights]


def _bits(matrix: Tensor) -> Tensor:
    """As integers, which add up exactly, and among which a NaN equals itself."""
    return matrix.data.view(_INTEGERS[matrix.element_size()])


def _sample(matrix: Tensor) -> Tensor:
    bits = _bits(matrix)
    return bits.clone() if bits.ndim < 2 else bits[_diagonal(bits.shape, bits.device)]


@cache
def _diagonal(shape: torch.Size, device: torch.device) -> tuple[Tensor, ...]:
    """Indices that wrap around the shorter axes until they have crossed the longest."""
    steps = torch.arange(max(shape) if all(shape) else 0, device=device)
    return tuple(steps % size for size in shape)


def _checksum(matrix: Tensor) -> list[int]:
    return [int(part.sum()) for part in _bits(matrix).flatten().split(_NUMBERS_AT_ONCE)]
