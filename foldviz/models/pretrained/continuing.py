"""A language model's likeliest continuation of a text, with the text's own states changed."""

import numpy as np
import torch

from foldviz.core.progress import checkpoint
from foldviz.core.values import Array
from foldviz.models.hooks import visiting
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.passes import Batch, answer


def continue_text(
    loaded: Pretrained, layer: str, batch: Batch, change: Array, new: tuple[int, ...], count: int
) -> tuple[int, ...]:
    """The tokens generated so far, `new`, and up to `count` more. The change is added only to the
    text's own tokens, which the generated ones attend to."""
    site = {layer: batch.watched[layer].site}
    shift = torch.as_tensor(change)[None]
    for _ in range(count):
        checkpoint()
        if _has_ended(loaded, new) or batch.ids.shape[1] + len(new) >= loaded.limit:
            break
        ids = torch.cat([batch.ids, batch.ids.new_tensor([new])], dim=1)
        with (
            visiting(site, lambda _, states: batch.pooling.shifted(states, shift)),
            torch.no_grad(),
        ):
            new += (int(answer(loaded, Batch({"input_ids": ids}, batch.pooling)).argmax()),)
    return new


def _has_ended(loaded: Pretrained, new: tuple[int, ...]) -> bool:
    """Where `generate` would stop. A chat model lists the end of its turn among several tokens."""
    settings = loaded.model.generation_config
    ends = loaded.tokenizer.eos_token_id if settings.eos_token_id is None else settings.eos_token_id
    if new and new[-1] in np.ravel(ends):
        return True
    stops = (
        [settings.stop_strings] if isinstance(settings.stop_strings, str) else settings.stop_strings
    )
    return any(stop in loaded.tokenizer.decode(list(new)) for stop in stops or ())
