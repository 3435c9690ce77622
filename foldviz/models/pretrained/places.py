"""Where a layer lies in a transformer: between blocks, at a part of one, or at a table."""

import re
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError, unknown
from foldviz.io.notes import left_out
from foldviz.models.hooks import Site
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import PARTS, TABLE, Observation
from foldviz.models.pretrained.parts import block_parts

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
            if inside := block_parts(loaded, how.checks_parts)[depth - 1].get(part):
                places[f"{name}.{part}"] = Place(inside, depth - 1, list(sites.values())[depth - 1])
        places[name] = Place(site, depth)
    for part in how.parts:
        if not any(name.endswith(f".{part}") for name in places):
            raise InputError(
                f"The blocks of {loaded.title} have no part whose output is what {part} adds to "
                "their states. They may lack it, or add several branches at once. Leave it out "
                "of --parts."
            )
    for name in set(how.layers) - set(places):
        raise unknown("layer", name, places)
    kept = {*how.layers, *(f"{name}.{part}" for name in how.layers for part in how.parts)}
    return {name: place for name, place in places.items() if name in kept or not kept}


def missing_parts(loaded: Pretrained, how: Observation) -> list[str]:
    """A note on the blocks that lack a part which others have."""
    blocks, places = list(loaded.stack.sites)[1:], watched_places(loaded, how)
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
            # RoBERTa counts on from its padding, and OPT from 2.
            first = getattr(
                module, "offset", 0 if module.padding_idx is None else module.padding_idx + 1
            )
            return module, module.weight[first:]
    raise InputError(
        f"{loaded.title} has no table of positions; it may rotate or bias its attention instead."
    )
