"""One pass of a transformer, with edits at some sites while others are read."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from foldviz.core.errors import InputError
from foldviz.core.site import Site
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.hooks import HookPoint, visiting
from foldviz.models.network import Edit, Run
from foldviz.models.pooling import Pooling
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.passes import Batch, answer
from foldviz.models.pretrained.places import place_named


def run_batch(
    loaded: Pretrained,
    batch: Batch,
    edits: Mapping[Site, Edit],
    reads: Sequence[Site],
    tokens: list[int] | None,
) -> Run:
    # Hooks on one module run in the order in which they were added, so edits come first.
    visits = [*edits.items(), *((site, None) for site in reads)]
    points = {str(at): _hook_point(loaded, batch, site) for at, (site, _) in enumerate(visits)}
    states: dict[Site, Array] = {}

    def visit(key: str, seen: Tensor) -> Tensor | None:
        site, edit = visits[int(key)]
        pooling = _pooling_at(site, batch)
        pooled = as_array(pooling.read(seen)).copy()
        if edit is None:
            states[site] = pooled
            return None
        return pooling.shifted(seen, torch.as_tensor(edit(pooled)[0] - pooled))

    with visiting(points, visit), torch.no_grad():
        return Run(as_array(answer(loaded, batch, tokens)), states)


def _hook_point(loaded: Pretrained, batch: Batch, site: Site) -> HookPoint:
    return (batch.watched.get(site.name) or place_named(loaded, site.name)).site


def _pooling_at(site: Site, batch: Batch) -> Pooling:
    if site.position is None:
        return batch.pooling
    if "input_ids" not in batch.inputs:
        raise InputError("A position can be chosen only in a text.")
    count, length = batch.ids.shape
    if not -length <= site.position < length:
        raise InputError(f"A text of {length} tokens has no position {site.position}.")
    weights = torch.zeros(count, length)
    weights[:, site.position] = 1
    return Pooling(weights)
