"""From the states at many positions to one vector a row, and from a change of that vector back."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Pooling:
    """`weights` (rows, tokens) says how much each token counts; without them, all count alike.

    States are (rows, *positions, units), tokens first among the positions. Any further positions
    are averaged.
    """

    weights: Tensor | None = None
    by_max: bool = False

    def read(self, states: Tensor) -> Tensor:
        states = states.float()
        if states.ndim > 3:
            states = states.flatten(2, -2).mean(2)
        if states.ndim == 2 or self.weights is None:
            return states if states.ndim == 2 else states.mean(1)
        weights = self._weights_like(states)
        if self.by_max:
            return states.masked_fill(weights[..., None] == 0, -torch.inf).amax(1)
        return (weights[:, None] @ states)[:, 0]

    def shifted(self, states: Tensor, change: Tensor) -> Tensor:
        """The states whose pooled vector is greater by `change` (rows, units): each token that
        counts moves alike."""
        change = change.to(states).reshape(len(states), *[1] * (states.ndim - 2), -1)
        if states.ndim == 2 or self.weights is None:
            return states + change
        weights = self._weights_like(states)
        shares = (weights > 0) / weights.sum(1, keepdim=True)
        return states + change * shares.reshape(*shares.shape, *[1] * (states.ndim - 2))

    def repeated(self, copies: int) -> Pooling:
        return (
            self if self.weights is None else Pooling(self.weights.repeat(copies, 1), self.by_max)
        )

    def _weights_like(self, states: Tensor) -> Tensor:
        """Some models, such as Longformer, pad on the right; padding counts for nothing."""
        assert self.weights is not None
        return torch.nn.functional.pad(
            self.weights.to(states), (0, states.shape[1] - self.weights.shape[1])
        )


@dataclass(frozen=True)
class Unpooled(Pooling):
    """Each token whose weight is not 0 is a row of its own, input by input."""

    def read(self, states: Tensor) -> Tensor:
        return states[self._weights_like(states) > 0].float()
