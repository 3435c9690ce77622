"""A language model's head: the logits of chosen tokens, read from chosen states."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.networks.agreement import agree, tolerance_for
from foldviz.networks.hooks import (
    Side,
    Site,
    Visitor,
    forward_parameters,
    replacing_forward,
    visiting,
)


class Head:
    """The whole vocabulary costs more than the last few blocks together, so the head computes
    only the tokens asked for, if on the `trial` ids that gives the model's own logits."""

    def __init__(self, model: Any, trial: Tensor) -> None:
        self._model, self._head = model, model.get_output_embeddings()
        inputs, tokens = {"input_ids": trial[:1, :1]}, [2, 0, 1]
        self._narrows = type(self._head) is nn.Linear
        with torch.no_grad():
            whole = run(model, inputs).logits[..., tokens]
            self._narrows &= agree(
                self.logits(inputs, lambda _, __: None, tokens), whole, tolerance_for(model.dtype)
            )

    def logits(
        self,
        inputs: dict[str, Tensor],
        choose: Visitor,
        tokens: list[int] | None,
        cache: Any = None,
    ) -> Tensor:
        """`choose` picks the states that the head reads. Asking the model to keep fewer logits
        would not do: Gemma 4 then runs its last blocks on those tokens alone."""
        with (
            visiting({"head": Site(self._head, Side.INPUT)}, choose),
            self._narrowed(tokens) if self._narrows else nullcontext(),
        ):
            logits = run(self._model, inputs, cache).logits
        return logits if self._narrows or tokens is None else logits[..., tokens]

    @contextmanager
    def _narrowed(self, tokens: list[int] | None) -> Iterator[None]:
        head, chosen = self._head, slice(None) if tokens is None else tokens
        weight, bias = head.weight[chosen], 0 if head.bias is None else head.bias[chosen]

        if tokens is not None:  # half precision would round large logits to whole numbers
            weight = weight.float()

        def read(states: Tensor) -> Tensor:
            # On a CPU this order is faster, and a lone row is given only one thread.
            rows = states.flatten(0, -2).to(weight)
            logits = (weight @ (rows.repeat(2, 1) if len(rows) == 1 else rows).T).T[: len(rows)]
            return (logits + bias).unflatten(0, states.shape[:-1])

        with replacing_forward(head, read):
            yield


def run(model: Any, inputs: dict[str, Tensor], cache: Any = None) -> Any:
    """The model's own pass, which fills or continues any `cache`, and otherwise keeps none."""
    accepted = forward_parameters(model)
    options: dict[str, Any] = {"use_cache": cache is not None} if "use_cache" in accepted else {}
    if cache is not None:  # transformers is renaming this argument within version 5
        options["cache" if "cache" in accepted else "past_key_values"] = cache
    return model(**inputs, **options, return_dict=True)
