"""Where a layer lies in a transformer: between blocks, at a part of one, or at a table."""

import re
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError, unknown
from foldviz.core.site import Site
from foldviz.io.notes import left_out
from foldviz.models.hooks import HookPoint
from foldviz.models.pretrained.heads import inner_point
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import PARTS, TABLE, Observation
from foldviz.models.pretrained.parts import block_parts

_POSITIONS = re.compile(r"(.*\.)?(wpe|position_embeddings?|embed_positions|positions_embed)")


@dataclass(frozen=True)
class Place:
    """`depth` blocks come before it. Inside a block, the states at its `entry` matter too."""

    site: HookPoint
    depth: int
    entry: HookPoint | None = None


def watched_places(loaded: Pretrained, how: Observation) -> dict[str, Place]:
    """The layers that `how` asks for, in the order in which the model runs them."""
    if how.table:
        return {TABLE: Place(HookPoint(embedding_table(loaded, how.table)[0]), 0)}
    places: dict[str, Place] = {}
    sites = loaded.stack.sites
    for depth, (name, point) in enumerate(sites.items()):
        inner = [site for site in map(Site.named, how.layers) if site.layer == name != site.name]
        for part in PARTS if depth else ():
            in_part = [site for site in inner if (site.head is None) == (part == "mlp")]
            places |= {site.name: place_named(loaded, site.name) for site in in_part}
            if part not in how.parts and f"{name}.{part}" not in how.layers:
                continue
            if inside := block_parts(loaded, how.checks_parts)[depth - 1].get(part):
                places[f"{name}.{part}"] = Place(inside, depth - 1, list(sites.values())[depth - 1])
        places[name] = Place(point, depth)
    for part in how.parts:
        if not any(name.endswith(f".{part}") for name in places):
            raise InputError(
                f"The blocks of {loaded.title} have no part whose output is what {part} adds to "
                "their states. They may lack it, or add several branches at once. Leave it out "
                "of --parts."
            )
    for name in set(how.layers) - set(places):
        raise unknown("layer", name, places)
    asked = {*how.layers, *(f"{name}.{part}" for name in how.layers for part in how.parts)}
    return {name: place for name, place in places.items() if name in asked or not asked}


def place_named(loaded: Pretrained, name: str) -> Place:
    """Any block, part, head or neuron, whether or not the study has captured it."""
    site = Site.named(name)
    blocks = list(loaded.stack.sites)[1:]
    if site.name == site.layer or site.layer not in blocks:
        asked = Observation("", layers=(name,), checks_parts=True)
        return watched_places(loaded, asked)[name]
    block = blocks.index(site.layer)
    return Place(inner_point(loaded, site, block), block, list(loaded.stack.sites.values())[block])


def missing_parts(loaded: Pretrained, how: Observation) -> list[str]:
    """A note on the blocks that lack a part which others have."""
    blocks = list(loaded.stack.sites)[1:]
    places = watched_places(loaded, how)
    wanted = (f"{name}.{part}" for name in blocks if name in places for part in how.parts)
    lacking = [name for name in wanted if name not in places]
    return left_out(lacking, "no module of the block gives what that part adds")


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
            # RoBERTa numbers its positions from just after its padding index, and OPT from 2.
            after_padding = 0 if module.padding_idx is None else module.padding_idx + 1
            first = getattr(module, "offset", after_padding)
            return module, module.weight[first:]
    raise InputError(
        f"{loaded.title} has no table of positions; it may rotate or bias its attention instead."
    )
