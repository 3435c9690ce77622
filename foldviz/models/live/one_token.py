"""A live module that is read, and patched, at one token of each input."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.hooks import first_tensor
from foldviz.models.live.answers import last_token
from foldviz.models.live.feeds import Batch
from foldviz.models.live.tokens import TokenNetwork, real_positions
from foldviz.models.live.watched import WatchedModule
from foldviz.models.pooling import Pooling

_AT_THE_END = "Each input is read at one token, and the outputs are those at its last."


class OneTokenNetwork(TokenNetwork):
    """`position` is one number, or one for each input. It counts the tokens that are no padding,
    from 0, or from the end as −1, −2, …"""

    def __init__(self, module: WatchedModule, batches: list[Batch], position: Any) -> None:
        count = sum(len(first_tensor(batch)) for batch in batches)
        self._positions = _one_for_each(position, count)
        super().__init__(module, batches)

    def _rows_among(self, module: WatchedModule, real: Tensor, start: int) -> Tensor:
        positions = torch.as_tensor(self._positions[start : start + len(real)])
        lengths = real.sum(1)
        from_start = torch.where(positions < 0, positions + lengths, positions)
        for at in ((from_start < 0) | (from_start >= lengths)).nonzero().flatten().tolist():
            raise InputError(
                f"Input {start + at} has {lengths[at]} tokens, so it has no position "
                f"{positions[at]}."
            )
        return real & (real.cumsum(1) - 1 == from_start[:, None])

    def _answers(self, inputs: Batch, chosen: Any, outputs: Tensor) -> Tensor:
        """A causal model answers at the end of its input, whichever token is read."""
        shape = chosen.weights.shape
        if not (self._module.is_causal and outputs.ndim == 3 and outputs.shape[:2] == shape):
            return super()._answers(inputs, chosen, outputs)
        self._module.notes[_AT_THE_END] = None
        real = real_positions(self._module, inputs, shape)
        return last_token(outputs, Pooling(real.float())).float()


def _one_for_each(position: Any, count: int) -> Array:
    positions = as_array(position) if isinstance(position, Tensor) else np.asarray(position)
    is_whole = positions.dtype.kind in "iuf" and bool(np.all(positions % 1 == 0))
    if not is_whole or positions.shape not in ((), (count,)):
        raise InputError(
            f"position= takes a whole number, or one for each of the {count:,} inputs."
        )
    return np.broadcast_to(positions, count).astype(int)
