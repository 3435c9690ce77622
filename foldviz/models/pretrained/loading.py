"""Loading weights and tokenizers so that all is accounted for.

transformers fills whatever a checkpoint lacks with random numbers, and builds an empty tokenizer
when the files are missing. It only logs either.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from foldviz.core.errors import InputError, reading
from foldviz.models.pretrained.checkpoint import has_tokenizer, needs_own_code
from foldviz.models.pretrained.hub import settings

# What torch.compile, DataParallel, FSDP and activation checkpointing add to the names of weights.
WRAPPERS = (
    r"^(?:_orig_mod\.|module\.)+",
    r"(?:_orig_mod\.|_fsdp_wrapped_module\.|_checkpoint_wrapped_module\.)+",
)
LOADING = dict(
    dtype=torch.float32,
    key_mapping=dict.fromkeys(WRAPPERS, ""),
    ignore_mismatched_sizes=True,  # so that we can name them
    use_kernels=False,  # they are code, fetched from the hub
    trust_remote_code=False,
)
_FEWEST_TOKENS = 4  # besides the special ones; DNA has no more


@dataclass(frozen=True)
class Weights:
    """`missing` names what `model` needs and did not get, and `unused` what it had no place for."""

    model: Any
    missing: frozenset[str]
    unused: frozenset[str]

    def missing_from(self, part: Any) -> list[str]:
        path = next(name for name, module in self.model.named_modules() if module is part)
        return sorted(name for name in self.missing if name.startswith(f"{path}." if path else ""))


def silence_libraries() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def model_class(folder: Path) -> Any:
    """The class that saved the checkpoint, or the nearest that transformers has."""
    config = settings(folder, "config.json")
    name = (config.get("architectures") or [""])[0]
    known = config.get("model_type") in transformers.CONFIG_MAPPING
    if any(built_in(custom) is None for custom in _own_classes(config)):
        raise needs_own_code(folder)
    if not known:
        raise InputError(
            f"{folder} has no config.json with a model type that transformers "
            f"{transformers.__version__} knows (it gives {config.get('model_type')!r})."
        )
    if (saved_by := built_in(name)) and saved_by.config_class.model_type == config["model_type"]:
        return saved_by
    if name.endswith("SequenceClassification"):
        return transformers.AutoModelForSequenceClassification
    causal = name.endswith(("CausalLM", "LMHeadModel"))
    return transformers.AutoModelForCausalLM if causal else transformers.AutoModel


def built_in(name: str) -> Any:
    """The model or configuration class that transformers has by that name, or None."""
    candidate = getattr(transformers, name, None) if name.isidentifier() else None
    bases = (transformers.PreTrainedModel, transformers.PreTrainedConfig)
    return candidate if isinstance(candidate, type) and issubclass(candidate, bases) else None


def load_weights(loader: Any, folder: Path, **options: Any) -> Weights:
    model, info = loader.from_pretrained(folder, output_loading_info=True, **LOADING | options)
    misshapen = {name for name, *_ in info["mismatched_keys"]}
    missing = frozenset({*info["missing_keys"], *misshapen})
    return Weights(model, missing, frozenset(info["unexpected_keys"]))


def account_for(title: str, weights: Weights, part: Any, is_encoder: bool) -> list[str]:
    """Refuse unless `part`, which is what will run, has all its weights. Returns notes."""
    # An encoder's answer is its last state, which the pooler has no part in.
    idle = [name for name in weights.missing_from(part) if is_encoder and "pooler." in name]
    if lacking := [name for name in weights.missing_from(part) if name not in idle]:
        others = f" It has others instead: {listed(weights.unused)}." if weights.unused else ""
        raise InputError(
            f"{title} lacks {len(lacking)} of its weights, or has them in another shape, so they "
            f"would be random: {listed(lacking)}.{others}"
        )
    tensors = weights.model.state_dict()
    for name in set(idle) & set(tensors):
        tensors[name].fill_(torch.nan)  # so that any use of it would show
    base = weights.model.base_model
    prefix = f"{weights.model.base_model_prefix}."
    inside = dict(base.named_children())
    names = {name.removeprefix(prefix) for name in tensors}
    # Old checkpoints also keep masks and tables that are now computed; those are not learned.
    learned = [
        name
        for name in (name.removeprefix(prefix) for name in weights.unused)
        if name.endswith("weight") or name.removesuffix("bias") + "weight" in names
    ]
    blocks = [name for name in learned if name.split(".")[0] in inside and re.search(r"\.\d", name)]
    if blocks:
        raise InputError(
            f"{title} has weights for which its config.json leaves no place: {listed(blocks)}."
        )
    unused = sorted({name.split(".")[0] for name in learned} - {"pooler"})
    return [f"These parts of the checkpoint are not used: {listed(unused)}."] if unused else []


def untrained(model: Any) -> Any:
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return type(model)._from_config(model.config, dtype=model.dtype)


def position_limit(model: Any) -> int:
    """The most tokens that the model has positions for."""
    for name, table in model.named_modules():
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None:
            # RoBERTa numbers its positions from just after its padding index.
            return table.num_embeddings - table.padding_idx - 1
    limit = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    return limit if limit > 0 else sys.maxsize


def code_note(folder: Path) -> list[str]:
    classes = _own_classes(settings(folder, "config.json"))
    note = f"The model's own code is not run; transformers' {listed(classes)} stand in for it."
    return [note] if classes else []


def load_tokenizer(title: str, folder: Path) -> Any:
    if not has_tokenizer(folder) and not any(folder.glob("*.model")):
        raise no_tokenizer(title)
    with reading(folder, "a tokenizer"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    check_tokenizer(title, tokenizer)
    return tokenizer


def load_image_processor(folder: Path) -> Any:
    """By PIL, so that the numbers do not depend on whether torchvision is installed."""
    with reading(folder, "an image processor"):
        return transformers.AutoImageProcessor.from_pretrained(
            folder, backend="pil", trust_remote_code=False
        )


def has_vocabulary(tokenizer: Any) -> bool:
    return len(tokenizer) - len(tokenizer.added_tokens_decoder) >= _FEWEST_TOKENS


def check_tokenizer(title: str, tokenizer: Any) -> None:
    if not has_vocabulary(tokenizer):
        raise no_tokenizer(title)


def no_tokenizer(title: str) -> InputError:
    return InputError(
        f"{title} has no tokenizer files, or they hold no vocabulary. Add them to its folder with "
        "tokenizer.save_pretrained(); for a model from the hub, connect to the network."
    )


def listed(names: Iterable[str], most: int = 3) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:most]) + (", …" if len(ordered) > most else "")


def _own_classes(config: dict[str, Any]) -> list[str]:
    """The classes that a config would have imported from the model's own files."""
    named = config.get("auto_map", {}).items()
    wanted = ("AutoConfig", "AutoModel")
    return sorted({path.rpartition(".")[2] for auto, path in named if auto.startswith(wanted)})
