"""From a model and a tokenizer that the user has loaded to a checkpoint that foldviz can run."""

import copy
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
import transformers
from torch import nn

from foldviz.core.errors import InputError
from foldviz.models.pretrained.borrowed import Borrowed, Loan
from foldviz.models.pretrained.kinds import ENCODER
from foldviz.models.pretrained.loading import has_vocabulary
from foldviz.models.pretrained.model import (
    Pretrained,
    as_sentence_encoder,
    as_text_model,
    headless_note,
    kind_of,
)
from foldviz.models.pretrained.stand_in import stand_in_for
from foldviz.models.pretrained.weight_watch import WeightWatch

_USE_FROM_MODULE = "Use foldviz.from_module(model, inputs, labels)."


def borrow(given: Any, tokenizer: Any = None) -> Borrowed:
    """`given` is a transformers model, perhaps in a wrapper, or a sentence encoder."""
    model = _unwrapped(given)
    core = _transformer_in(model)
    title = Path(core.config.name_or_path).name or type(core).__name__
    _check_model(title, core)
    if model is not core and tokenizer is not None:
        raise InputError("A sentence encoder brings its own tokenizer. Leave tokenizer= out.")
    tokenizer = _tokenizer_copy(title, given, tokenizer) if model is core else None
    # The study may need gradients later, even if it is opened in inference mode.
    with torch.inference_mode(False):
        watch = WeightWatch(model)
        stand_in = stand_in_for(title, model)
        notes = _hook_notes(stand_in.hooks_left_out)
        if model is core:
            loaded = _text_model(title, stand_in.model, tokenizer, notes)
        else:
            loaded = as_sentence_encoder(title, stand_in.model, notes)
    dtype = str(core.dtype).removeprefix("torch.")
    return Borrowed(
        title,
        device=core.device.type,
        version=uuid4().hex,
        dtype=dtype,
        captured_in=dtype,
        loan=Loan(loaded, stand_in.originals, watch),
    )


def _is_a(model: Any, class_name: str) -> bool:
    """By name, since the libraries are slow to import, and may not be installed."""
    return any(kind.__name__ == class_name for kind in type(model).__mro__)


def _unwrapped(model: Any) -> Any:
    if _is_a(model, "OptimizedModule"):  # from torch.compile
        return _unwrapped(model._orig_mod)
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(model.module)
    if _is_a(model, "TransformerBridge"):
        return model.original_model
    if _is_a(model, "PeftModel"):
        if model.active_peft_config.is_prompt_learning:
            raise InputError(f"This adapter adds tokens of its own to a text. {_USE_FROM_MODULE}")
        return model.get_base_model()  # the adapter's layers are inside it
    return model


def _transformer_in(model: Any) -> Any:
    if isinstance(model, transformers.PreTrainedModel):
        return model
    if _is_a(model, "SentenceTransformer"):
        from foldviz.models.pretrained.sentence import transformer_of

        return transformer_of("This sentence encoder", model)
    raise InputError(
        "foldviz.open takes a path, hf:NAME, or a loaded Hugging Face model or TransformerLens "
        f"bridge, but was given a {type(model).__name__}. For any other torch module use "
        "foldviz.from_module, and for activations foldviz.from_arrays."
    )


def _check_model(title: str, core: Any) -> None:
    if getattr(core.config, "is_encoder_decoder", False):
        raise InputError(f"{title} is an encoder and a decoder, not one stack. {_USE_FROM_MODULE}")
    if core.main_input_name != "input_ids":
        raise InputError(f"{title} is not a model of text. Open it by its name, as hf:NAME.")
    if any(weights.is_meta for weights in core.parameters()):
        raise InputError(
            f"Some weights of {title} are offloaded, or were never loaded. Load all of them onto "
            "the CPU or onto GPUs."
        )
    if getattr(core.base_model, "layers_are_rescaled", None) is False:  # RWKV
        raise InputError(
            f"{title} rescales its weights when it first runs in eval mode, and foldviz must not "
            "change them. Run it once in eval mode, then open it."
        )


def _tokenizer_copy(title: str, given: Any, tokenizer: Any) -> Any:
    """A copy, since a fast tokenizer keeps the truncation of its latest call."""
    is_from_bridge = tokenizer is None and _is_a(given, "TransformerBridge")
    original = given.tokenizer if is_from_bridge else tokenizer
    _check_tokenizer(title, original)
    ours = copy.deepcopy(original)
    if is_from_bridge:
        # The bridge adds or strips these itself, whatever its tokenizer does.
        if given.cfg.default_prepend_bos != given.cfg.tokenizer_prepends_bos:
            ours.add_bos_token = given.cfg.default_prepend_bos
        if given.cfg.tokenizer_appends_eos and given.original_model.can_generate():
            ours.add_eos_token = False
    return ours


def _check_tokenizer(title: str, tokenizer: Any) -> None:
    example = "tokenizer=AutoTokenizer.from_pretrained(NAME)"
    if tokenizer is None:
        raise InputError(f"{title} needs its tokenizer to read texts. Add {example}.")
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise InputError(
            f"tokenizer= takes a loaded tokenizer, not a {type(tokenizer).__name__}. Use {example}."
        )
    if not has_vocabulary(tokenizer):
        raise InputError(
            "The tokenizer has no vocabulary, as happens when its files are missing. Load it again "
            "with a network connection, or from a folder that holds them."
        )


def _hook_notes(count: int) -> list[str]:
    note = f"The hooks that you put on the model ({count}) do not act on foldviz's runs of it."
    return [note] if count else []


def _text_model(title: str, whole: Any, tokenizer: Any, notes: list[str]) -> Pretrained:
    kind = kind_of(whole)
    model = whole.base_model if kind == ENCODER else whole
    if model is not whole:
        notes = [*notes, headless_note(whole)]
    return as_text_model(title, kind, model, tokenizer, notes)
