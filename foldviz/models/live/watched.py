"""A live module with its sites known: one pass gives its pooled layers, or its patched outputs."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError
from foldviz.core.progress import checkpoint
from foldviz.models.hooks import HookPoint, Visitor, first_tensor, visiting
from foldviz.models.live.answers import ReadOutput, check_outputs, last_token, main_tensor
from foldviz.models.live.feeds import Batch
from foldviz.models.live.running import call, on_device, padding_mask, token_ids
from foldviz.models.live.survey import first_rows, survey
from foldviz.models.pooling import Pooling

_MOST_NAMED = 5  # submodules in a note, so that it stays one readable sentence
_POOLED = "Layers with positions or tokens are averaged over them, and patched alike at each."
_NO_FIRST = "The averages leave out the first token, whose state in a decoder is huge."
_LAST_TOKEN = "The outputs are those at each row's last token."
_MEAN_OUTPUT = (
    "The outputs have positions, and are averaged over them; read_output= chooses others."
)


class WatchedModule:
    def __init__(
        self,
        model: nn.Module,
        example: Batch,
        names: Sequence[str] | None,
        units: Mapping[str, int],
        read_output: ReadOutput | None,
        rows_are_tokens: bool = False,
    ) -> None:
        if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
            raise InputError("The model must be a torch.nn.Module, and not TorchScript.")
        self.model = model
        self._lock = threading.RLock()
        self._read_output = read_output or (lambda result: result)
        padding = padding_mask(model, example)
        self._first_mask = padding[0] if padding else None
        layout = survey(model, example, names, units)
        self.sites = layout.sites
        self.is_causal = layout.is_causal
        self._outputs_axis = layout.outputs_axis
        # A recurrent model has no attention to park on its first token.
        recurrent = any(isinstance(part, nn.RNNBase) for part in model.modules())
        self.skips_first = layout.is_causal and not recurrent
        self.notes: dict[str, None] = {}  # a set that keeps its order
        if layout.left_out:
            left_out = ", ".join(layout.left_out[:_MOST_NAMED])
            if len(layout.left_out) > _MOST_NAMED:
                left_out += ", …"
            self.notes[f"These give no vector for each row, and are left out: {left_out}."] = None
        with torch.no_grad():
            two, three = (self._result(first_rows(example, count)) for count in (2, 3))
        check_outputs(two, three, layout.is_causal or rows_are_tokens)

    def capture(self, batch: Batch, names: Sequence[str]) -> tuple[dict[str, Tensor], Tensor]:
        """The pooled layers of these names, and the outputs."""
        layers: dict[str, Tensor] = {}

        def record(name: str, states: Tensor, pooling: Pooling) -> None:
            layers[name] = pooling.read(states)[: len(first_tensor(batch))].clone()
            if states.ndim > 2:
                self.notes[_POOLED] = None

        with torch.no_grad():
            return layers, self._run(batch, {name: self.sites[name] for name in names}, record)

    def changed(self, batch: Batch, layer: str, change: Tensor) -> Tensor:
        """The outputs, with `change` (rows, units) added to the pooled layer."""
        return self._run(
            batch,
            {layer: self.sites[layer]},
            lambda _, states, pooling: pooling.shifted(states, change.expand(len(states), -1)),
        )

    def visited(
        self, batch: Batch, layers: Collection[str], visit: Callable[[str, Tensor, Pooling], Tensor]
    ) -> Tensor:
        """The outputs, with each of the layers replaced by what `visit` makes of it."""
        return self._run(batch, {name: self.sites[name] for name in layers}, visit)

    def unpooled(self, batch: Batch, names: Sequence[str], visit: Visitor) -> Tensor:
        """The outputs as the module gives them. A lone row is seen twice by `visit`."""
        sites = {name: self.sites[name] for name in names}
        return self._run(batch, sites, lambda name, states, _: visit(name, states), False)

    def real_tokens(self, batch: Batch) -> Tensor | None:
        padding = padding_mask(self.model, batch, self._first_mask)
        return padding[1] if padding else None

    def _run(
        self,
        batch: Batch,
        sites: Mapping[str, HookPoint],
        visit: Callable[[str, Tensor, Pooling], Tensor | None],
        is_pooled: bool = True,
    ) -> Tensor:
        checkpoint()
        count = len(first_tensor(batch))
        # A lone row runs twice over, since squeeze() would take its axis away.
        batch = first_rows(batch, 2) if count == 1 else batch

        def visitor(name: str, states: Tensor) -> Tensor | None:
            return visit(name, states, self._pooling(batch, states) if is_pooled else Pooling())

        with self._lock, visiting(sites, visitor):
            outputs = main_tensor(self._result(batch))
        assert outputs is not None
        return (self._one_a_row(batch, outputs) if is_pooled else outputs)[:count]

    def _result(self, batch: Batch) -> Any:
        return self._read_output(call(self.model, on_device(self.model, batch)))

    def _pooling(self, batch: Batch, states: Tensor) -> Pooling:
        """Padding does not count, and nor does a decoder's first token, unless it is alone."""
        _, mask = padding_mask(self.model, batch, self._first_mask) or (None, None)
        ids = token_ids(batch) if mask is None else mask
        if ids is None or states.ndim < 3 or states.shape[:2] != ids.shape:
            return Pooling()
        counts = torch.ones_like(ids, dtype=torch.bool) if mask is None else mask
        if self.skips_first:
            counts = counts & ((counts.cumsum(1) > 1) | (counts.sum(1, keepdim=True) == 1))
            self.notes[_NO_FIRST] = None
        return Pooling(counts / counts.sum(1, keepdim=True))

    def _one_a_row(self, batch: Batch, outputs: Tensor) -> Tensor:
        if outputs.ndim <= 2:
            return outputs.reshape(len(outputs), -1)
        ids = token_ids(batch)
        over_tokens = ids is not None and outputs.shape[:2] == ids.shape and outputs.ndim == 3
        if over_tokens and self.is_causal:
            self.notes[_LAST_TOKEN] = None
            return last_token(outputs, self._pooling(batch, outputs))
        outputs = outputs.movedim(self._outputs_axis, -1)
        if outputs[0, ..., 0].numel() > 1:
            self.notes[_MEAN_OUTPUT] = None
        return self._pooling(batch, outputs).read(outputs)
