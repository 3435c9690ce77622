"""The inputs of a live module, as a list of batches that can be run again."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, IterableDataset, SequentialSampler

from foldviz.core.errors import InputError, reading
from foldviz.io.arrays.stored import as_array
from foldviz.models.hooks import first_tensor, forward_parameters

# One tensor, or the positional or the named arguments of the module.
type Batch = Tensor | tuple[Tensor, ...] | dict[str, Tensor]
_NUMBERS_PER_BATCH = 2_000_000  # of input, so that large images come in small batches
_FEWEST_ROWS = 8  # in a batch, however large a row; fewer would waste time on each call
_MOST_ROWS = 512  # in a batch, however small a row, since the layers may be far wider
_DATASET_ROWS = 128  # in a batch of a Dataset, whose rows' size is not known beforehand


def each_tensor(batch: Any, change: Callable[[Tensor], Tensor]) -> Batch:
    if isinstance(batch, Mapping):
        return {name: change(torch.as_tensor(part)) for name, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(change(torch.as_tensor(part)) for part in batch)
    return change(torch.as_tensor(batch))


def some_rows(batch: Batch, rows: Any) -> Batch:
    return each_tensor(batch, lambda part: part[rows])


def as_batches(model: torch.nn.Module, inputs: Any, labels: Any) -> tuple[list[Batch], Any]:
    """The batches, and the labels: those given, or else those that a loader yields."""
    if isinstance(inputs, Dataset):
        inputs = DataLoader(inputs, _DATASET_ROWS)
    if not isinstance(inputs, DataLoader):
        with reading("The inputs", "tensors or a DataLoader"):
            whole = each_tensor(
                inputs.to_numpy() if hasattr(inputs, "columns") else inputs, lambda part: part
            )
            first = first_tensor(whole)
            numbers_per_row = max(1, first[:1].numel())
            size = int(np.clip(_NUMBERS_PER_BATCH // numbers_per_row, _FEWEST_ROWS, _MOST_ROWS))
        return [some_rows(whole, slice(at, at + size)) for at in range(0, len(first), size)], labels
    sampler = getattr(inputs.batch_sampler, "sampler", inputs.batch_sampler) or inputs.sampler
    in_order = isinstance(sampler, SequentialSampler) or isinstance(inputs.dataset, IterableDataset)
    if labels is not None and not in_order:
        raise InputError(
            "This DataLoader reorders its rows, so they would not line up with the labels. "
            "Use shuffle=False, or leave out `labels` and let the loader yield them."
        )
    batches = []
    columns = defaultdict(list)
    for batch in inputs:
        arguments, rest = _parted(model, batch, labels is not None)
        batches.append(each_tensor(arguments, lambda part: part))
        for name, part in rest.items():
            columns[name].append(as_array(part))
    yielded = {  # labels for each token are as long as their own batch's padding
        name: np.concatenate(parts)
        if len({part.shape[1:] for part in parts}) == 1
        else [*chain.from_iterable(parts)]
        for name, parts in columns.items()
    }
    return batches, labels if labels is not None else yielded or None


def _parted(model: torch.nn.Module, batch: Any, has_labels: bool) -> tuple[Any, dict[str, Any]]:
    """What the module takes of a batch, and the rest, which describes its rows."""
    accepted = forward_parameters(model)
    open_ended = any(
        parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        for parameter in accepted.values()
    )
    if isinstance(batch, Mapping):
        taken = {
            name: part
            for name, part in batch.items()
            if isinstance(part, Tensor)
            and name not in ("label", "labels")
            and (open_ended or name in accepted)
        }
        return taken, {name: part for name, part in batch.items() if name not in taken}
    if not isinstance(batch, list | tuple):
        return batch, {}
    ends_in_labels = not has_labels or as_array(batch[-1]).ndim == 1
    offered = len(batch) - 1 if ends_in_labels else len(batch)
    count = max(1, offered if open_ended else min(offered, len(accepted)))
    rest = batch[count:]
    names = ["label"] if len(rest) == 1 else [f"label{at + 1}" for at in range(len(rest))]
    return batch[0] if count == 1 else tuple(batch[:count]), dict(zip(names, rest, strict=True))
