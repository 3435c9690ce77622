"""A live module whose rows are the positions of its inputs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.notes import left_out
from foldviz.io.rows.tokenised import Tokenised
from foldviz.models.hooks import first_tensor
from foldviz.models.live.feeds import Batch, some_rows
from foldviz.models.live.network import ModuleNetwork, pooled_visit
from foldviz.models.live.running import token_ids
from foldviz.models.live.watched import WatchedModule
from foldviz.models.network import Visits
from foldviz.models.pooling import Unpooled

_ROWS_AT_ONCE = 64  # each runs on a whole copy of its input, so this bounds the memory


class TokenNetwork(ModuleNetwork):
    """An output that has positions is read at the row's own; any other is its input's."""

    def __init__(self, module: WatchedModule, batches: list[Batch]) -> None:
        shapes: dict[str, torch.Size] = {}
        with torch.no_grad():
            module.unpooled(
                batches[0],
                list(module.sites),
                lambda name, states: shapes.update({name: states.shape}),
            )
        lengths = Counter(shape[1] for shape in shapes.values() if len(shape) == 3)
        if not lengths:
            raise InputError(
                "No layer has states of shape (inputs, positions, units), so none has tokens."
            )
        ids = token_ids(batches[0])
        length = (
            ids.shape[1]
            if ids is not None and ids.shape[1] in lengths
            else lengths.most_common(1)[0][0]
        )
        others = [name for name, shape in shapes.items() if shape[1:-1] != (length,)]
        module.sites = {name: site for name, site in module.sites.items() if name not in others}
        module.notes |= dict.fromkeys(left_out(others, "no states for each position"))
        self.inputs: list[Tokenised] = []
        self._is_row: list[Tensor] = []  # for each batch, (inputs, positions)
        for batch in batches:
            ids = token_ids(batch)
            count = len(first_tensor(batch))
            # Where the positions are those of the input, each batch may have its own length.
            follows_input = length == first_tensor(batches[0]).shape[1]
            batch_length = first_tensor(batch).shape[1] if follows_input else length
            real = real_positions(module, batch, (count, batch_length))
            self._is_row.append(self._rows_among(module, real, len(self.inputs)))
            names = ids.tolist() if ids is not None and ids.shape == real.shape else [[]] * count
            self.inputs += map(Tokenised, names, real.numpy(), strict=True)
        self.kept = np.concatenate([mask.numpy().ravel() for mask in self._is_row])
        super().__init__(module, batches)

    def _rows_among(self, module: WatchedModule, real: Tensor, start: int) -> Tensor:
        """Which of the `real` tokens are rows, in the batch that begins with input `start`."""
        return real & (real.cumsum(1) > module.skips_first)

    def _rows_in(self, at: int) -> int:
        return int(self._is_row[at].sum())

    def _inputs(self, at: int, some: slice) -> Any:
        return some_rows(self._batches[at], some), Unpooled(self._is_row[at][some].float())

    def _batches_for(self, rows: Array) -> Iterator[tuple[Array, Any]]:
        """Each row runs on its own copy of its input."""
        owners = np.searchsorted(self._starts, rows, "right") - 1
        for owner in np.unique(owners):
            in_batch = np.flatnonzero(owners == owner)
            is_row = self._is_row[owner]
            for indices in np.array_split(in_batch, math.ceil(len(in_batch) / _ROWS_AT_ONCE)):
                inputs, positions = is_row.nonzero()[rows[indices] - self._starts[owner]].T
                chosen = torch.arange(is_row.shape[1]) == positions[:, None]
                yield indices, (some_rows(self._batches[owner], inputs), Unpooled(chosen.float()))

    def _read(self, batch: Any, names: Sequence[str]) -> tuple[dict[str, Tensor], Tensor]:
        inputs, chosen = batch
        layers: dict[str, Tensor] = {}

        def record(name: str, states: Tensor) -> None:
            layers[name] = chosen.read(states[: len(chosen.weights)])

        with torch.no_grad():
            return layers, self._answers(
                inputs, chosen, self._module.unpooled(inputs, names, record)
            )

    def _changed(self, batch: Any, layer: str, change: Tensor) -> Tensor:
        inputs, chosen = batch

        def shift(_: str, states: Tensor) -> Tensor:
            return chosen.shifted(states, change.expand(len(states), -1))

        return self._as_logits(
            self._answers(inputs, chosen, self._module.unpooled(inputs, [layer], shift))
        )

    def _visited(self, batch: Any, visits: Visits) -> Tensor:
        inputs, chosen = batch

        def visit(layer: str, states: Tensor) -> Tensor:
            return pooled_visit(visits, len(chosen.weights), layer, states, chosen)

        return self._answers(
            inputs, chosen, self._module.unpooled(inputs, list(visits.layers), visit)
        )

    def _answers(self, inputs: Batch, chosen: Any, outputs: Tensor) -> Tensor:
        """The outputs at the chosen tokens. Those with no positions hold for all of an input's."""
        count, length = chosen.weights.shape
        if outputs.ndim == 3 and outputs.shape[1] == length:
            return chosen.read(outputs)
        return chosen.read(outputs.reshape(count, 1, -1).expand(-1, length, -1))


def real_positions(module: WatchedModule, batch: Batch, shape: tuple[int, int]) -> Tensor:
    """(inputs, positions): which are no padding."""
    real = module.real_tokens(batch)
    return (_unpadded(module, batch, shape) if real is None else real).cpu()


def _unpadded(module: WatchedModule, batch: Batch, shape: tuple[int, int]) -> Tensor:
    """With no mask, padding is the embedding's `padding_idx`, or vectors of zeros."""
    given = first_tensor(batch)
    tables = (part for part in module.model.modules() if isinstance(part, torch.nn.Embedding))
    padding = getattr(next(tables, None), "padding_idx", None)
    if given.shape == shape and not given.is_floating_point() and padding is not None:
        return given != padding
    is_vectors = given.ndim == 3 and given.shape[:2] == shape and given.shape[2] > 1
    return given.ne(0).any(2) if is_vectors else torch.ones(shape, dtype=torch.bool)
