"""Adam, for gradients worked out by hand on NumPy arrays or torch tensors."""

from collections.abc import Sequence
from typing import Any


class Adam:
    def __init__(self, parameters: Sequence[Any]) -> None:
        self.parameters = list(parameters)
        self._means = [0 * parameter for parameter in parameters]
        self._squares = [0 * parameter for parameter in parameters]
        self._steps = 0

    def step(self, gradients: Sequence[Any], rate: float) -> None:
        self._steps += 1
        rate *= (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for parameter, gradient, mean, square in zip(
            self.parameters, gradients, self._means, self._squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            parameter -= rate * mean / (square**0.5 + 1e-8)

    def keep(self, models: Any) -> None:
        """Carry on with only these entries along the first axis."""
        self.parameters, self._means, self._squares = (
            [tensor[models] for tensor in tensors]
            for tensors in (self.parameters, self._means, self._squares)
        )
