"""TransformerLens's activation cache, as arrays of (inputs, positions, units)."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.io.notes import WithNotes, left_out
from foldviz.models.pretrained.poolings import LAST
from foldviz.options import Options
from foldviz.sources.stored_files import Contents

# The residual stream: what enters the first block, and what leaves each.
_RESIDUAL = re.compile(r"blocks\.0\.hook_in|blocks\.\d+\.hook_out")
_BLOCK = re.compile(r"blocks\.(\d+)\.")
_MOST_CHOSEN = 8  # hooks in a block; a cache that was made with no filter has dozens


def is_lens_cache(layers: Any) -> bool:
    return hasattr(layers, "cache_dict") and hasattr(layers, "has_batch_dim")


def with_cache_layout(options: Options) -> Options:
    Options("", layout=options.layout).refuse_all_but((), "an activation cache", in_python=True)
    return replace(options, layout="rows,tokens,units", pooling=options.pooling or LAST)


def cache_contents(cache: Any) -> Contents:
    if not cache.has_batch_dim:
        raise InputError("This cache holds one input. Make it without remove_batch_dim=True.")
    hooks = _chosen_hooks(cache.cache_dict)
    first: Any = next(iter(hooks.values()))
    contents = Contents(hooks)
    ids = _token_ids(cache, first.shape[:2])
    if ids is not None:
        contents.per_token["input_ids"] = ids
    tokenizer = getattr(cache.model, "tokenizer", None)
    if tokenizer is None:
        contents.layers.notes.append("The cache has no tokenizer, so any padding counts as tokens.")
        return contents
    if ids is None:
        raise InputError(
            "This cache holds no token ids, so padding cannot be told from text. Make it from "
            "tokens, as in model.run_with_cache(model.to_tokens(texts))."
        )
    contents.masks["attention_mask"] = _own_tokens(ids, tokenizer).astype(int)
    contents.layers.notes.append("Padding and each text's start token are left out.")
    return contents


def _token_ids(cache: Any, shape: tuple[int, ...]) -> Array | None:
    """A cache that was made from a list of texts has them only among its hooks."""
    for ids in (getattr(cache, "input_ids", None), cache.cache_dict.get("embed.hook_in")):
        if ids is not None and ids.shape == shape:
            return ids.cpu().numpy()
    return None


def _chosen_hooks(hooks: dict[str, Any]) -> WithNotes[Any]:
    """All that the user's filter chose; or if there was no filter, the residual stream."""
    blocks = {match[1] for name in hooks if (match := _BLOCK.match(name))}
    names = list(filter(_RESIDUAL.fullmatch, hooks))
    if names and len(hooks) > _MOST_CHOSEN * len(blocks):
        notes = ["Only the residual stream is used. Choose other hooks with names_filter=."]
    else:
        names = [name for name, states in hooks.items() if states.ndim == 3]
        notes = left_out([name for name in hooks if name not in names], "not one vector a token")
    if not names:
        raise InputError("No hook in this cache has states of shape (inputs, positions, units).")
    return WithNotes({name: as_array(hooks[name]) for name in names}, notes)


def _own_tokens(ids: Array, tokenizer: Any) -> Array:
    """(inputs, positions): which belong to the text. GPT-2 pads with its start token, which may
    also stand inside a text, so only the runs at either end are left out."""
    is_padding = ids == tokenizer.pad_token_id
    leading = np.logical_and.accumulate(is_padding | (ids == tokenizer.bos_token_id), axis=1)
    trailing = np.logical_and.accumulate(is_padding[:, ::-1], axis=1)[:, ::-1]
    return ~(leading | trailing)
