"""Running a transformer again with the states at one site changed.

The plain way repeats the whole pass. Two shortcuts skip the blocks before the site, and reuse the
keys and values of the tokens before the first changed one. Each is taken only once it has matched
the plain way on this model and site, because blocks may hand on more than their states.
"""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from foldviz.models.agreement import agree, tolerance_for
from foldviz.models.hooks import HookPoint, first_tensor, replacing_forward, visiting
from foldviz.models.pooling import Pooling
from foldviz.models.pretrained.kinds import CAUSAL
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import TABLE
from foldviz.models.pretrained.passes import Batch, answer
from foldviz.models.pretrained.places import Place

_SAME_OUTPUTS = 2e-5  # relative error; a shortcut may differ from the plain way by rounding only
_SAME_EFFECT = 0.15  # relative error of a patch's effect; loose, as it is a small difference


class Way(StrEnum):
    """How much of the first pass a second one reuses."""

    PLAIN = "plain"  # none of it
    SKIPPING = "skipping"  # the blocks before the site
    LAST_TOKEN = "last token"  # those, and every token but the last
    LAST_TOKENS = "last tokens"  # those, and the tokens before the first that changes


@dataclass(frozen=True)
class Resumption:
    """A batch that has been run once. `states` are those at the site of `layer`, unchanged."""

    loaded: Pretrained
    layer: str
    batch: Batch
    states: Tensor
    skips: bool
    cache: Any = None
    entering: Tensor | None = None  # the states that enter its block, if the site is inside one

    def pooled(self) -> Tensor:
        return self.batch.pooling.read(self.states)

    def run(self, changes: Tensor, tokens: list[int] | None) -> Tensor:
        """From changes of the pooled vectors (versions, rows, units) to each one's outputs."""
        copies = len(changes)
        place = self.batch.watched[self.layer]
        batch = self.batch.repeated(copies)
        given = {
            "site": batch.pooling.shifted(torch.cat([self.states] * copies), changes.flatten(0, 1))
        }
        if self.entering is not None:
            given["entry"] = torch.cat([self.entering] * copies)
        cache = (
            None
            if self.cache is None
            else _before(self.cache, self.states.shape[1], place.depth, copies)
        )
        with (
            _skipping(self.loaded, place.depth if self.skips else 0),
            visiting(_sites(place), lambda name, _: given[name]),
        ):
            return answer(self.loaded, batch, tokens, cache).unflatten(0, (copies, -1))

    def at(self, positions: Tensor) -> Resumption:
        """The same pass, set to change one token of each row, counted from the end as −1, −2, …"""
        chosen = torch.arange(-self.states.shape[1], 0) == positions[:, None]
        return replace(self, batch=replace(self.batch, pooling=Pooling(chosen.float())))


def prepare(loaded: Pretrained, layer: str, batch: Batch) -> Resumption:
    ways = []
    if loaded.kind == CAUSAL and (changed := _changed_tokens(batch)) < batch.ids.shape[1]:
        ways.append(Way.LAST_TOKEN if changed == 1 else Way.LAST_TOKENS)
    way = next(
        (way for way in (*ways, Way.SKIPPING) if _is_exact(loaded, layer, batch, way)), Way.PLAIN
    )
    return _prepared(loaded, layer, batch, way)


def _sites(place: Place) -> dict[str, HookPoint]:
    return ({"entry": place.entry} if place.entry else {}) | {"site": place.site}


def _changed_tokens(batch: Batch) -> int:
    """How many tokens must run again: the first that a change is added to, and all after it."""
    weights = batch.pooling.weights
    length = batch.ids.shape[1]
    return length if weights is None else length - int((weights > 0).any(0).nonzero()[0])


def _prepared(loaded: Pretrained, layer: str, batch: Batch, way: Way) -> Resumption:
    seen: dict[str, Tensor] = {}
    cache = (
        DynamicCache(config=loaded.model.config)
        if way in (Way.LAST_TOKEN, Way.LAST_TOKENS)
        else None
    )
    with (
        visiting(
            _sites(batch.watched[layer]), lambda name, states: seen.update({name: states.clone()})
        ),
        torch.no_grad(),
    ):
        answer(loaded, batch, [0], cache)
    if cache is not None:
        tail = np.s_[:, -_changed_tokens(batch) :]
        weights = batch.pooling.weights
        assert weights is not None
        inputs = {name: part[tail] for name, part in batch.inputs.items()}
        seen = {name: states[tail] for name, states in seen.items()}
        batch = replace(batch, inputs=inputs, pooling=replace(batch.pooling, weights=weights[tail]))
    return Resumption(
        loaded, layer, batch, seen["site"], way != Way.PLAIN, cache, seen.get("entry")
    )


def _is_exact(loaded: Pretrained, layer: str, like: Batch, way: Way) -> bool:
    if layer == TABLE:  # no block comes before it
        return False
    if (layer, way) not in loaded.shortcuts:
        ids = loaded.stack.trial
        exact = False
        position = ids.shape[1] - (3 if way == Way.LAST_TOKENS else 1)
        last = (torch.arange(ids.shape[1]) == position).float().expand(ids.shape[:2])
        pooling = Pooling(None if loaded.processor else last)
        batch = Batch(loaded.stack.trial_inputs, pooling, like.watched)
        # A model that cannot take the shortcut may fail in any way, and then takes the plain one.
        with suppress(Exception), torch.no_grad():
            quick = _prepared(loaded, layer, batch, way)
            # A sliding window drops old keys, which a trial this short would not show.
            cached_layers = getattr(quick.cache, "layers", ())
            if all(type(cached).__name__ == "DynamicLayer" for cached in cached_layers):
                pooled = quick.pooled()
                changes = (pooled.flip(0) - pooled)[None] / 2
                tokens = list(range(8))
                plain = _prepared(loaded, layer, batch, Way.PLAIN)
                both = torch.cat([changes, 0 * changes])
                outputs = quick.run(both, tokens).float()
                expected = plain.run(both, tokens).float()
                exact = agree(outputs, expected, tolerance_for(loaded.core, _SAME_OUTPUTS))
                # Half precision could hide a wrong effect behind large logits.
                exact &= agree(outputs[0] - outputs[1], expected[0] - expected[1], _SAME_EFFECT)
        loaded.shortcuts[layer, way] = exact
    return loaded.shortcuts[layer, way]


@contextmanager
def _skipping(loaded: Pretrained, count: int) -> Iterator[None]:
    """Within this, the first `count` blocks hand on their input at once."""
    size = loaded.stack.result_size

    def hand_on(*args: Any, **named: Any) -> Any:
        states = first_tensor(args or named)
        return (states, *[None] * (size - 1)) if size else states

    with ExitStack() as undo:
        for block in list(loaded.stack.blocks)[:count]:
            undo.enter_context(replacing_forward(block, hand_on))
        yield


def _before(cache: Any, count: int, depth: int, copies: int) -> Any:
    """Keys and values of all but the last `count` tokens, repeated for the blocks that will run."""
    repeated = copy.copy(cache)
    repeated.layers = [copy.copy(layer) for layer in cache.layers]
    for at, layer in enumerate(repeated.layers):
        for name in ("keys", "values"):
            before = getattr(layer, name)[:, :, :-count]
            grown = before if at < depth else before.expand(copies, *before.shape).flatten(0, 1)
            setattr(layer, name, grown)
    return repeated
