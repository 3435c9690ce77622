"""Loading a transformer, and turning texts into its tokens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.devices import torch_device
from foldviz.errors import InputError, reading
from foldviz.networks.encoder import load_sentence_model, silence_libraries
from foldviz.networks.hub import locate, refuse_custom_code, revision, settings
from foldviz.progress import report
from foldviz.values import Array, digest

SENTENCE, ENCODER, CLASSIFIER, CAUSAL = (
    "sentence encoder",
    "encoder",
    "classifier",
    "language model",
)
POOLINGS = ("mean", "first", "last", "marked")
_MARK = re.compile(r"\[\[(.+?)\]\]")


@dataclass(frozen=True)
class Checkpoint:
    """Which weights to load, and where. `version` tells one state of a folder from the next."""

    name: str
    adapter: str | None
    untrained: bool
    device: str
    version: str


def find_checkpoint(name: str, adapter: str | None, untrained: bool, device: str) -> Checkpoint:
    if base := settings(locate(name), "adapter_config.json").get("base_model_name_or_path"):
        name, adapter = base, name
    version = digest(revision(name), adapter and revision(adapter), untrained)
    return Checkpoint(name, adapter, untrained, device, version)


@dataclass(frozen=True)
class Tokens:
    """`positions` holds the token that stands for each text, unless pooling is by the mean."""

    ids: list[list[int]]
    positions: Array | None
    cut: int


@dataclass(frozen=True)
class Pretrained:
    kind: str
    model: Any
    blocks: Any
    config: Any
    tokenizer: Any
    limit: int
    default_pooling: str

    def tokenize(self, texts: Sequence[str], pooling: str, chat: bool) -> Tokens:
        if chat and not self.tokenizer.chat_template:
            raise InputError("This model has no chat template.")
        prompts = [self._as_chat(text) if chat else text for text in texts]
        marks = [_MARK.search(prompt) for prompt in prompts] if pooling == "marked" else []
        if marks:
            prompts = [_MARK.sub(r"\1", prompt, count=1) for prompt in prompts]
        options = dict(add_special_tokens=not chat, verbose=False)
        whole = self.tokenizer(prompts, return_offsets_mapping=bool(marks), **options)
        ids = list(whole["input_ids"])
        long = [row for row, tokens in enumerate(ids) if len(tokens) > self.limit]
        for row in long:
            cut = self.tokenizer(prompts[row], truncation=True, max_length=self.limit, **options)
            ids[row] = cut["input_ids"]
        ids = [tokens or [self.tokenizer.eos_token_id or 0] for tokens in ids]
        positions = {"first": [0] * len(ids), "last": [len(tokens) - 1 for tokens in ids]}.get(
            pooling
        )
        if marks:
            positions = []
            for row, (mark, spans) in enumerate(zip(marks, whole["offset_mapping"], strict=True)):
                start, end = (mark.start(), mark.end() - 4) if mark else (0, 0)
                inside = [at for at, span in enumerate(spans) if span[0] < end and span[1] > start]
                if not inside or inside[-1] >= self.limit - 1:
                    raise InputError(
                        f"Row {row} has no marked word, such as [[Monday]], within the first "
                        f"{self.limit} tokens."
                    )
                positions.append(inside[-1])
        return Tokens(ids, None if positions is None else np.array(positions), len(long))

    def _as_chat(self, text: str) -> str:
        message = [{"role": "user", "content": text}]
        return self.tokenizer.apply_chat_template(
            message, tokenize=False, add_generation_prompt=True
        )


@lru_cache(maxsize=2)
def load(checkpoint: Checkpoint) -> Pretrained:
    import torch

    folder = locate(checkpoint.name)
    with reading(checkpoint.name, "a transformer"):
        if settings(folder, "modules.json") and not checkpoint.adapter:
            model = load_sentence_model(checkpoint.name, checkpoint.device)
            kind, core, tokenizer = SENTENCE, model[0].auto_model, model.tokenizer
            limit, pooling = model.max_seq_length, _own_pooling(folder)
        else:
            kind, model, tokenizer = _load_transformer(folder, checkpoint)
            core, limit = model, tokenizer.model_max_length
            decoder = kind == CAUSAL or hasattr(model, "score")
            pooling = "last" if decoder else "first" if kind == CLASSIFIER else "mean"
        config = core.config
        if checkpoint.untrained:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                core.load_state_dict(type(core)(config).state_dict())
        lists = [part for part in core.modules() if isinstance(part, torch.nn.ModuleList)]
        blocks = next((part for part in lists if len(part) == config.num_hidden_layers), None)
    if blocks is None or getattr(config, "is_encoder_decoder", False):
        raise InputError(
            f"{checkpoint.name} is not one stack of blocks. Open it with foldviz.from_module."
        )
    limit = min(limit, getattr(config, "max_position_embeddings", limit), 8192)
    model.to(torch_device(checkpoint.device)).eval().requires_grad_(False)
    for weights in model.parameters():
        if weights.data_ptr() % 8:  # mapped from a file at an odd offset, they multiply slowly
            weights.data = weights.data.clone()
    return Pretrained(kind, model, blocks, config, tokenizer, limit, pooling)


def _own_pooling(folder: Path) -> str:
    pooling = settings(folder / "1_Pooling", "config.json")
    modes = f"{pooling.get('pooling_mode')} {[key for key in pooling if pooling[key] is True]}"
    return "first" if "cls" in modes else "last" if "lasttoken" in modes else "mean"


def _load_transformer(folder: Path, checkpoint: Checkpoint) -> tuple[str, Any, Any]:
    refuse_custom_code(folder)
    report(f"Loading {checkpoint.name}")
    import torch
    import transformers

    silence_libraries()
    adapter = locate(checkpoint.adapter) if checkpoint.adapter else None
    task = settings(adapter, "adapter_config.json").get("task_type") if adapter else None
    architecture = (settings(folder, "config.json").get("architectures") or [""])[0]
    loader: Any
    if task == "SEQ_CLS" or architecture.endswith("SequenceClassification"):
        kind, loader = CLASSIFIER, transformers.AutoModelForSequenceClassification
    elif architecture.endswith(("CausalLM", "LMHeadModel")):
        kind, loader = CAUSAL, transformers.AutoModelForCausalLM
    else:
        kind, loader = ENCODER, transformers.AutoModel
    model = loader.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
    if adapter:
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, str(adapter)).merge_and_unload()
    if getattr(model.config, "pad_token_id", None) is None:
        model.config.pad_token_id = -1  # batches are never padded, but classifiers ask
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return kind, model, tokenizer
