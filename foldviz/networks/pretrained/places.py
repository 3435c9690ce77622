"""Where a layer lies in a transformer: between blocks, at a part of one, or at a table."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.errors import InputError, unknown
from foldviz.networks.hooks import Site, first_tensor
from foldviz.networks.pretrained.model import Pretrained
from foldviz.networks.pretrained.observation import PARTS, TABLE, Observation

_ATTENTION = re.compile(r"(?i)(?!.*(cross|norm))(.*attn|.*attention)")
_MLP = re.compile(r"(?i)(?!.*norm).*(mlp|ffn|feed_?forward|moe|layerff)")
_POSITIONS = re.compile(r"(.*\.)?(wpe|position_embeddings?|embed_positions|positions_embed)")


@dataclass(frozen=True)
class Place:
    """`depth` blocks come before it. Inside a block, the states at its `entry` matter too."""

    site: Site
    depth: int
    entry: Site | None = None


def watched_places(loaded: Pretrained, how: Observation) -> dict[str, Place]:
    """In the order in which the model runs them."""
    if how.table:
        return {TABLE: Place(Site(embedding_table(loaded, how.table)[0]), 0)}
    places, sites = {}, loaded.stack.sites
    for depth, (name, site) in enumerate(sites.items()):
        asked = (one for one in PARTS if one in how.parts or f"{name}.{one}" in how.layers)
        for part in asked if depth else ():
            if inside := _parts(loaded)[depth - 1].get(part):
                places[f"{name}.{part}"] = Place(inside, depth - 1, list(sites.values())[depth - 1])
        places[name] = Place(site, depth)
    for part in how.parts:
        if not any(name.endswith(f".{part}") for name in places):
            raise InputError(
                f"The blocks of {loaded.title} have no part that foldviz knows as {part}."
            )
    for name in set(how.layers) - set(places):
        raise unknown("layer", name, places)
    kept = {*how.layers, *(f"{name}.{part}" for name in how.layers for part in how.parts)}
    return {name: place for name, place in places.items() if name in kept or not kept}


def embedding_table(loaded: Pretrained, kind: str) -> tuple[Any, Tensor]:
    """Its module, and its rows from the first token or position on."""
    if loaded.tokenizer is None:
        raise InputError(f"{loaded.title} is a model of images, and has no such table.")
    if kind == "tokens":
        module = loaded.core.get_input_embeddings()
        count = min(module.num_embeddings, len(loaded.tokenizer))
        # Through the module, since some scale what they look up.
        return module, module(torch.arange(count, device=module.weight.device))
    for name, module in loaded.core.named_modules():
        if _POSITIONS.fullmatch(name) and isinstance(module, nn.Embedding):
            # RoBERTa counts on from its padding, and OPT from 2.
            first = getattr(
                module, "offset", 0 if module.padding_idx is None else module.padding_idx + 1
            )
            return module, module.weight[first:]
    raise InputError(
        f"{loaded.title} has no table of positions; it may rotate or bias its attention instead."
    )


def _parts(loaded: Pretrained) -> list[dict[str, Site]]:
    """For each block, where attention and the MLP give what they add, before it is added."""
    if not loaded.parts:
        blocks, calls = list(loaded.stack.blocks), Counter[nn.Module]()
        results: list[tuple[nn.Module, int, torch.Size]] = []

        def note(module: nn.Module, _: Any, result: Any) -> None:
            calls[module] += 1
            if (states := first_tensor(result)) is not None:
                results.append((module, calls[module], states.shape))

        with ExitStack() as hooks, torch.no_grad():
            for module in loaded.stack.blocks.modules():
                hooks.enter_context(module.register_forward_hook(note))
            loaded.core(**loaded.stack.trial_inputs)
        rows_axis = list(loaded.stack.sites.values())[-1].rows_axis
        loaded.parts.extend(_parts_of(block, results, rows_axis) for block in blocks)
    return loaded.parts


def _parts_of(
    block: nn.Module, results: list[tuple[nn.Module, int, Any]], rows_axis: int
) -> dict[str, Site]:
    shape = next(shape for module, _, shape in results if module is block)
    named = [
        (f"{name.rpartition('.')[2]} {type(one).__name__}".split(), one)
        for name, one in block.named_modules()
        if name
    ]
    attention, mlp = (
        next((one for names, one in named if any(map(kind.fullmatch, names))), None)
        for kind in (_ATTENTION, _MLP)
    )

    def last_among(modules: Collection[nn.Module]) -> Site | None:
        for module, call, own in reversed(results):
            if module in modules and own[-1] == shape[-1] and own.numel() == shape.numel():
                return Site(
                    module, call=call, rows_axis=rows_axis, block=block if len(own) == 2 else None
                )
        return None

    # A part may add the block's input and a norm itself, as in BERT, so its last step is taken.
    in_attention = set(_steps(attention)) if attention else set()
    in_mlp = set(_steps(mlp)) if mlp else set(_steps(block)) - in_attention if attention else set()
    if mlp and re.search("(?i)moe|expert", " ".join(type(one).__name__ for one in mlp.modules())):
        in_mlp = {mlp}  # no one step gives the sum over experts
    found = zip(PARTS, map(last_among, (in_attention, in_mlp)), strict=True)
    return {part: site for part, site in found if site}


def _steps(module: nn.Module) -> Iterator[nn.Module]:
    """Its innermost modules but for norms; an adapted layer counts as one."""
    children = list(module.children())
    if children and not hasattr(module, "base_layer"):
        yield from chain.from_iterable(map(_steps, children))
    elif "norm" not in type(module).__name__.casefold():
        yield module
