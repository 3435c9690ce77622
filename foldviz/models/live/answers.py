"""From whatever a live module returns to one vector of outputs for each row."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.models.hooks import first_tensor
from foldviz.models.pooling import Pooling

type ReadOutput = Callable[[Any], Tensor]
# Small logits can lie between 0 and 1 by chance, so probabilities must come near both ends.
_UNLIKELY = 0.1  # some output must be this low
_LIKELY = 0.9  # and some output this high


def main_tensor(result: Any) -> Tensor | None:
    """A result's logits if it names any, since a loss may come first; else its first tensor."""
    logits = (
        result.get("logits") if isinstance(result, Mapping) else getattr(result, "logits", None)
    )
    return first_tensor(result) if logits is None else logits


def check_outputs(two: Any, three: Any, has_positions: bool) -> None:
    """Refuse a module unless its results, for two rows and for three, hold one answer a row.
    With `has_positions`, it is known which position's logits count."""
    small = main_tensor(two)
    large = main_tensor(three)
    names = f" Its result has: {', '.join(two)}." if isinstance(two, Mapping) else ""
    if small is None or large is None or small.ndim == 0 or (len(small), len(large)) != (2, 3):
        raise InputError(
            "The module must return a tensor with one entry for each row. Say which with "
            f"read_output=, a function from its result to (rows, outputs).{names}"
        )
    if small.shape[1:] != large.shape[1:]:
        raise InputError(
            "The module's first output compares the rows of a batch with each other. Choose "
            f"another with read_output=, a function from its result to (rows, outputs).{names}"
        )
    is_logits = small is not first_tensor(two) or hasattr(two, "logits")
    if is_logits and small.ndim == 3 and small.shape[1] > 1 and not has_positions:
        raise InputError(
            "The module gives logits for each position, and their mean would be no answer. Choose "
            "one, as in read_output=lambda result: result.logits[:, 0]."
        )


def last_token(outputs: Tensor, pooling: Pooling) -> Tensor:
    """A causal model's answer lies at its last token, before any padding."""
    if pooling.weights is None:
        return outputs[:, -1]
    positions = torch.arange(outputs.shape[1], device=outputs.device)
    last = ((pooling.weights.to(outputs.device) > 0) * positions).argmax(1)
    return outputs[torch.arange(len(outputs)), last]


def logit_scale(outputs: Array) -> Callable[[Tensor], Tensor] | None:
    """What turns these outputs back into logits, if they are probabilities."""
    if not (outputs.size and outputs.min() >= 0 and outputs.max() <= 1):
        return None
    if outputs.shape[1] > 1 and np.allclose(outputs.sum(1), 1, atol=1e-3):
        return lambda chances: chances.float().clamp(min=1e-30).log()
    if outputs.min() > _UNLIKELY or outputs.max() < _LIKELY:
        return None
    return lambda chances: chances.float().logit(eps=1e-7)
