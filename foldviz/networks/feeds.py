"""The inputs of a live module, as a list of batches that can be run again."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, SequentialSampler

from foldviz.data.arrays import as_array
from foldviz.errors import InputError

# One tensor, or the positional or the named arguments of the module.
Batch: TypeAlias = Tensor | tuple[Tensor, ...] | dict[str, Tensor]
_NUMBERS_PER_BATCH = 2_000_000


def each_tensor(batch: Any, change: Callable[[Tensor], Tensor]) -> Batch:
    if isinstance(batch, Mapping):
        return {name: change(torch.as_tensor(part)) for name, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(change(torch.as_tensor(part)) for part in batch)
    return change(torch.as_tensor(batch))


def some_rows(batch: Batch, rows: Any) -> Batch:
    return each_tensor(batch, lambda part: part[rows])


def first_tensor(batch: Any) -> Any:
    """The first tensor in a batch or in a module's result, or None."""
    parts = list(batch.values()) if isinstance(batch, Mapping) else batch
    if isinstance(parts, list | tuple):
        return next((part for part in parts if isinstance(part, Tensor)), None)
    return batch if isinstance(batch, Tensor) else None


def as_batches(inputs: Any, labels: Any) -> tuple[list[Batch], Any]:
    """The batches, and the labels: those given, or else those that a loader yields."""
    if not isinstance(inputs, DataLoader):
        whole = each_tensor(inputs, lambda part: part)
        first = first_tensor(whole)
        size = int(np.clip(_NUMBERS_PER_BATCH // max(1, first[:1].numel()), 8, 512))
        starts = range(0, len(first), size)
        return [some_rows(whole, slice(at, at + size)) for at in starts], labels
    in_order = isinstance(inputs.sampler, SequentialSampler) or isinstance(
        inputs.dataset, IterableDataset
    )
    if labels is not None and not in_order:
        raise InputError(
            "This DataLoader reorders its rows, so they would not line up with the labels. "
            "Use shuffle=False, or leave out `labels` and let the loader yield them."
        )
    batches, yielded = [], []
    for batch in inputs:
        if isinstance(batch, Mapping):
            yielded += [batch[name] for name in ("labels", "label") if name in batch][:1]
            batch = {name: part for name, part in batch.items() if name not in ("labels", "label")}
        elif isinstance(batch, list | tuple):
            yielded += batch[1:2]
            batch = batch[0]
        batches.append(each_tensor(batch, lambda part: part))
    if labels is None and yielded:
        labels = np.concatenate([as_array(part) for part in yielded])
    return batches, labels
