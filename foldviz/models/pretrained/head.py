"""A language model's head: the logits of chosen tokens, read from chosen states."""

from typing import Any

import torch
from torch import Tensor

from foldviz.models.agreement import agree, tolerance_for
from foldviz.models.hooks import HookPoint, Side, Visitor, forward_parameters, visiting
from foldviz.models.pretrained.widening import in_float32, plain_linear


class Head:
    """The whole vocabulary costs more than the last few blocks together, so the head computes
    only the tokens asked for, if on the `trial` ids that gives the model's own logits."""

    def __init__(self, model: Any, trial: Tensor) -> None:
        self._model = model
        self._head = model.get_output_embeddings()
        inputs = {"input_ids": trial[:1, :1]}
        tokens = [2, 0, 1]
        self._linear = plain_linear(self._head)
        self._narrows = self._linear is self._head
        with torch.no_grad():
            whole = run(model, inputs).logits[..., tokens]
            narrow = self.logits(inputs, lambda _, __: None, tokens)
        self._narrows &= agree(narrow, whole, tolerance_for(model))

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
            visiting({"head": HookPoint(self._head, Side.INPUT)}, choose),
            in_float32(self._linear, tokens if self._narrows else None),
        ):
            logits = run(self._model, inputs, cache).logits
        return logits if self._narrows or tokens is None else logits[..., tokens]


def run(model: Any, inputs: dict[str, Tensor], cache: Any = None) -> Any:
    """The model's own pass, which fills or continues any `cache`, and otherwise keeps none."""
    accepted = forward_parameters(model)
    options: dict[str, Any] = {"use_cache": cache is not None} if "use_cache" in accepted else {}
    if cache is not None:  # transformers is renaming this argument within version 5
        options["cache" if "cache" in accepted else "past_key_values"] = cache
    return model(**inputs, **options, return_dict=True)
